//! Parses the field paths of `replacements` and `vars`, such as `spec.containers.[name=app].image`.

use std::borrow::Cow;

use crate::yaml::Node;

#[derive(Debug, PartialEq)]
pub enum Segment {
    Key(String),
    Index(usize),
    Every,
    /// Selects list items by a field, as `[name=app]` does. In a list of scalars it is written
    /// `[=app]`.
    Where(String, String),
    /// The text is in brackets, but has neither a dot nor a `=`. kustomize refuses that.
    Invalid,
}

/// Splits a field path at its dots, except for those inside brackets or after a backslash.
pub fn segments(path: &str) -> Vec<Segment> {
    let escaped = path.replace("\\.", "\0");
    let mut in_brackets = false;
    let mut previous = '.';
    let pieces = escaped.split(|character| {
        in_brackets |= character == '[' && previous == '.';
        in_brackets &= !(character == '.' && previous == ']');
        previous = character;
        character == '.' && !in_brackets
    });
    let segment = |piece: &str| {
        let piece = piece.replace('\0', ".");
        match piece
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            Some(inner) => match inner.split_once('=') {
                Some((key, value)) => Segment::Where(key.into(), value.into()),
                None if inner.contains('.') => Segment::Key(inner.into()),
                None => Segment::Invalid,
            },
            None if piece == "*" => Segment::Every,
            None => piece.parse().map_or(Segment::Key(piece), Segment::Index),
        }
    };
    pieces
        .filter(|piece| !piece.is_empty())
        .map(segment)
        .collect()
}

/// Gives the one value at `path`, where `-` is the last item of a list. The value is unknown if the
/// path leads into an unknown value, or might select an item whose key is unknown.
pub fn lookup<'a>(root: &'a Node, path: &[Segment]) -> Option<Cow<'a, Node>> {
    let mut node = root;
    for segment in path {
        let next = match segment {
            _ if node.unknown => None,
            Segment::Key(key) if key == "-" && node.is_list() => node.items().last(),
            Segment::Key(key) => node.get(key),
            Segment::Index(index) => node.items().get(*index),
            Segment::Where(key, wanted) => node
                .items()
                .iter()
                .find(|item| field_text(item, key).as_deref() == Some(wanted.as_str())),
            Segment::Every | Segment::Invalid => None,
        };
        match next {
            Some(next) => node = next,
            None if may_hide(node, segment) => {
                return Some(Cow::Owned(Node::unknown_at(node.head())));
            }
            None => return None,
        }
    }
    Some(Cow::Borrowed(node))
}

/// Tells whether an unknown value may stand for the child of `node` that `segment` names.
pub fn may_hide(node: &Node, segment: &Segment) -> bool {
    let has_masked_key =
        |item: &Node, key| item.is_masked() || item.entry(key).is_some_and(Node::is_masked);
    match segment {
        _ if node.unknown => true,
        Segment::Where(key, _) => node.items().iter().any(|item| has_masked_key(item, key)),
        _ => false,
    }
}

/// Gives the text that `[key=value]` compares in a list item.
pub fn field_text<'a>(item: &'a Node, key: &str) -> Option<Cow<'a, str>> {
    if key.is_empty() {
        item.scalar_text()
    } else {
        item.get(key)?.scalar_text()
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
