//! Substitutes the variables of a Flux Kustomization's `postBuild` into objects.

use crate::model::Object;
use crate::yaml::{Node, Value, is_placeholder, resolve_plain};

const OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";
/// Longer results stay unknown, so that variables cannot multiply the input.
const LONGEST_RESULT: usize = 4096;
const MOST_NESTED_DEFAULTS: usize = 8;

/// Substitutes the variables of `post_build` into `object`. `is_complete` says that nothing which
/// vpalint cannot see adds to `post_build`, so a variable that it lacks is undefined.
pub fn apply(object: &mut Object, post_build: &Node, is_complete: bool) {
    let label = object
        .node
        .at("metadata.labels")
        .and_then(|labels| labels.get(OPT_OUT));
    let is_off = [label, object.annotation(OPT_OUT)]
        .into_iter()
        .flatten()
        .any(|value| value.as_str() == Some("disabled"));
    let has_sources = !post_build.items_at("substituteFrom").is_empty();
    let is_complete = is_complete
        && !has_sources
        && !post_build
            .get("substitute")
            .is_some_and(|variables| variables.unknown);
    // With no variable at all, Flux leaves the text alone, and so it fills in no default either.
    let runs = has_sources
        || post_build.entries_at("substitute").next().is_some()
        || post_build.str_at("substituteStrategy") == Some("Always");
    let change = &mut |scalar: &Node| {
        if runs && !is_off {
            substituted(scalar, post_build, is_complete)
        } else {
            as_written(scalar).filter(|_| is_complete && !is_off)
        }
    };
    if let Some(node) = object.node.rewrite(change) {
        object.node = node;
        object.identify();
    }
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

fn substituted(scalar: &Node, post_build: &Node, is_complete: bool) -> Option<Node> {
    let written = scalar
        .text()
        .filter(|text| scalar.unknown && text.contains("${"))?;
    let (text, variable) = Variables {
        post_build,
        is_complete,
    }
    .expand(written, 0)?;
    let span = variable.unwrap_or(scalar).span;
    // kustomize drops the quotes around `${X}`, and Flux reads the result as YAML again.
    let value = resolve_plain(&text)
        .filter(|value| !matches!(value, Value::Float(number) if !number.is_finite()));
    let unquoted = ['"', '\'']
        .iter()
        .find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote));
    let unknown = is_placeholder(&text) || text.starts_with(['[', '{']) || text.contains('\n');
    let value = value.unwrap_or_else(|| Value::Str(unquoted.unwrap_or(&text).into()));
    (text != written).then(|| Node {
        unknown,
        ..Node::derived(value, span)
    })
}

struct Variables<'a> {
    post_build: &'a Node,
    is_complete: bool,
}

/// The expanded text, with the variable that supplies all of it if there is one.
type Expansion<'a> = (String, Option<&'a Node>);

impl<'a> Variables<'a> {
    /// Replaces the variables in `written`. A variable whose value is not known stays as it is
    /// written.
    fn expand(&self, written: &str, depth: usize) -> Option<Expansion<'a>> {
        let mut text = String::new();
        let mut rest = written;
        let mut source = None;
        while let Some((before, after)) = rest.split_once("${")
            && let Some((reference, after)) = split_at_closing_brace(after)
        {
            text += before;
            match self
                .lookup(reference, depth)
                .filter(|_| !before.ends_with('$'))
            {
                Some((value, variable)) => {
                    text += &value;
                    source = variable.filter(|_| reference.len() + 3 == written.len());
                }
                None => text += &format!("${{{reference}}}"),
            }
            if text.len() > LONGEST_RESULT {
                return None;
            }
            rest = after;
        }
        Some((text + rest, source))
    }

    /// Gives the value of `NAME` or `NAME:=default`. A default may refer to other variables.
    fn lookup(&self, reference: &str, depth: usize) -> Option<Expansion<'a>> {
        let name_end = reference
            .find(|character: char| !character.is_ascii_alphanumeric() && character != '_')
            .unwrap_or(reference.len());
        let (name, operation) = reference.split_at(name_end);
        let default = [":=", ":-", "="]
            .iter()
            .find_map(|operator| operation.strip_prefix(operator));
        if default.is_none() && !operation.is_empty() {
            return None;
        }
        match self
            .post_build
            .get("substitute")
            .and_then(|variables| variables.get(name))
        {
            Some(variable) if default.is_none() || variable.text() != Some("") => {
                Some((variable.scalar_text()?.replace('\n', ""), Some(variable)))
            }
            // A ConfigMap or a Secret in the cluster may define the variable.
            None if !self.post_build.items_at("substituteFrom").is_empty() => None,
            None if default.is_none() => self.is_complete.then(|| (String::new(), None)),
            _ => self.expand(default.filter(|_| depth < MOST_NESTED_DEFAULTS)?, depth + 1),
        }
    }
}

/// Splits `text`, which follows a `${`, at the brace that closes that reference.
fn split_at_closing_brace(text: &str) -> Option<(&str, &str)> {
    let mut open = 1;
    let (end, _) = text.match_indices(['{', '}']).find(|&(at, brace)| {
        open += if brace == "}" {
            -1
        } else {
            i32::from(text[..at].ends_with('$'))
        };
        open == 0
    })?;
    Some((&text[..end], &text[end + 1..]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::yaml::node;

    fn spec(post_build: &str) -> Node {
        let mut object = Object::new(node(
            "a: '${N}'\nb: ${APP}-${TIER:=web}\nc: ${OTHER}\nd: $${APP}\n",
        ));
        apply(&mut object, &node(post_build), false);
        object.node
    }

    #[test]
    fn variables_and_defaults() {
        let spec = spec("substitute: {'N': '3', APP: shop}");
        assert_eq!(
            spec.to_json(),
            json!({"a": 3, "b": "shop-web", "c": "${OTHER}", "d": "$${APP}"})
        );
        assert!(spec.get("c").unwrap().unknown && !spec.get("b").unwrap().unknown);
    }

    #[test]
    fn a_variable_that_nothing_can_define_is_empty() {
        let mut object = Object::new(node("a: ${N}\nb: x${N}\nc: ${schema.name}\n"));
        apply(&mut object, &node("substitute: {M: '1'}"), true);
        assert_eq!(
            object.node.to_json(),
            json!({"b": "x", "c": "${schema.name}"})
        );
    }

    #[test]
    fn a_default_may_be_another_variable() {
        let name = |post_build| {
            let mut object = Object::new(node("name: ${CLAIM:-${APP}}-data"));
            apply(&mut object, &node(post_build), true);
            object.node.str_at("name").map(String::from)
        };
        assert_eq!(name("substitute: {APP: web}").unwrap(), "web-data");
        assert_eq!(
            name("substitute: {APP: web, CLAIM: old}").unwrap(),
            "old-data"
        );
        assert_eq!(name("{substitute: {APP: web}, substituteFrom: [{}]}"), None);
    }

    #[test]
    fn a_default_is_unknown_when_the_cluster_may_override_it() {
        let spec = spec("{substitute: {APP: shop}, substituteFrom: [{kind: Secret, name: s}]}");
        assert_eq!(
            spec.get("b").map(|node| (node.text(), node.unknown)),
            Some((Some("shop-${TIER:=web}"), true))
        );
    }
}
