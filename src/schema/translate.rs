//! Translates Kubernetes' flavour of OpenAPI to the JSON Schema that gives the same verdicts.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::dialect::Dialect;
use super::formats;
use super::keywords::{self, Keywords};

pub const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";

/// A pattern becomes a format whose name has this prefix, since JSON Schema refuses Go's `(?i)` in
/// a `pattern`.
pub const PATTERN_FORMAT: &str = "pattern ";
/// The pattern that controller-gen writes for a quantity. A function checks it, which saves
/// compiling it.
pub const QUANTITY_PATTERN: &str = r"^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$";

/// Gives the schema of `ObjectMeta`, which no CRD spells out.
fn metadata() -> Value {
    let object = |strings: &[&str], others: Value| {
        let mut properties = others;
        for &name in strings {
            properties[name] = json!({"type": "string"});
        }
        json!({"type": "object", "properties": properties})
    };
    let integer = json!({"type": "integer"});
    let boolean = json!({"type": "boolean"});
    let time = json!({"type": "string", "format": "go-time"});
    let strings = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let owner = object(
        &["apiVersion", "kind", "name", "uid"],
        json!({"controller": boolean, "blockOwnerDeletion": boolean}),
    );
    let others = json!({
        "generation": integer, "deletionGracePeriodSeconds": integer, "creationTimestamp": time, "deletionTimestamp": time,
        "labels": strings, "annotations": strings,
        "finalizers": {"type": "array", "items": {"type": "string"}},
        "ownerReferences": {"type": "array", "items": owner},
        "managedFields": {"type": "array", "items": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
    });
    object(
        &[
            "name",
            "generateName",
            "namespace",
            "uid",
            "resourceVersion",
            "selfLink",
        ],
        others,
    )
}

fn add_identity(keywords: &mut Keywords) {
    let Some(properties) = keywords
        .entry("properties")
        .or_insert(json!({}))
        .as_object_mut()
    else {
        return;
    };
    for name in ["apiVersion", "kind"] {
        properties.entry(name).or_insert(json!({"type": "string"}));
    }
    // In `metadata`, a CRD may restrict `name` and `generateName`, and nothing else.
    let own = properties
        .get("metadata")
        .and_then(|metadata| metadata.get("properties"))
        .and_then(Value::as_object)
        .cloned()
        .unwrap_or_default();
    if own.keys().all(|key| key == "name" || key == "generateName") {
        let mut metadata = metadata();
        for (key, schema) in own {
            metadata["properties"][key] = schema;
        }
        properties.insert("metadata".into(), metadata);
    }
}

/// Adds `apiVersion`, `kind` and `metadata`, which every object has whether its schema says so or
/// not.
pub fn add_object_fields(schema: &mut Value) {
    let is_structural = |keywords: &&mut Keywords| {
        keywords.contains_key("properties")
            || keywords.contains_key("x-kubernetes-preserve-unknown-fields")
    };
    if let Some(keywords) = schema.as_object_mut().filter(is_structural) {
        add_identity(keywords);
    }
}

pub fn add_embedded_fields(schema: &mut Value) {
    keywords::visit(schema, &mut |keywords| {
        if keywords.get("x-kubernetes-embedded-resource") == Some(&Value::Bool(true)) {
            add_identity(keywords);
            if let Some(required) = keywords
                .entry("required")
                .or_insert(json!([]))
                .as_array_mut()
            {
                required.extend([json!("apiVersion"), json!("kind")]);
            }
        }
    });
}

/// Translates the schema in place. Gives back each pattern, by the name of the format that stands
/// for it.
pub fn to_json_schema(schema: &mut Value, dialect: Dialect) -> FxHashMap<String, String> {
    if dialect.has_status_subresource {
        relax_status(schema, dialect);
    }
    type_inner_schemas(schema);
    let is_recent = schema
        .get("$schema")
        .and_then(Value::as_str)
        .is_some_and(|draft| draft.contains("/draft/20"));
    let draft = if is_recent {
        schema["$schema"].clone()
    } else {
        DRAFT_7.into()
    };
    let mut patterns = FxHashMap::default();
    keywords::visit(schema, &mut |keywords| {
        // Most schemas use only keywords that mean the same in JSON Schema.
        if keywords.keys().all(|keyword| {
            matches!(
                keyword.as_str(),
                "type" | "properties" | "items" | "additionalProperties"
            )
        }) {
            return;
        }
        translate_types(keywords, dialect);
        translate_text_checks(keywords, dialect, &mut patterns);
        for (flag, bound) in [
            ("exclusiveMinimum", "minimum"),
            ("exclusiveMaximum", "maximum"),
        ] {
            if keywords.get(flag).is_some_and(Value::is_boolean)
                && keywords.remove(flag) == Some(Value::Bool(true))
                && let Some(limit) = keywords.remove(bound)
            {
                keywords.insert(flag.into(), limit);
            }
        }
        for list in ["required", "enum"] {
            if let Some(Value::Array(values)) = keywords.get_mut(list) {
                let mut seen = FxHashSet::default();
                values.retain(|value| seen.insert(value.to_string()));
            }
        }
        keywords.retain(|keyword, value| match keyword.as_str() {
            "required" if dialect.drops_required => false,
            "enum" if dialect.drops_enums => false,
            "required" | "enum" | "allOf" | "anyOf" | "oneOf" => {
                value.as_array().is_some_and(|list| !list.is_empty())
            }
            "$schema" | "description" | "title" | "default" | "example" | "examples" => false,
            other => !other.starts_with("x-"),
        });
    });
    if let Some(root) = schema.as_object_mut() {
        root.insert("$schema".into(), draft);
    }
    patterns
}

/// Gives a type to a CRD's `items` and `additionalProperties`, which OpenAPI leaves untyped. Go
/// decodes each as a schema, and silently drops unknown keywords there.
fn type_inner_schemas(schema: &mut Value) {
    let as_schema =
        || json!({"if": {"type": "object"}, "then": {"$ref": "#/definitions/JSONSchemaProps"}});
    if let Some(items) = schema.pointer_mut("/definitions/JSONSchemaPropsOrArray") {
        *items = as_schema();
    }
    if let Some(additional) = schema.pointer_mut("/definitions/JSONSchemaPropsOrBool") {
        *additional = as_schema();
        additional["type"] = json!(["object", "boolean"]);
    }
}

/// Keeps only those checks of `status` that decoding makes. The server drops `status` before it
/// validates an object, but after it decodes the object.
fn relax_status(schema: &mut Value, dialect: Dialect) {
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|field| field != "status");
    }
    let Some(status) = schema.pointer_mut("/properties/status").map(Value::take) else {
        return;
    };
    let of_status = reachable(&status, schema);
    let mut own = vec!["/properties/status".to_string()];
    if !of_status.is_empty() {
        // A definition that `spec` uses too keeps its checks.
        let shared = reachable(&schema["properties"], schema);
        own.extend(of_status.difference(&shared).cloned());
    }
    schema["properties"]["status"] = status;
    let is_decoded = |keyword: &str| match keyword {
        "type"
        | "properties"
        | "items"
        | "additionalProperties"
        | "$ref"
        | "allOf"
        | "nullable" => dialect.is_decoded,
        "format" => !dialect.is_custom,
        _ => false,
    };
    for pointer in own {
        if let Some(part) = schema.pointer_mut(&pointer) {
            keywords::visit(part, &mut |keywords| {
                keywords.retain(|keyword, _| is_decoded(keyword))
            });
        }
    }
}

