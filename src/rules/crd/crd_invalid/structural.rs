//! Checks that a CRD's schema is structural, as the API server requires.
//!
//! In a structural schema every field has a type, and the branches of `allOf`, `anyOf`, `oneOf` and
//! `not` only check values.

use super::cel_rules;
use super::extensions::{self, EMBEDDED, INT_OR_STRING, PRESERVE};
use crate::go::regexp;
use crate::rules::prelude::*;
use crate::rules::shared::crd_fields::inner_schemas;
use crate::rules::shared::validator::Validator;

const TYPES: [&str; 6] = ["object", "array", "string", "integer", "number", "boolean"];
const UNSUPPORTED: [&str; 7] = [
    "$ref",
    "$schema",
    "id",
    "definitions",
    "dependencies",
    "patternProperties",
    "additionalItems",
];
/// A branch of `allOf`, `anyOf`, `oneOf` or `not` may only check values.
const NOT_IN_BRANCHES: [&str; 6] = [
    "type",
    "additionalProperties",
    "default",
    "title",
    "description",
    "nullable",
];
/// The root of a schema cannot have these keywords if its version has the status subresource.
const NOT_BESIDE_STATUS: [&str; 9] = [
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "enum",
    "default",
    "minProperties",
    "maxProperties",
    "x-kubernetes-map-type",
];

pub fn check(root: &Node, has_status: bool, validator: &mut Validator) {
    validator.check_syntax(
        root.get("type"),
        "the type of a root",
        |type_name| matches!(type_name, "object" | ""),
        "write `type: object`",
    );
    let forbidden = ["additionalProperties", "nullable"]
        .iter()
        .chain(NOT_BESIDE_STATUS.iter().filter(|_| has_status));
    for node in forbidden
        .filter_map(|key| root.get(key))
        .filter(|keyword| is_set(keyword) || keyword.key == "additionalProperties")
    {
        validator.refuse(
            node,
            format!("the root of this schema cannot have `{}`", node.key),
            "move it below `spec`",
        );
    }
    for field in ["apiVersion", "kind", "metadata"]
        .iter()
        .filter_map(|key| root.get("properties")?.get(key))
    {
        if let Some(default) = field.get("default") {
            validator.refuse(
                default,
                format!("`{}` cannot have a default", field.key),
                "remove it",
            );
        }
    }
    let metadata = root
        .at("properties.metadata")
        .into_iter()
        .flat_map(Node::entries);
    let restrictions = metadata.filter(|keyword| {
        is_set(keyword) && !matches!(keyword.key.as_str(), "type" | "default" | "properties")
    });
    let fields = root
        .entries_at("properties.metadata.properties")
        .filter(|property| !matches!(property.key.as_str(), "name" | "generateName"));
    for node in restrictions.chain(fields) {
        validator.push(
            Draft::at_key(
                node,
                "a schema may say nothing of `metadata` but its `name` and `generateName`",
            )
            .help("remove this"),
        );
    }
    check_field(root, true, true, validator);
}

/// Tells whether a keyword is known and has a value. Go cannot tell an empty or false keyword from
/// an absent one.
fn is_set(keyword: &Node) -> bool {
    let is_empty = keyword.as_str() == Some("")
        || keyword.as_bool() == Some(false)
        || (keyword.is_collection() && keyword.children().is_empty());
    !keyword.unknown && !is_empty
}

/// Checks the schema of one field, and those of the fields inside it. `has_history` is false inside
/// a list whose items cannot be matched with those of the old object.
fn check_field(schema: &Node, is_root: bool, has_history: bool, validator: &mut Validator) {
    let before = validator.out.len();
    check_keywords(schema, validator);
    let type_name = schema.str_at("type");
    let may_be_any = [PRESERVE, INT_OR_STRING].iter().any(|flag| {
        schema
            .get(flag)
            .is_some_and(|value| value.as_bool() != Some(false))
    });
    if schema.is_blank_at("type")
        && (!may_be_any || schema.is_true_at(EMBEDDED))
        && schema.get("$ref").is_none()
    {
        validator.lacking(
            schema,
            "type",
            format!("`{}` has no `type`", schema.key),
            format!("add one, or `{PRESERVE}: true` to take any value"),
        );
    }
    if type_name == Some("array") {
        validator.required(schema, "items");
    }
    // Go reads a scalar under `items` as no schema at all, which is an error only for an array.
    if let Some(items) = schema.get("items").filter(|_| type_name == Some("array"))
        && !(items.is_collection() || items.unknown)
    {
        let message = format!(
            "`items` must be a schema, and this is {}",
            items.type_name()
        );
        validator.refuse(items, message, "write a map, such as `{type: string}`");
    }
    if is_root || schema.is_true_at(EMBEDDED) {
        for (key, wanted) in [
            ("apiVersion", "string"),
            ("kind", "string"),
            ("metadata", "object"),
        ] {
            let stated = schema
                .get("properties")
                .and_then(|properties| properties.get(key)?.get("type"));
            validator.check_syntax(
                stated,
                &format!("the type of `{key}`"),
                |type_name| type_name == wanted,
                &format!("write `{wanted}`"),
            );
        }
    }
    check_branches(schema, validator);
    if is_root {
        for branch in branches_of(schema) {
            check_completeness(schema, branch, validator);
        }
    }
    for inner in inner_schemas(schema) {
        let is_item = schema
            .get("items")
            .is_some_and(|items| std::ptr::eq(items, inner));
        check_field(
            inner,
            false,
            has_history && (!is_item || schema.str_at("x-kubernetes-list-type") == Some("map")),
            validator,
        );
    }
    extensions::check_markers(schema, validator);
    // Defaults and CEL rules are checked only if the schema is fully known and has no other error.
    let has_either = ["default", "x-kubernetes-validations"]
        .iter()
        .any(|key| schema.get(key).is_some());
    if has_either && validator.out.len() == before && !schema.holds_unknown() {
        extensions::check_default(schema, validator);
        cel_rules::check(schema, is_root, has_history, validator);
    }
}

