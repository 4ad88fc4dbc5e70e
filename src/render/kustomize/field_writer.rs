//! Writes the value of a replacement into the fields that a path selects in one object.

use super::field_path::{Segment, field_text, may_hide};
use super::field_spec::in_place_of;
use super::scalars::{go_json, has_lost_spelling, with_words_as_strings};
use crate::go::GoPattern;
use crate::yaml::{self, Node, Style, Value, is_placeholder, resolve_plain};

/// The largest value that is copied or made, in bytes. Larger values stay unknown, so that
/// replacements cannot multiply the input.
pub const LARGEST_VALUE: usize = 64 << 10;

/// The reason why kustomize cannot write a value.
pub enum Obstacle {
    NoField,
    /// The option `delimiter` meets a map or a list.
    NotScalar,
    /// A field keeps its type, which this holds, and the value cannot be read as that type.
    Type(&'static str),
}

pub struct FieldWriter<'a> {
    pub value: &'a Node,
    pub options: Option<&'a Node>,
    /// The value comes from a Secret, so it must not become part of a text that may be printed.
    pub is_secret: bool,
}

/// Gives the `delimiter` and `index` options, which select one part of a string.
pub fn delimiter(options: Option<&Node>) -> Option<(&str, i64)> {
    let delimiter = options?
        .str_at("delimiter")
        .filter(|text| !text.is_empty())?;
    Some((delimiter, options?.int_at("index").unwrap_or(0)))
}

