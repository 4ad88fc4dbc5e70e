//! What makes a schema structural.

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
    validator.shaped(
        root.get("type"),
        "the type of a root",
        |it| matches!(it, "object" | ""),
        "write `type: object`",
    );
    let forbidden = ["additionalProperties", "nullable"]
        .iter()
        .chain(NOT_BESIDE_STATUS.iter().filter(|_| has_status));
    for node in forbidden
        .filter_map(|key| root.get(key))
        .filter(|it| is_set(it) || it.key == "additionalProperties")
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
        field.get("default").into_iter().for_each(|it| {
            validator.refuse(
                it,
                format!("`{}` cannot have a default", field.key),
                "remove it",
            )
        });
    }
    let metadata = root
        .at("properties.metadata")
        .into_iter()
        .flat_map(Node::entries);
    let restrictions = metadata
        .filter(|it| is_set(it) && !matches!(it.key.as_str(), "type" | "default" | "properties"));
    let fields = root
        .entries_at("properties.metadata.properties")
        .filter(|it| !matches!(it.key.as_str(), "name" | "generateName"));
    for node in restrictions.chain(fields) {
        validator.push(
            Draft::at_key(
                node,
                "a schema may say nothing of `metadata` but its `name` and `generateName`",
            )
            .help("remove this"),
        );
    }
    field(root, true, true, validator);
}

/// Go cannot tell an empty or false keyword from an absent one.
fn is_set(keyword: &Node) -> bool {
    let is_empty = keyword.as_str() == Some("")
        || keyword.as_bool() == Some(false)
        || (keyword.is_collection() && keyword.children().is_empty());
    !keyword.unknown && !is_empty
}

/// `has_history` is false inside a list whose items cannot be matched with those of the old object.
fn field(schema: &Node, is_root: bool, has_history: bool, validator: &mut Validator) {
    let before = validator.out.len();
    keywords(schema, validator);
    let type_name = schema.str_at("type");
    let may_be_any = [PRESERVE, INT_OR_STRING].iter().any(|flag| {
        schema
            .get(flag)
            .is_some_and(|it| it.as_bool() != Some(false))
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
    // Go reads a scalar there as no schema at all, so only an array minds it.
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
                .and_then(|it| it.get(key)?.get("type"));
            validator.shaped(
                stated,
                &format!("the type of `{key}`"),
                |it| it == wanted,
                &format!("write `{wanted}`"),
            );
        }
    }
    branches(schema, validator);
    if is_root {
        branches_of(schema).for_each(|branch| completeness(schema, branch, validator));
    }
    for inner in inner_schemas(schema) {
        let is_item = schema
            .get("items")
            .is_some_and(|items| std::ptr::eq(items, inner));
        field(
            inner,
            false,
            has_history && (!is_item || schema.str_at("x-kubernetes-list-type") == Some("map")),
            validator,
        );
    }
    extensions::markers(schema, validator);
    // Defaults and rules are checked only against a sound schema.
    if validator.out.len() == before && !schema.holds_unknown() {
        extensions::default(schema, validator);
        extensions::rules(schema, is_root, has_history, validator);
    }
}

/// What holds in fields and in branches alike.
fn keywords(schema: &Node, validator: &mut Validator) {
    validator.among(schema.get("type").filter(|it| is_set(it)), &TYPES);
    for node in schema
        .entries()
        .filter(|it| UNSUPPORTED.contains(&it.key.as_str()) && is_set(it))
    {
        validator.push(
            Draft::at_key(node, format!("a CRD cannot use `{}`", node.key))
                .help("write the schema out in place"),
        );
    }
    if let Some(list) = schema.get("items").filter(|it| it.is_list() && is_set(it)) {
        validator.refuse(
            list,
            "`items` must be one schema, and not a list",
            "remove the `-`",
        );
    }
    if let Some(flag) = schema.get("uniqueItems").filter(|it| is_set(it)) {
        validator.refuse(
            flag,
            "a CRD cannot use `uniqueItems`",
            "write `x-kubernetes-list-type: set`",
        );
    }
    if let Some(node) = schema
        .get("additionalProperties")
        .filter(|it| it.as_bool() != Some(true) && schema.get("properties").is_some_and(is_set))
    {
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
        .filter(|it| it.is_map())
}

fn branches(schema: &Node, validator: &mut Validator) {
    let int_or_string = serde_json::json!([{"type": "integer"}, {"type": "string"}]);
    let exempt = [Some(schema), schema.items_at("allOf").first()].map(|holder| {
        holder?
            .get("anyOf")
            .filter(|it| it.holds_unknown() || it.to_json() == int_or_string)
    });
    let mut pending: Vec<&Node> = branches_of(schema).collect();
    while let Some(branch) = pending.pop() {
        if exempt
            .iter()
            .flatten()
            .flat_map(|list| list.items())
            .any(|it| std::ptr::eq(it, branch))
        {
            continue;
        }
        keywords(branch, validator);
        let is_structure = |it: &&Node| {
            NOT_IN_BRANCHES.contains(&it.key.as_str()) || it.key.starts_with("x-kubernetes-")
        };
        let stated = |it: &&Node| {
            is_set(it) || matches!(it.key.as_str(), "default" | "additionalProperties")
        };
        for node in branch
            .entries()
            .filter(is_structure)
            .filter(stated)
            .chain(branch.at("properties.metadata").filter(|it| !it.unknown))
        {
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
        // An unknown node has itself under every key.
        let inner = branch
            .entries_at("properties")
            .chain(branch.get("items"))
            .filter(|it| it.is_map());
        pending.extend(branches_of(branch).chain(inner));
    }
}

/// What a branch at the root mentions must be declared outside it too.
fn completeness(schema: &Node, branch: &Node, validator: &mut Validator) {
    if !branch.is_map() {
        return;
    }
    branches_of(branch).for_each(|inner| completeness(schema, inner, validator));
    let properties = branch.entries_at("properties").map(|it| {
        (
            it,
            schema.get("properties").and_then(|all| all.get(&it.key)),
        )
    });
    for (mentioned, declared) in
        properties.chain(branch.get("items").map(|it| (it, schema.get("items"))))
    {
        match declared.or(schema.get("additionalProperties")) {
            Some(declared) => completeness(declared, mentioned, validator),
            None => validator.refuse(
                mentioned,
                format!("`{}` is checked here, and declared nowhere", mentioned.key),
                "declare it outside the branch too",
            ),
        }
    }
}
