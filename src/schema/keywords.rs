//! Where a JSON Schema holds further schemas.

use serde_json::{Map, Value};

const BY_NAME: [&str; 6] = [
    "properties",
    "patternProperties",
    "definitions",
    "$defs",
    "dependentSchemas",
    "dependencies",
];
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

/// Visits a schema and then those inside it, so a property that is named like a keyword is safe.
pub fn visit(schema: &mut Value, visitor: &mut impl FnMut(&mut Keywords)) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(|it| visit(it, visitor)),
        Value::Object(keywords) => {
            visitor(keywords);
            for (keyword, value) in keywords {
                match value {
                    Value::Object(named) if BY_NAME.contains(&keyword.as_str()) => {
                        named.values_mut().for_each(|it| visit(it, visitor))
                    }
                    _ if DIRECT.contains(&keyword.as_str()) => visit(value, visitor),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}
