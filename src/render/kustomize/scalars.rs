//! Converts the scalars that kustomize reads differently from kubectl.

use crate::yaml::{Node, Value};

/// Gives a copy of `node` in which booleans such as `Off` or `yes` are strings, or `None` if it has
/// none. kustomize reads YAML 1.2, where these words are strings, and quotes them on output.
pub fn with_words_as_strings(node: &Node) -> Option<Node> {
    node.rewrite(&mut |scalar| match scalar.value {
        Value::Bool(_, word)
            if !word.eq_ignore_ascii_case("true") && !word.eq_ignore_ascii_case("false") =>
        {
            Some(Node {
                value: Value::Str(word.into()),
                ..scalar.clone()
            })
        }
        _ => None,
    })
}
