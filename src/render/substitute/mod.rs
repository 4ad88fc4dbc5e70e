//! Substitutes the variables of a Flux Kustomization's `postBuild` into objects.
//!
//! Flux prints each object as YAML, substitutes in that text, and parses it again. So a value can
//! change its type, and keys are substituted too.

mod expansion;
mod operators;
mod variables;

pub use variables::Variables;

use crate::model::Object;
use crate::render::build_error::{BuildError, BuildProblem};
use crate::yaml::{Node, Value, is_placeholder, resolve_plain};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// Gives an error for each undefined variable, unless Flux is known to take those as empty.
pub fn apply(object: &mut Object, variables: &Variables) -> Vec<BuildError> {
    let label = object
        .node
        .at("metadata.labels")
        .and_then(|labels| labels.get(OPT_OUT));
    let is_off = [label, object.annotation(OPT_OUT)]
        .into_iter()
        .flatten()
        .any(|value| value.as_str() == Some("disabled"));
    let mut undefined = Vec::new();
    if is_off {
        return undefined;
    }
    let changed = if variables.are_substituted() {
        let of_keys = object.node.rewrite_keys(&mut |key| {
            has_references(key).then(|| expansion::expand(variables, key).text)
        });
        let node = of_keys.as_ref().unwrap_or(&object.node);
        let of_values = node.rewrite(&mut |scalar| substituted(scalar, variables, &mut undefined));
        of_values.or(of_keys)
    } else if variables.is_complete {
        object.node.rewrite(&mut as_written)
    } else {
        None
    };
    if let Some(node) = changed {
        object.node = node;
        object.identify();
    }
    // In an uncertain object, something out of sight may remove the reference.
    if object.uncertain || variables.is_strict == Some(false) {
        undefined.clear();
    }
    undefined
}

fn has_references(text: &str) -> bool {
    text.contains("${") || text.contains("$$")
}

/// Marks a scalar with `${` as known, for when Flux leaves the text alone. Gives `None` if the text
/// also has another kind of placeholder.
fn as_written(scalar: &Node) -> Option<Node> {
    let text = scalar
        .text()
        .filter(|text| scalar.unknown && text.contains("${"))?;
    (!is_placeholder(&text.replace("${", ""))).then(|| Node {
        unknown: false,
        ..scalar.clone()
    })
}

fn substituted(
    scalar: &Node,
    variables: &Variables,
    undefined: &mut Vec<BuildError>,
) -> Option<Node> {
    let written = scalar.text().filter(|text| has_references(text))?;
    let expansion = expansion::expand(variables, written);
    for name in expansion.undefined {
        let is_strict = variables.is_strict == Some(true);
        undefined.push(BuildProblem::UndefinedVariable { name, is_strict }.at(scalar.span));
    }
    let text = expansion.text;
    if text == written {
        return None;
    }
    let span = expansion.variable.unwrap_or(scalar).span;
    let mut unknown = is_placeholder(&text);
    let value = if needs_quotes(written) {
        Value::Str(text.into())
    } else {
        let text = text.trim();
        let unquoted = ['"', '\'']
            .iter()
            .find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote));
        let resolved = resolve_plain(text)
            .filter(|value| !matches!(value, Value::Float(number) if !number.is_finite()));
        // Unquoted, such a text becomes a collection, loses its end, or breaks the document.
        unknown |= unquoted.is_none() && resolved.is_none() && needs_quotes(text);
        resolved.unwrap_or_else(|| Value::Str(unquoted.unwrap_or(text).into()))
    };
    Some(Node {
        unknown,
        ..Node::derived(value, span)
    })
}

/// Tells whether YAML's syntax keeps the text from being a plain scalar. kustomize prints every
/// other text without quotes, even one that was written with them.
fn needs_quotes(text: &str) -> bool {
    text.starts_with(|first| " [{]},#&*!|>'\"%@`".contains(first))
        || text.ends_with([' ', ':'])
        || ["- ", "? "].iter().any(|start| text.starts_with(start))
        || ["\n", ": ", " #"].iter().any(|mark| text.contains(mark))
}
