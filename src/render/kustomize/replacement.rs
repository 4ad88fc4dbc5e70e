//! Applies `replacements`, which copy a field of one object into fields of other objects.

use super::accumulation::Accumulation;
use super::field_spec::MAX_CREATED_LEVELS;
use super::scalars::with_words_as_strings;
use super::selection::Selection;
use crate::go::GoPattern;
use crate::model::Object;
use crate::render::{Cause, Unrendered};
use crate::yaml::{Node, Style, Value, resolve_plain};

/// The largest value that is copied, in bytes. Larger values stay unknown, so that replacements
/// cannot multiply the input.
const LARGEST_VALUE: usize = 64 << 10;

/// One part of a field path, such as `spec.containers.[name=app].image`.
#[derive(Debug, PartialEq)]
enum Segment {
    Key(String),
    Index(usize),
    Every,
    /// Selects list items by a field, as `[name=app]` does. In a list of scalars it is written
    /// `[=app]`.
    Where(String, String),
}

pub fn apply(all: &mut Accumulation, replacement: &Node) {
    // If the source cannot be seen, as with a generated ConfigMap, the target fields become
    // unknown.
    let value = source_value(all, replacement).unwrap_or_else(|| {
        all.unrendered
            .push(Unrendered::new(Cause::Unapplied, replacement.head()));
        Node::unknown_at(replacement.head())
    });
    for target in replacement.items_at("targets") {
        let Some(select) = target.get("select").map(Selection::read) else {
            continue;
        };
        let rejects: Vec<Selection> = target
            .items_at("reject")
            .iter()
            .map(Selection::read)
            .collect();
        let mut paths: Vec<Vec<Segment>> = target
            .items_at("fieldPaths")
            .iter()
            .filter_map(Node::text)
            .map(segments)
            .collect();
        if paths.is_empty() {
            paths.push(segments("metadata.name"));
        }
        let is_selected = |object: &Object| {
            select.matches_any_id(object)
                && select.matches_metadata(object)
                && !rejects.iter().any(|reject| reject.rejects(object))
        };
        let writer = Writer {
            value: &value,
            options: target.get("options"),
        };
        paths.retain(|path| path.len() <= MAX_CREATED_LEVELS);
        for position in all.select(|| select.search_key(), is_selected) {
            all.edit(position, |object| {
                for path in &paths {
                    writer.write(&mut object.node, path);
                }
                object.identify();
            });
        }
    }
}

fn source_value(all: &mut Accumulation, replacement: &Node) -> Option<Node> {
    if let Some(literal) = replacement.get("sourceValue") {
        return Some(literal.clone());
    }
    let source = replacement.get("source")?;
    let selection = Selection::read(source);
    let [position] = all.select(
        || selection.search_key_by_id(),
        |object| selection.matches_any_id(object),
    )[..] else {
        return None;
    };
    let object = &all.objects[position];
    if object.uncertain {
        return None;
    }
    let value = segments(source.str_at("fieldPath").unwrap_or("metadata.name"))
        .iter()
        .try_fold(&object.node, |node, segment| match segment {
            Segment::Key(key) => node.get(key),
            Segment::Index(index) => node.items().get(*index),
            Segment::Where(key, wanted) => node
                .items()
                .iter()
                .find(|item| field_text(item, key).as_deref() == Some(wanted)),
            Segment::Every => None,
        })?;
    if !fits_budget(value, &mut { LARGEST_VALUE }) {
        return None;
    }
    let Some((delimiter, index)) = delimiter(source.get("options")) else {
        return Some(value.clone());
    };
    let text = value.scalar_text().filter(|_| !value.unknown)?;
    Some(Node::string(
        text.split(delimiter).nth(usize::try_from(index).ok()?)?,
        value.span,
    ))
}

/// Tells whether the size of `node` is below `budget`, and subtracts that size from the budget.
fn fits_budget(node: &Node, budget: &mut usize) -> bool {
    *budget = budget.saturating_sub(16 + node.text().map_or(0, str::len));
    *budget > 0
        && node
            .children()
            .iter()
            .all(|child| fits_budget(child, budget))
}

/// Gives the `delimiter` and `index` options, which select one part of a string.
fn delimiter(options: Option<&Node>) -> Option<(&str, i64)> {
    Some((
        options?
            .str_at("delimiter")
            .filter(|text| !text.is_empty())?,
        options?.int_at("index").unwrap_or(0),
    ))
}

fn field_text<'a>(item: &'a Node, key: &str) -> Option<std::borrow::Cow<'a, str>> {
    if key.is_empty() {
        item.scalar_text()
    } else {
        item.get(key)?.scalar_text()
    }
}

