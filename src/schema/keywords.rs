//! Visits the schemas that are nested in a JSON Schema.

use serde_json::{Map, Value};

/// The keywords whose value is a map from names to schemas.
const BY_NAME: [&str; 6] = [
    "properties",
    "patternProperties",
    "definitions",
    "$defs",
    "dependentSchemas",
    "dependencies",
];
/// The keywords whose value is a schema, or a list of schemas.
const DIRECT: [&str; 15] = [
    "items",
    "prefixItems",
    "additionalItems",
    "additionalProperties",
    "unevaluatedItems",
    "unevaluatedProperties",
    "propertyNames",
    "contains",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];

pub type Keywords = Map<String, Value>;

/// Visits a schema and then the schemas inside it. A property that is named like a keyword is not
/// mistaken for one.
pub fn visit(schema: &mut Value, visitor: &mut impl FnMut(&mut Keywords)) {
    match schema {
        Value::Array(schemas) => {
            for inner in schemas {
                visit(inner, visitor);
            }
        }
        Value::Object(keywords) => {
            visitor(keywords);
            for (keyword, value) in keywords {
                match value {
                    Value::Object(named) if BY_NAME.contains(&keyword.as_str()) => {
                        for inner in named.values_mut() {
                            visit(inner, visitor);
                        }
                    }
                    _ if DIRECT.contains(&keyword.as_str()) => visit(value, visitor),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}
