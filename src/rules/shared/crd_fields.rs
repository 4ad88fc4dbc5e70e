//! The fields that a CRD's schemas define.

use crate::model::Crd;
use crate::rules::prelude::*;

/// The schemas directly inside one: of its properties, its values and its items.
pub fn inner_schemas(schema: &Node) -> impl Iterator<Item = &Node> {
    let properties = schema.entries_at("properties");
    properties
        .chain(schema.get("additionalProperties"))
        .chain(schema.get("items"))
        .filter(|it| it.is_map())
}

/// Every schema below the roots, except those of an object's own `metadata`.
pub fn fields(object: &Object) -> Vec<&Node> {
    let roots = Crd::of(object).into_iter().flat_map(|crd| crd.schemas());
    let mut found: Vec<&Node> = roots
        .flat_map(inner_schemas)
        .filter(|it| it.key != "metadata")
        .collect();
    let mut next = 0;
    while let Some(&schema) = found.get(next) {
        let is_resource = schema.is_true_at("x-kubernetes-embedded-resource");
        found.extend(inner_schemas(schema).filter(|it| !(is_resource && it.key == "metadata")));
        next += 1;
    }
    found
}

/// The schema at a path such as `.spec.size`.
pub fn at_path<'a>(schema: &'a Node, path: &str) -> Option<&'a Node> {
    let step = |schema: &'a Node, key| {
        schema
            .get("properties")
            .and_then(|it| it.get(key))
            .or(schema.get("additionalProperties"))
    };
    path.strip_prefix('.')?.split('.').try_fold(schema, step)
}