/// Checks the keywords whose rules are the same in a field's schema and in a branch.
fn check_keywords(schema: &Node, validator: &mut Validator) {
    validator.among(schema.get("type").filter(|keyword| is_set(keyword)), &TYPES);
    for node in schema
        .entries()
        .filter(|keyword| UNSUPPORTED.contains(&keyword.key.as_str()) && is_set(keyword))
    {
        validator.push(
            Draft::at_key(node, format!("a CRD cannot use `{}`", node.key))
                .help("write the schema out in place"),
        );
    }
    if let Some(list) = schema
        .get("items")
        .filter(|items| items.is_list() && is_set(items))
    {
        validator.refuse(
            list,
            "`items` must be one schema, and not a list",
            "remove the `-`",
        );
    }
    if let Some(flag) = schema.get("uniqueItems").filter(|flag| is_set(flag)) {
        validator.refuse(
            flag,
            "a CRD cannot use `uniqueItems`",
            "write `x-kubernetes-list-type: set`",
        );
    }
    if let Some(node) = schema.get("additionalProperties").filter(|additional| {
        additional.as_bool() != Some(true) && schema.get("properties").is_some_and(is_set)
    }) {
        validator.refuse(
            node,
            "`additionalProperties` cannot stand beside `properties`",
            "remove it; unknown fields are pruned anyway",
        );
    }
    if let Some(pattern) = schema.get("pattern")
        && let Some(Err(why)) = pattern.as_str().map(regexp::translate)
    {
        validator.refuse(
            pattern,
            format!("Go cannot compile this pattern: {why}"),
            "use RE2 syntax, which has no lookaround or backreference",
        );
    }
}

fn branches_of(schema: &Node) -> impl Iterator<Item = &Node> {
    ["allOf", "anyOf", "oneOf"]
        .iter()
        .flat_map(|key| schema.items_at(key))
        .chain(schema.get("not"))
        .filter(|branch| branch.is_map())
}

/// Checks that the branches only check values. An `anyOf` of just the types integer and string is
/// exempt.
fn check_branches(schema: &Node, validator: &mut Validator) {
    let mut pending: Vec<&Node> = branches_of(schema).collect();
    if pending.is_empty() {
        return;
    }
    let int_or_string = serde_json::json!([{"type": "integer"}, {"type": "string"}]);
    let exempt = [Some(schema), schema.items_at("allOf").first()].map(|holder| {
        holder?
            .get("anyOf")
            .filter(|any_of| any_of.holds_unknown() || any_of.to_json() == int_or_string)
    });
    while let Some(branch) = pending.pop() {
        if exempt
            .iter()
            .flatten()
            .flat_map(|list| list.items())
            .any(|exempt_branch| std::ptr::eq(exempt_branch, branch))
        {
            continue;
        }
        check_keywords(branch, validator);
        let is_structure = |keyword: &&Node| {
            NOT_IN_BRANCHES.contains(&keyword.key.as_str())
                || keyword.key.starts_with("x-kubernetes-")
        };
        let stated = |keyword: &&Node| {
            is_set(keyword) || matches!(keyword.key.as_str(), "default" | "additionalProperties")
        };
        let keywords = branch.entries().filter(is_structure).filter(stated);
        let metadata = branch
            .at("properties.metadata")
            .filter(|metadata| !metadata.unknown);
        for node in keywords.chain(metadata) {
            validator.push(
                Draft::at_key(
                    node,
                    format!(
                        "`{}` cannot stand inside `allOf`, `anyOf`, `oneOf` or `not`",
                        node.key
                    ),
                )
                .help("move it to the field's own schema"),
            );
        }
        // An unknown node gives itself for every key, so following anything but maps would never
        // end.
        let inner = branch
            .entries_at("properties")
            .chain(branch.get("items"))
            .filter(|inner| inner.is_map());
        pending.extend(branches_of(branch).chain(inner));
    }
}

/// Checks that each field that a branch of the root mentions is declared outside the branch too.
fn check_completeness(schema: &Node, branch: &Node, validator: &mut Validator) {
    if !branch.is_map() {
        return;
    }
    for inner in branches_of(branch) {
        check_completeness(schema, inner, validator);
    }
    let properties = branch.entries_at("properties").map(|property| {
        (
            property,
            schema
                .get("properties")
                .and_then(|all| all.get(&property.key)),
        )
    });
    let items = branch
        .get("items")
        .map(|items| (items, schema.get("items")));
    for (mentioned, declared) in properties.chain(items) {
        match declared.or(schema.get("additionalProperties")) {
            Some(declared) => check_completeness(declared, mentioned, validator),
            None => validator.refuse(
                mentioned,
                format!("`{}` is checked here, and declared nowhere", mentioned.key),
                "declare it outside the branch too",
            ),
        }
    }
}