/// Splits a field path at its dots, except for those inside brackets or after a backslash.
fn segments(path: &str) -> Vec<Segment> {
    let mut in_brackets = false;
    let escaped = path.replace("\\.", "\0");
    let pieces = escaped.split(|character| {
        in_brackets = character == '[' || (in_brackets && character != ']');
        character == '.' && !in_brackets
    });
    let segment = |piece: &str| {
        let piece = piece.replace('\0', ".");
        match piece
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            Some(inner) => inner
                .split_once('=')
                .map_or(Segment::Key(inner.into()), |(key, value)| {
                    Segment::Where(key.into(), value.into())
                }),
            None if piece == "*" => Segment::Every,
            None => piece.parse().map_or(Segment::Key(piece), Segment::Index),
        }
    };
    pieces
        .filter(|piece| !piece.is_empty())
        .map(segment)
        .collect()
}

struct Writer<'a> {
    value: &'a Node,
    options: Option<&'a Node>,
}

impl Writer<'_> {
    fn write(&self, node: &mut Node, path: &[Segment]) {
        let Some((segment, rest)) = path.split_first() else {
            return self.set(node);
        };
        let span = self.value.head();
        if self
            .options
            .is_some_and(|options| options.is_true_at("create"))
        {
            create(node, segment, span);
        }
        // A target's `[key=value]` is a regular expression that may match anywhere in the text.
        let pattern = if let Segment::Where(_, wanted) = segment {
            GoPattern::of(wanted).ok()
        } else {
            None
        };
        let is_list = node.is_list();
        for (index, child) in node.children_mut().iter_mut().enumerate() {
            let is_named = match segment {
                Segment::Key(key) => !is_list && child.key == **key,
                Segment::Index(wanted) => is_list && index == *wanted,
                Segment::Every => is_list,
                Segment::Where(key, _) => {
                    is_list
                        && field_text(child, key)
                            .zip(pattern.as_ref())
                            .is_some_and(|(text, pattern)| pattern.is_match(&text) == Some(true))
                }
            };
            if is_named {
                self.write(child, rest);
            }
        }
    }

    /// Writes the value into `field`. A string field stays a string, and any other field takes the
    /// type that the text has.
    fn set(&self, field: &mut Node) {
        let mut new = Node {
            key_span: field.key_span,
            style: Style::Derived,
            ..self.value.clone()
        };
        if let Some(mut text) = self
            .value
            .scalar_text()
            .filter(|_| !field.is_collection())
            .map(String::from)
        {
            if let Some((delimiter, index)) = delimiter(self.options) {
                let old = field.scalar_text().unwrap_or_default();
                let mut parts: Vec<&str> = old.split(delimiter).collect();
                match usize::try_from(index) {
                    Ok(index) if index < parts.len() => parts[index] = &text,
                    Ok(_) => parts.push(&text),
                    Err(_) => parts.insert(0, &text),
                }
                text = parts.join(delimiter);
                new.unknown = crate::yaml::is_placeholder(&text);
            }
            let typed = resolve_plain(&text).filter(|value| {
                field.text().is_none()
                    && !matches!(value, Value::Float(number) if !number.is_finite())
            });
            new.value = typed.unwrap_or(Value::Str(text.into()));
        }
        field.assign(with_words_as_strings(&new).unwrap_or(new));
    }
}

/// Adds the child that `segment` names if `node` lacks it, as the `create` option asks.
fn create(node: &mut Node, segment: &Segment, span: crate::source::Span) {
    let null = Node::derived(Value::Null, span);
    if node.is_null() {
        node.assign(if let Segment::Key(_) = segment {
            Node::empty_map(span)
        } else {
            Node::empty_list(span)
        });
    }
    match segment {
        Segment::Key(key) if node.entry(key).is_none() => node.set(null.under(key)),
        Segment::Index(index) if node.is_list() && *index == node.children().len() => {
            node.edit_children(|items| items.push(null))
        }
        Segment::Where(key, wanted)
            if node.is_list()
                && !node.items().iter().any(|item| {
                    field_text(item, key).is_some_and(|text| text.contains(wanted))
                }) =>
        {
            let mut item = if key.is_empty() {
                Node::string(wanted, span)
            } else {
                Node::empty_map(span)
            };
            item.set(Node::string(wanted, span).under(key));
            node.edit_children(|items| items.push(item));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_keep_dots_in_brackets_and_after_a_backslash() {
        let key = |text: &str| Segment::Key(text.into());
        let expected = [
            key("a"),
            key("b.io/c"),
            Segment::Where("name".into(), "x.y".into()),
            Segment::Index(0),
            Segment::Every,
            key("d.e"),
        ];
        assert_eq!(segments(r"a.[b.io/c].[name=x.y].0.*.d\.e"), expected);
    }
}
