//! Renders the objects that a kro ResourceGraphDefinition makes.

use std::ops::Range;

use super::{FilesRead, Rendered, Renderer};
use crate::load::Store;
use crate::model::Object;
use crate::yaml::Node;

/// The most references in a row that are followed.
const LONGEST_CHAIN: usize = 8;

/// Gives the range between each `${` and its `}`. Braces nest, and do not count inside a string.
pub fn expressions(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(start) = text[from..].find("${").map(|at| from + at + 2) {
        let mut depth = 1;
        let mut in_string = false;
        let mut is_escaped = false;
        let length = text[start..].bytes().position(|byte| {
            match byte {
                _ if is_escaped => is_escaped = false,
                b'\\' if in_string => is_escaped = true,
                b'"' => in_string = !in_string,
                b'{' if !in_string => depth += 1,
                b'}' if !in_string => depth -= 1,
                _ => {}
            }
            depth == 0
        });
        let Some(length) = length else { break };
        found.push(start..start + length);
        from = start + length;
    }
    found
}

pub fn resources(graph: &Object) -> &[Node] {
    graph.node.items_at("spec.resources")
}

/// Fills in `text` for one instance. Gives `None` unless each expression in it only reads a field
/// of `schema`.
pub fn for_instance(text: &str, instance: &Object) -> Option<String> {
    let mut resolved = text.to_string();
    for range in expressions(text).into_iter().rev() {
        let value = instance
            .node
            .str_at(text[range.clone()].trim().strip_prefix("schema.")?)?;
        resolved.replace_range(range.start - 2..range.end + 1, value);
    }
    Some(resolved)
}

/// A ResourceGraphDefinition, whose templates form one unit.
pub struct Graph<'a>(pub &'a Object);

impl Renderer for Graph<'_> {
    fn render(&self, _: &Store) -> Rendered {
        Rendered {
            objects: templates(self.0),
            ..Rendered::default()
        }
    }

    fn add_files(&self, _: &Store, files: &mut FilesRead) {
        files.add_shared([self.0.origin().file]);
    }
}

/// Gives the object of each resource's template. An expression that cannot be resolved stays as a
/// placeholder.
fn templates(graph: &Object) -> Vec<Object> {
    let template = |resource: &Node| {
        let written = resource
            .get("template")
            .filter(|template| template.is_map())?;
        let resolved = written.rewrite(&mut |scalar| {
            let text = resolve(
                scalar.text().filter(|text| text.contains("${"))?,
                graph,
                LONGEST_CHAIN,
            );
            Some(Node {
                unknown: text.contains("${"),
                ..Node::string(text, scalar.span)
            })
        });
        let conditions: Vec<&str> = resource
            .items_at("includeWhen")
            .iter()
            .filter_map(Node::text)
            .collect();
        let condition = (!conditions.is_empty()).then(|| conditions.join(" ").into());
        Some(Object {
            condition,
            ..Object::new(resolved.unwrap_or_else(|| written.clone()))
        })
    };
    resources(graph).iter().filter_map(template).collect()
}

/// Replaces each reference to another template's name, namespace, kind or API version with that
/// value, so that two ways to write the same name become the same text.
fn resolve(text: &str, graph: &Object, steps_left: usize) -> String {
    let mut resolved = text.to_string();
    for range in expressions(text).into_iter().rev() {
        let expression = text[range.clone()].trim();
        let named = expression.split_once('.').and_then(|(id, field)| {
            let is_identity = matches!(
                field,
                "metadata.name" | "metadata.namespace" | "kind" | "apiVersion"
            );
            let resource = resources(graph)
                .iter()
                .find(|resource| is_identity && resource.str_at("id") == Some(id))?;
            resource
                .get("template")?
                .at(field)?
                .text()
                .filter(|text| steps_left > 0 && expressions(text).len() <= 3)
        });
        let value = named.map_or_else(
            || format!("${{{expression}}}"),
            |text| resolve(text, graph, steps_left - 1),
        );
        resolved.replace_range(range.start - 2..range.end + 1, &value);
    }
    resolved
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_nest_and_strings_hide_them() {
        let text = r#"${a}-${ {"k": "}"}.k }${open"#;
        let found: Vec<&str> = expressions(text)
            .into_iter()
            .map(|range| &text[range])
            .collect();
        assert_eq!(found, ["a", r#" {"k": "}"}.k "#]);
    }
}
