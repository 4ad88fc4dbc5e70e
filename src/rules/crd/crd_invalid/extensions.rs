//! Defaults, and the `x-kubernetes-` keywords.

use crate::cel;
use crate::rules::prelude::*;
use crate::rules::shared::crd_fields::at_path;
use crate::rules::shared::validator::Validator;
use crate::schema::{Problem, Schema};
use crate::yaml::path_text;

pub const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
pub const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const LIST_TYPE: &str = "x-kubernetes-list-type";
const MAP_TYPE: &str = "x-kubernetes-map-type";
const MAP_KEYS: &str = "x-kubernetes-list-map-keys";

pub fn markers(schema: &Node, validator: &mut Validator) {
    let flag = |key| schema.get(key).filter(|it| it.as_bool() == Some(true));
    if let Some(node) = schema
        .get(PRESERVE)
        .filter(|it| it.as_bool() == Some(false))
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
    let is_known = |key| schema.get(key).is_none_or(|it| !it.unknown);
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
        if let Some(node) = marker.filter(|_| {
            schema
                .get("type")
                .is_none_or(|it| it.as_str().is_some_and(|name| name != wanted))
        }) {
            validator.refuse(
                node,
                format!("`{}` needs `type: {wanted}`", node.key),
                "correct the type, or remove the marker",
            );
        }
    }
    validator.among(schema.get(MAP_TYPE), &["atomic", "granular"]);
    validator.among(schema.get(LIST_TYPE), &["atomic", "set", "map"]);
    if let Some(keys) = schema.get(MAP_KEYS).filter(|it| {
        !it.items().is_empty()
            && schema
                .get(LIST_TYPE)
                .is_none_or(|it| it.as_str().is_some_and(|name| name != "map"))
    }) {
        validator.refuse(
            keys,
            format!("`{MAP_KEYS}` needs `{LIST_TYPE}: map`"),
            "set the list type",
        );
    }
    if let Some((marker, items)) = schema
        .get(LIST_TYPE)
        .zip(schema.get("items").filter(|it| it.is_map()))
    {
        list_items(schema, marker, items, validator);
    }
}

fn list_items(schema: &Node, marker: &Node, items: &Node, validator: &mut Validator) {
    let is_atomic = match items.str_at("type") {
        Some("object") => items.str_at(MAP_TYPE) == Some("atomic"),
        _ => items.str_at(LIST_TYPE).is_none_or(|it| it == "atomic"),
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
        Some("map") if items.str_at("type").is_some_and(|it| it != "object") => validator.refuse(
            marker,
            "the items of a map must be objects",
            "use `set` or `atomic`",
        ),
        Some("map") if schema.items_at(MAP_KEYS).is_empty() => validator.refuse(
            marker,
            format!("a list of this type needs `{MAP_KEYS}`"),
            "name the fields that tell its items apart",
        ),
        Some("map") => {
            let is_key = |name: &str| {
                items
                    .get("properties")
                    .and_then(|it| it.get(name))
                    .is_some_and(|field| {
                        let is_there = field.get("default").is_some()
                            || items
                                .items_at("required")
                                .iter()
                                .any(|it| it.as_str().is_none_or(|it| it == name));
                        is_there
                            && !field.is_true_at("nullable")
                            && !matches!(field.str_at("type"), Some("object" | "array"))
                    })
            };
            validator.distinct(schema.items_at(MAP_KEYS).iter(), "key");
            for key in schema.items_at(MAP_KEYS) {
                validator.shaped(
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

pub fn default(schema: &Node, validator: &mut Validator) {
    let Some(default) = schema
        .get("default")
        .filter(|it| !is_plainly_valid(schema, it))
    else {
        return;
    };
    let faults = Schema::of_field(schema)
        .map(|compiled| compiled.validate_as_it_is(default))
        .unwrap_or_default();
    if let Some(fault) = faults
        .iter()
        .find(|it| !matches!(it.problem, Problem::CelSkipped { .. }))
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

/// Most defaults stand beside a bare type, and need no schema compiled for them.
fn is_plainly_valid(schema: &Node, default: &Node) -> bool {
    let has_type = matches!(
        (schema.str_at("type"), default.type_name()),
        (Some("string"), "a string") | (Some("boolean"), "a boolean")
    );
    has_type
        && schema
            .entries()
            .all(|it| matches!(it.key.as_str(), "type" | "default" | "description"))
}

pub fn rules(schema: &Node, is_root: bool, has_history: bool, validator: &mut Validator) {
    for entry in schema.items_at("x-kubernetes-validations") {
        validator.among(
            entry.get("reason"),
            &[
                "FieldValueInvalid",
                "FieldValueForbidden",
                "FieldValueRequired",
                "FieldValueDuplicate",
            ],
        );
        let message = entry.get("message").filter(|it| it.as_str() != Some(""));
        validator.shaped(
            message,
            "one line of text",
            |it| !it.trim().is_empty() && !it.trim().contains(['\n', '\r']),
            "put the message on one line",
        );
        let is_field =
            |path: &str| path.is_empty() || path.contains('[') || at_path(schema, path).is_some();
        validator.shaped(
            entry.get("fieldPath"),
            "a field of this schema",
            is_field,
            "write a path such as `.replicas`",
        );
        let Some((node, text)) = validator
            .required(entry, "rule")
            .and_then(|node| Some((node, node.as_str()?)))
        else {
            continue;
        };
        let reads_old =
            || cel::compile(text).is_ok_and(|it| cel::free_names(&it).contains(&"oldSelf"));
        if schema.is_blank_at("type") && !schema.is_true_at(INT_OR_STRING) {
            validator.refuse(node, "a rule needs a schema with a `type`", "add the type");
        } else if let Some(why) = cel::static_error(text, schema, is_root) {
            validator.refuse(
                node,
                format!("the rule does not compile: {why}"),
                "correct the CEL expression",
            );
        } else if message.is_none() && text.trim().contains(['\n', '\r']) {
            validator.refuse(node, "a rule of several lines needs a `message`", "add one");
        } else if !has_history && text.contains("oldSelf") && reads_old() {
            validator.refuse(
                node,
                "`oldSelf` cannot be used inside a list whose items have no keys",
                format!("give the list `{LIST_TYPE}: map`"),
            );
        }
    }
}
