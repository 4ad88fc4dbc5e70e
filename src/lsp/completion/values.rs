//! Offers the keys and values that the schemas leave open, because Go code checks them.

use super::offer::{Offer, Role};
use crate::lsp::cursor::Cursor;
use crate::model::{Kind, kinds_with_schemas};
use crate::schema::bundled_versions;

const RESOURCES: &[&str] = &["cpu", "memory"];

pub fn of_field(kind: Kind, keys: &[&str]) -> impl Iterator<Item = Offer> {
    let values: &[&str] = match (kind, keys) {
        (Kind::Vpa, [.., "controlledResources" | "resources"]) => RESOURCES,
        (Kind::Hpa, [.., "metrics", "type"]) => &[
            "Resource",
            "ContainerResource",
            "Pods",
            "Object",
            "External",
        ],
        (Kind::Hpa, [.., "resource" | "containerResource", "name"]) => RESOURCES,
        (Kind::Hpa, [.., "resource" | "containerResource", "target", "type"]) => {
            &["Utilization", "AverageValue"]
        }
        (Kind::Hpa, [.., "pods", "target", "type"]) => &["AverageValue"],
        (Kind::Hpa, [.., "target", "type"]) => &["Value", "AverageValue"],
        (Kind::Hpa | Kind::ScaledObject, [.., "selectPolicy"]) => &["Max", "Min", "Disabled"],
        (Kind::Hpa | Kind::ScaledObject, [.., "policies", "type"]) => &["Pods", "Percent"],
        (Kind::Hpa | Kind::ScaledJob, [.., "selector", "matchExpressions", "operator"]) => {
            &["In", "NotIn", "Exists", "DoesNotExist"]
        }
        (Kind::ScaledJob, [.., "template", "spec", "restartPolicy"]) => &["Never", "OnFailure"],
        (Kind::ScaledJob, [.., "imagePullPolicy"]) => &["IfNotPresent", "Always", "Never"],
        (Kind::ScaledJob, [.., "completionMode"]) => &["NonIndexed", "Indexed"],
        (Kind::Crd, ["spec", "scope"]) => &["Namespaced", "Cluster"],
        (Kind::Crd, ["spec", "conversion", "strategy"]) => &["None", "Webhook"],
        (Kind::Crd, [.., "additionalPrinterColumns", "type"]) => {
            &["string", "integer", "number", "boolean", "date"]
        }
        (Kind::Crd, ["spec", "versions", "schema", .., "type"]) => {
            &["object", "array", "string", "integer", "number", "boolean"]
        }
        (Kind::Crd, [.., "x-kubernetes-list-type"]) => &["atomic", "set", "map"],
        (Kind::Crd, [.., "x-kubernetes-map-type"]) => &["granular", "atomic"],
        _ => &[],
    };
    values.iter().copied().map(Offer::value)
}

/// Offers the keys that a schema may not list, such as those that every object has.
pub fn keys(kind: Kind, parent: &[&str]) -> Vec<Offer> {
    let (scalars, maps): (&[&str], &[&str]) = match (kind, parent) {
        (_, []) => (&["apiVersion", "kind"], &["metadata"]),
        (_, ["metadata"]) => (&["name", "namespace"], &["labels", "annotations"]),
        (Kind::Vpa, [.., "minAllowed" | "maxAllowed"])
        | (Kind::ScaledJob, [.., "resources", "requests" | "limits"]) => (RESOURCES, &[]),
        _ => (&[], &[]),
    };
    let maps = maps
        .iter()
        .map(|&key| Offer::new(Role::Key { opens_block: true }, key, ""));
    scalars
        .iter()
        .copied()
        .map(Offer::scalar_key)
        .chain(maps)
        .collect()
}

/// Offers `apiVersion` and `kind` in a document that has no kind yet. A document with other keys is
/// probably no manifest, and gets no offers.
pub fn first_keys(cursor: &Cursor) -> Vec<Offer> {
    let others = cursor.nodes[0]
        .children()
        .iter()
        .filter(|entry| entry.key_span != cursor.node().key_span);
    let present: Vec<&str> = others.map(|entry| entry.key.as_str()).collect();
    let is_new =
        cursor.is_on_key && cursor.nodes.len() == 2 && matches!(present[..], [] | ["apiVersion"]);
    ["apiVersion", "kind"]
        .into_iter()
        .filter(|key| is_new && !present.contains(key))
        .map(Offer::scalar_key)
        .collect()
}

/// Offers the kinds that go with the stated `apiVersion`, or the versions that go with the stated
/// `kind`.
pub fn api_versions_or_kinds(cursor: &Cursor) -> Vec<Offer> {
    let stated = |key| cursor.nodes[0].str_at(key).filter(|text| !text.is_empty());
    if cursor.node().key == "kind" {
        let fits = |kind: &str| {
            stated("apiVersion")
                .is_none_or(|version| bundled_versions(kind).iter().any(|known| known == version))
        };
        let kinds = kinds_with_schemas().filter(|known| fits(known.name));
        return kinds
            .map(|known| Offer::new(Role::Value, known.name, known.api_version))
            .collect();
    }
    let kinds =
        kinds_with_schemas().filter(|known| stated("kind").is_none_or(|kind| kind == known.name));
    kinds.map(|known| Offer::value(known.api_version)).collect()
}
