//! Reads the OpenAPI definitions that `crds` lists. Their extensions say which fields of a custom
//! resource hold labels, annotations or the name of another object.

use serde_json::{Value, json};

use super::BuildError;
use crate::yaml::Node;

/// Definitions may refer to each other without end, so only this many fields are visited.
const MOST_FIELDS: usize = 100_000;
const MOST_LEVELS: usize = 32;

/// Gives the configuration that has the same effect as `definitions`.
pub fn configuration(definitions: &Node) -> Result<Node, BuildError> {
    if let Some(field) = definitions
        .entries()
        .find(|field| !field.is_map() && !field.unknown)
    {
        return Err(BuildError::invalid(
            field.key_span,
            "`crds` lists this file, which is not a map of OpenAPI definitions",
            "list a CustomResourceDefinition under `resources`",
        ));
    }
    let mut reader = Reader {
        definitions,
        specs: Vec::new(),
        fields_left: MOST_FIELDS,
    };
    for definition in definitions.entries() {
        let has = |key| {
            properties(definition)
                .iter()
                .any(|property| property.key == key)
        };
        if ["apiVersion", "kind", "metadata"].into_iter().all(has) {
            let kind = definition.key.rsplit('.').next().unwrap_or_default();
            reader.visit(kind, definition, "", 0);
        }
    }
    let mut configuration = Node::empty_map(definitions.span);
    for key in [
        "commonAnnotations",
        "commonLabels",
        "namePrefix",
        "nameReference",
    ] {
        let specs = reader.specs.iter().filter(|(own_key, _)| *own_key == key);
        let list = specs.map(|(_, spec)| spec.clone()).collect();
        configuration.set(Node::from_json(&list, definitions.span).under(key));
    }
    Ok(configuration)
}

fn properties(definition: &Node) -> &[Node] {
    let schema = definition.get("Schema").or(definition.get("schema"));
    schema
        .and_then(|schema| schema.get("properties"))
        .map_or(&[], Node::children)
}

struct Reader<'a> {
    definitions: &'a Node,
    /// Each spec comes with its key in a configuration.
    specs: Vec<(&'static str, Value)>,
    fields_left: usize,
}

impl Reader<'_> {
    fn visit(&mut self, kind: &str, definition: &Node, parent: &str, level: usize) {
        for property in properties(definition) {
            if self.fields_left == 0 || level == MOST_LEVELS {
                return;
            }
            self.fields_left -= 1;
            let path = format!("{parent}{}", property.key.as_str());
            let extension = |name| property.str_at(&format!("x-kubernetes-{name}"));
            for (name, key) in [
                ("annotation", "commonAnnotations"),
                ("label-selector", "commonLabels"),
                ("identity", "namePrefix"),
            ] {
                if extension(name).is_some() {
                    self.specs.push((key, json!({"kind": kind, "path": path})));
                }
            }
            if let Some(version) = extension("object-ref-api-version")
                && let Some(referred) = extension("object-ref-kind")
            {
                let name_key = extension("object-ref-name-key").unwrap_or("name");
                let field = json!({"kind": kind, "path": format!("{path}/{name_key}")});
                let reference =
                    json!({"kind": referred, "version": version, "fieldSpecs": [field]});
                self.specs.push(("nameReference", reference));
            }
            let definitions = self.definitions;
            if let Some(inner) = property
                .str_at("$ref")
                .and_then(|name| definitions.get(name))
            {
                self.visit(kind, inner, &format!("{path}/"), level + 1);
            }
        }
    }
}
