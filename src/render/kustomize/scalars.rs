//! Where kustomize reads a scalar differently from kubectl.

use crate::yaml::{Node, Value};

/// kustomize reads YAML 1.2, where `Off` or `yes` is a string, and quotes it on output.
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
