//! Tells whether a schema file is meant for an object, from the `kind` and the `apiVersion` that
//! the file pins. A location that names one file offers it for every kind.

use serde_json::Value;

use crate::model::group_of;

#[derive(PartialEq, Eq)]
pub enum Fit {
    /// The file pins the object's kind and version, or pins none.
    Meant,
    OtherVersion,
    OtherKind,
}

/// Letter case is ignored, so that a miscased kind is reported by its schema and not skipped.
pub fn fit(schema: &Value, api_version: &str, kind: &str) -> Fit {
    let reference = schema["$ref"]
        .as_str()
        .and_then(|text| text.strip_prefix('#'));
    let root = reference
        .and_then(|pointer| schema.pointer(pointer))
        .unwrap_or(schema);
    let allows = |field: &str, is_same: &dyn Fn(&str) -> bool| {
        let values = pinned_values(&root["properties"][field]);
        values.is_empty() || values.into_iter().any(is_same)
    };
    let has_group = |pinned: &str| group_of(pinned).eq_ignore_ascii_case(group_of(api_version));
    if !allows("kind", &|pinned| pinned.eq_ignore_ascii_case(kind))
        || !allows("apiVersion", &has_group)
    {
        Fit::OtherKind
    } else if allows("apiVersion", &|pinned| pinned == api_version) {
        Fit::Meant
    } else {
        Fit::OtherVersion
    }
}

fn pinned_values(field: &Value) -> Vec<&str> {
    let options = field["enum"].as_array().into_iter().flatten();
    options
        .chain(field.get("const"))
        .filter_map(Value::as_str)
        .collect()
}
