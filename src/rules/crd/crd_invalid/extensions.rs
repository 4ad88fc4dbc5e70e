//! Checks the defaults and the `x-kubernetes-` keywords in a CRD's schema.

use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;
use crate::schema::{Problem, Schema};
use crate::yaml::path_text;

pub const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
pub const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub const LIST_TYPE: &str = "x-kubernetes-list-type";
const MAP_TYPE: &str = "x-kubernetes-map-type";
const MAP_KEYS: &str = "x-kubernetes-list-map-keys";

/// Checks that the `x-kubernetes-` markers of a schema fit its type and each other.
pub fn check_markers(schema: &Node, validator: &mut Validator) {
    let flag = |key| {
        schema
            .get(key)
            .filter(|keyword| keyword.as_bool() == Some(true))
    };
    if let Some(node) = schema
        .get(PRESERVE)
        .filter(|keyword| keyword.as_bool() == Some(false))
    {
        validator.refuse(node, "this flag must be true or absent", "remove it");
    }
    if let Some(node) = flag(INT_OR_STRING).and(flag(PRESERVE).or(flag(EMBEDDED))) {
        validator.refuse(
            node,
            format!("`{}` cannot stand beside `{INT_OR_STRING}`", node.key),
            "keep one of them",
        );
    }
    let is_known = |key| schema.get(key).is_none_or(|keyword| !keyword.unknown);
    if let Some(node) = flag(EMBEDDED).filter(|_| is_known(PRESERVE) && is_known("properties"))
        && (schema.get("additionalProperties").is_some()
            || (flag(PRESERVE).is_none() && schema.entries_at("properties").next().is_none()))
    {
        validator.refuse(
            node,
            "an embedded resource needs `properties`, and takes no `additionalProperties`",
            format!("add `{PRESERVE}: true`"),
        );
    }
    for (marker, wanted) in [
        (flag(EMBEDDED), "object"),
        (schema.get(MAP_TYPE), "object"),
        (schema.get(LIST_TYPE), "array"),
    ] {
        if let Some(node) = marker
            && is_absent_or_other(schema, "type", wanted)
        {
            validator.refuse(
                node,
                format!("`{}` needs `type: {wanted}`", node.key),
                "correct the type, or remove the marker",
            );
        }
    }
    validator.among(schema.get(MAP_TYPE), &["atomic", "granular"]);
    validator.among(schema.get(LIST_TYPE), &["atomic", "set", "map"]);
    if let Some(keys) = schema.get(MAP_KEYS)
        && !keys.items().is_empty()
        && is_absent_or_other(schema, LIST_TYPE, "map")
    {
        validator.refuse(
            keys,
            format!("`{MAP_KEYS}` needs `{LIST_TYPE}: map`"),
            "set the list type",
        );
    }
    if let Some((marker, items)) = schema
        .get(LIST_TYPE)
        .zip(schema.get("items").filter(|items| items.is_map()))
    {
        check_list_items(schema, marker, items, validator);
    }
}

/// Tells whether a keyword is absent, or is a string other than `wanted`.
fn is_absent_or_other(schema: &Node, keyword: &str, wanted: &str) -> bool {
    schema
        .get(keyword)
        .is_none_or(|value| value.as_str().is_some_and(|text| text != wanted))
}

/// Checks that the items of a list suit the list type in `marker`.
fn check_list_items(schema: &Node, marker: &Node, items: &Node, validator: &mut Validator) {
    let is_atomic = match items.str_at("type") {
        Some("object") => items.str_at(MAP_TYPE) == Some("atomic"),
        _ => items
            .str_at(LIST_TYPE)
            .is_none_or(|list_type| list_type == "atomic"),
    };
    match marker.as_str() {
        Some("set" | "map") if items.is_true_at("nullable") => validator.refuse(
            marker,
            "the items of a set or a map cannot be nullable",
            "remove `nullable`",
        ),
        Some("set") if !is_atomic => validator.refuse(
            marker,
            "the items of a set must be atomic",
            format!("give them `{MAP_TYPE}: atomic`"),
        ),
        Some("map")
            if items
                .str_at("type")
                .is_some_and(|type_name| type_name != "object") =>
        {
            validator.refuse(
                marker,
                "the items of a map must be objects",
                "use `set` or `atomic`",
            )
        }
        Some("map") if schema.items_at(MAP_KEYS).is_empty() => validator.refuse(
            marker,
            format!("a list of this type needs `{MAP_KEYS}`"),
            "name the fields that tell its items apart",
        ),
        Some("map") => {
            let is_key = |name: &str| can_be_map_key(items, name);
            validator.distinct(schema.items_at(MAP_KEYS).iter(), "key");
            for key in schema.items_at(MAP_KEYS) {
                validator.check_syntax(
                    Some(key),
                    "a scalar field that every item has",
                    is_key,
                    "declare it, and make it required or give it a default",
                );
            }
        }
        _ => {}
    }
}

/// Tells whether the field `name` can tell a list's items apart: it must be a scalar that every
/// item has.
fn can_be_map_key(items: &Node, name: &str) -> bool {
    let Some(field) = items
        .get("properties")
        .and_then(|properties| properties.get(name))
    else {
        return false;
    };
    let may_name_field = |entry: &Node| entry.as_str().is_none_or(|required| required == name);
    let is_always_there =
        field.get("default").is_some() || items.items_at("required").iter().any(may_name_field);
    is_always_there
        && !field.is_true_at("nullable")
        && !matches!(field.str_at("type"), Some("object" | "array"))
}

/// Checks that a schema's `default` is valid under that schema.
pub fn check_default(schema: &Node, validator: &mut Validator) {
    let Some(default) = schema
        .get("default")
        .filter(|default| !is_plainly_valid(schema, default))
    else {
        return;
    };
    let faults = Schema::of_field(schema)
        .map(|compiled| compiled.validate_without_defaults(default))
        .unwrap_or_default();
    if let Some(fault) = faults
        .iter()
        .find(|fault| !matches!(fault.problem, Problem::CelSkipped { .. }))
    {
        let place = if fault.path.is_empty() {
            String::new()
        } else {
            format!(" at `{}`", path_text(&fault.path))
        };
        validator.refuse(
            default,
            format!(
                "the default of `{}` breaks its own schema{place}",
                schema.key
            ),
            "correct the default, or the schema",
        );
    }
}

/// Tells whether the default is a string or boolean in a schema that asks for nothing but that
/// type. Most defaults are, and so need no schema compiled for them.
fn is_plainly_valid(schema: &Node, default: &Node) -> bool {
    let has_type = matches!(
        (schema.str_at("type"), default.type_name()),
        (Some("string"), "a string") | (Some("boolean"), "a boolean")
    );
    has_type
        && schema
            .entries()
            .all(|keyword| matches!(keyword.key.as_str(), "type" | "default" | "description"))
}