/// Collects the pointers into `document` that `start` leads to, through any number of references.
fn reachable(start: &Value, document: &Value) -> FxHashSet<String> {
    let mut pending = vec![start];
    let mut found = FxHashSet::default();
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(entries) => {
                let pointer = entries
                    .get("$ref")
                    .and_then(|reference| reference.as_str()?.strip_prefix('#'));
                if let Some(pointer) = pointer
                    && found.insert(pointer.to_string())
                    && let Some(target) = document.pointer(pointer)
                {
                    pending.push(target);
                }
                pending.extend(entries.values());
            }
            _ => {}
        }
    }
    found
}

fn translate_types(keywords: &mut Keywords, dialect: Dialect) {
    let is_set = |keywords: &Keywords, flag| keywords.get(flag) == Some(&Value::Bool(true));
    if is_set(keywords, "x-kubernetes-int-or-string") {
        keywords.insert("type".into(), json!(["integer", "string"]));
        if keywords.get("anyOf") == Some(&json!([{"type": "integer"}, {"type": "string"}])) {
            keywords.remove("anyOf");
        }
    }
    let is_nullable = is_set(keywords, "nullable");
    match keywords.get_mut("type") {
        Some(Value::Array(types)) if is_nullable => types.push("null".into()),
        Some(one @ Value::String(_)) if is_nullable => *one = json!([one.take(), "null"]),
        _ => {}
    }
    // Go cannot tell an empty string from an omitted one, so a native kind accepts it.
    if !dialect.is_custom
        && let Some(Value::Array(options)) = keywords.get_mut("enum")
    {
        options.push("".into());
    }
}

fn translate_text_checks(
    keywords: &mut Keywords,
    dialect: Dialect,
    patterns: &mut FxHashMap<String, String>,
) {
    let is_pattern = keywords
        .get("format")
        .and_then(Value::as_str)
        .is_some_and(|format| patterns.contains_key(format));
    if !is_pattern
        && let Some(format) = keywords
            .remove("format")
            .and_then(|name| formats::named(name.as_str()?, dialect))
    {
        keywords.insert("format".into(), format.id().into());
    }
    match keywords.remove("pattern") {
        Some(Value::String(pattern)) if pattern == QUANTITY_PATTERN => {
            keywords.insert("format".into(), formats::CRD_QUANTITY.id().into());
        }
        Some(Value::String(pattern)) => {
            let name = format!("{PATTERN_FORMAT}{pattern}");
            if !keywords.contains_key("format") {
                keywords.insert("format".into(), name.as_str().into());
            } else if let Some(all) = keywords.entry("allOf").or_insert(json!([])).as_array_mut() {
                all.push(json!({"format": name}));
            }
            patterns.insert(name, pattern);
        }
        _ => {}
    }
}
