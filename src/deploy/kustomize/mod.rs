//! kustomize in process, so that every rendered value keeps its place in the source.

mod field_spec;
mod images;
mod json_patch;
mod labels;
mod merge;
mod name_reference;
mod names;
mod patch;
mod recipe;
mod recipes;
mod render;
mod replacement;
mod selection;
mod steps;

pub use names::set_namespace;
pub use recipe::{Recipe, read_kustomization};
pub use recipes::Recipes;

use crate::yaml::{Node, Value};

/// kustomize reads YAML 1.2, where `Off` or `yes` is a string, and quotes it on output.
fn with_words_as_strings(node: &Node) -> Option<Node> {
    node.rewrite(&mut |scalar| match scalar.value {
        Value::Bool(_, word) if !word.eq_ignore_ascii_case("true") && !word.eq_ignore_ascii_case("false") => {
            Some(Node { value: Value::Str(word.into()), ..scalar.clone() })
        }
        _ => None,
    })
}