impl FieldWriter<'_> {
    pub fn write(&self, root: &mut Node, path: &[Segment]) -> Result<(), Obstacle> {
        let is_found = self.write_below(root, path)?;
        is_found.then_some(()).ok_or(Obstacle::NoField)
    }

    fn creates(&self) -> bool {
        self.options
            .is_some_and(|options| options.is_true_at("create"))
    }

    /// Gives false if the path selects no field below `node`.
    fn write_below(&self, node: &mut Node, path: &[Segment]) -> Result<bool, Obstacle> {
        let Some((segment, rest)) = path.split_first() else {
            return self.set(node).map(|()| true);
        };
        if node.text().is_some() {
            return self.write_in_text(node, path);
        }
        if self.creates() && is_created(node) {
            node.assign(match segment {
                Segment::Key(_) | Segment::Every => Node::empty_map(node.span),
                _ => Node::empty_list(node.span),
            });
        }
        // A target's `[key=value]` is a regular expression that may match anywhere in the text.
        let pattern = match segment {
            _ if node.unknown => return Ok(true),
            // kustomize writes into a null that is spelt out, but prints the null.
            _ if node.is_null() && self.creates() && !node.span.range().is_empty() => {
                return Ok(true);
            }
            Segment::Key(_) if node.is_map() => None,
            Segment::Index(_) | Segment::Every if node.is_list() => None,
            Segment::Where(_, wanted) if node.is_list() => GoPattern::of(wanted).ok(),
            _ => return Err(Obstacle::NoField),
        };
        let is_selected = |index: usize, child: &Node| match segment {
            Segment::Key(key) => child.key == **key,
            Segment::Index(wanted) => index == *wanted,
            Segment::Where(key, _) => field_text(child, key)
                .zip(pattern.as_ref())
                .is_some_and(|(text, pattern)| pattern.is_match(&text) == Some(true)),
            _ => true,
        };
        let mut selected: Vec<usize> = (0..node.children().len())
            .filter(|&index| is_selected(index, &node.children()[index]))
            .collect();
        if selected.is_empty() {
            let position = node.children().len();
            match self.new_child(segment, position) {
                Some(child) => node.edit_children(|children| children.push(child)),
                None if matches!(segment, Segment::Index(_)) => return Err(Obstacle::NoField),
                None => return Ok(may_hide(node, segment)),
            }
            selected.push(position);
        }
        let mut is_found = false;
        for index in selected {
            is_found |= self.write_below(&mut node.children_mut()[index], rest)?;
        }
        Ok(is_found)
    }

    /// Makes the child that `segment` names at `position`, if the option `create` asks for that.
    fn new_child(&self, segment: &Segment, position: usize) -> Option<Node> {
        let span = self.value.head();
        match segment {
            _ if !self.creates() => None,
            Segment::Key(key) => Some(Node::derived(Value::Null, span).under(key)),
            Segment::Index(index) if *index == position => Some(Node::derived(Value::Null, span)),
            Segment::Where(key, wanted) if key.is_empty() => Some(Node::string(wanted, span)),
            Segment::Where(key, wanted) => {
                let mut item = Node::empty_map(span);
                let value = resolve_plain(wanted).unwrap_or(Value::Str(wanted.into()));
                item.set(Node::derived(value, span).under(key));
                Some(with_words_as_strings(&item).unwrap_or(item))
            }
            _ => None,
        }
    }

    /// Writes into the JSON or YAML that a string holds. kustomize then prints that text anew. YAML
    /// becomes unknown here, since its new text depends on comments and styles that are not kept.
    fn write_in_text(&self, field: &mut Node, path: &[Segment]) -> Result<bool, Obstacle> {
        let text = field.text().unwrap_or_default();
        let parsed = yaml::parse(field.span.file, text, true);
        let root = parsed.documents.into_iter().next();
        let Some(mut root) = root
            .map(|document| document.root)
            .filter(Node::is_collection)
        else {
            return Ok(field.unknown);
        };
        if !self.write_below(&mut root, path)? {
            return Ok(false);
        }
        let is_json = text.trim_start().starts_with(['{', '[']);
        let mut new = Node::unknown_at(field.span);
        if is_json && !self.is_secret && !root.holds_unknown() && text.len() < LARGEST_VALUE {
            let is_indented = text.contains('\n') && text.contains("  ");
            new = Node::string(go_json(&root, is_indented), field.span);
        }
        *field = in_place_of(field, new);
        Ok(true)
    }

    /// Writes the value into `field`. A scalar keeps its type, and a new field takes the type that
    /// the text has.
    fn set(&self, field: &mut Node) -> Result<(), Obstacle> {
        let delimiter = delimiter(self.options);
        if field.is_collection() && delimiter.is_some() {
            return Err(Obstacle::NotScalar);
        }
        let mut new = Node {
            style: Style::Derived,
            ..self.value.clone()
        };
        if field.text().is_some() && has_lost_spelling(self.value) {
            new = Node::unknown_at(new.span);
        }
        let is_whole_value =
            field.is_collection() || new.is_masked() || (new.is_collection() && is_created(field));
        if !is_whole_value {
            // kustomize copies only the text of a value, which is empty for a map or a list.
            let mut text = new.scalar_text().unwrap_or_default().into_owned();
            if let Some((delimiter, index)) = delimiter {
                text = with_part(
                    &field.scalar_text().unwrap_or_default(),
                    delimiter,
                    index,
                    &text,
                );
                if field.is_masked() || text.len() > LARGEST_VALUE {
                    *field = in_place_of(field, Node::unknown_at(new.span));
                    return Ok(());
                }
                new.unknown = is_placeholder(&text);
            }
            let typed = resolve_plain(&text).filter(|value| {
                field.text().is_none()
                    && !matches!(value, Value::Float(number) if !number.is_finite())
            });
            new.value = typed.unwrap_or(Value::Str(text.into()));
            new = with_words_as_strings(&new).unwrap_or(new);
            if !can_hold(field, &new) {
                return Err(Obstacle::Type(field.type_name()));
            }
        }
        *field = in_place_of(field, new);
        Ok(())
    }
}

/// Tells whether `node` stands for a field that has just been created.
fn is_created(node: &Node) -> bool {
    node.is_null() && node.style == Style::Derived
}

/// Tells whether the text of `new` can be read as the type that `field` is written with.
fn can_hold(field: &Node, new: &Node) -> bool {
    match (&field.value, &new.value) {
        _ if field.style != Style::Plain || field.unknown || new.unknown => true,
        // The tree has `1.0` as an integer too.
        (Value::Int(_), Value::Float(_)) => has_lost_spelling(field),
        (Value::Str(_), _)
        | (Value::Int(_) | Value::Float(_), Value::Int(_) | Value::Float(_))
        | (Value::Bool(..), Value::Bool(..))
        | (Value::Null, Value::Null) => true,
        _ => false,
    }
}

/// Gives `text` with `part` at `index`. An index out of range adds the part at that end.
fn with_part(text: &str, delimiter: &str, index: i64, part: &str) -> String {
    let mut parts: Vec<&str> = text.split(delimiter).collect();
    match usize::try_from(index) {
        Ok(index) if index < parts.len() => parts[index] = part,
        Ok(_) => parts.push(part),
        Err(_) => parts.insert(0, part),
    }
    parts.join(delimiter)
}
