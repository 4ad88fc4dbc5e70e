//! Walks the fields that the schemas of a CRD define.

use crate::model::Crd;
use crate::rules::prelude::*;

/// Gives the schemas directly inside `schema`: those of its properties, its map values and its list
/// items.
pub fn inner_schemas(schema: &Node) -> impl Iterator<Item = &Node> {
    let properties = schema.entries_at("properties");
    properties
        .chain(schema.get("additionalProperties"))
        .chain(schema.get("items"))
        .filter(|inner| inner.is_map())
}

/// Gives every schema below the CRD's root schemas. The `metadata` of the object, and that of each
/// embedded resource, is left out.
pub fn fields(object: &Object) -> Vec<&Node> {
    let roots = Crd::of(object).into_iter().flat_map(|crd| crd.schemas());
    let mut found: Vec<&Node> = roots
        .flat_map(inner_schemas)
        .filter(|field| field.key != "metadata")
        .collect();
    let mut next = 0;
    while let Some(&schema) = found.get(next) {
        let is_resource = schema.is_true_at("x-kubernetes-embedded-resource");
        found.extend(
            inner_schemas(schema).filter(|field| !(is_resource && field.key == "metadata")),
        );
        next += 1;
    }
    found
}

/// Gives the schema at a path such as `.spec.size`.
pub fn at_path<'a>(schema: &'a Node, path: &str) -> Option<&'a Node> {
    let step = |schema: &'a Node, key| {
        schema
            .get("properties")
            .and_then(|properties| properties.get(key))
            .or(schema.get("additionalProperties"))
    };
    path.strip_prefix('.')?.split('.').try_fold(schema, step)
}
