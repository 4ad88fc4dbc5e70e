//! Finds the part of a JSON Schema that describes one field.

use regex::Regex;
use serde_json::Value;

/// The most parts of a schema whose references are followed. A schema may refer to itself, or fan
/// out without end.
const MOST_PARTS: usize = 256;

/// The schema of a field, or the schema of its items if the field is a list.
pub struct Field<'a> {
    pub document: &'a Value,
    /// The schema itself, and all that it refers to or combines.
    pub parts: Vec<&'a Value>,
    pub is_list: bool,
    /// The description of the field itself, even if it is a list.
    pub description: Option<&'a str>,
}

impl<'a> Field<'a> {
    pub fn at(document: &'a Value, keys: &[&str]) -> Option<Field<'a>> {
        keys.iter()
            .try_fold(Field::new(document, &[document]), |field, key| {
                field.property(key)
            })
    }

    /// Several of the parts may describe one key, as the alternatives of a `oneOf` do.
    fn property(&self, key: &str) -> Option<Field<'a>> {
        let parts = || self.parts.iter().copied();
        let mut schemas: Vec<&Value> = parts()
            .filter_map(|part| part["properties"].get(key))
            .collect();
        if schemas.is_empty() {
            let by_pattern = parts().filter_map(|part| part["patternProperties"].as_object());
            for (pattern, schema) in by_pattern.flatten() {
                if Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(key)) {
                    schemas.push(schema);
                }
            }
        }
        if schemas.is_empty() {
            schemas.extend(parts().filter_map(|part| part.get("additionalProperties")));
        }
        (!schemas.is_empty()).then(|| Field::new(self.document, &schemas))
    }

    pub fn new(document: &'a Value, schemas: &[&'a Value]) -> Field<'a> {
        let mut field = Field {
            document,
            parts: parts(document, schemas),
            is_list: false,
            description: None,
        };
        field.description = field.keyword("description").and_then(Value::as_str);
        let own = field.parts.iter().copied();
        let items: Vec<&Value> = own.filter_map(|part| part.get("items")).collect();
        // A field that takes a map as well as a list is usually written as the map.
        let takes_map = field.parts.iter().any(|part| part["type"] == "object");
        if !items.is_empty() && !takes_map {
            field.parts = parts(document, &items);
            field.is_list = true;
        }
        field
    }

    pub fn keyword(&self, name: &str) -> Option<&'a Value> {
        self.parts.iter().find_map(|part| part.get(name))
    }

    pub fn type_name(&self) -> &'a str {
        let types = self.keyword("type");
        types
            .and_then(|types| types.as_str().or(types[0].as_str()))
            .unwrap_or_default()
    }

    /// Lists the values of the field's `enum` and `const`.
    pub fn listed(&self) -> impl Iterator<Item = &Value> {
        let lists = self.parts.iter().filter_map(|part| part["enum"].as_array());
        let constants = self.parts.iter().filter_map(|part| part.get("const"));
        lists.flatten().chain(constants)
    }
}

fn parts<'a>(document: &'a Value, schemas: &[&'a Value]) -> Vec<&'a Value> {
    let mut all = schemas[..schemas.len().min(MOST_PARTS)].to_vec();
    let mut next = 0;
    while next < MOST_PARTS
        && let Some(&part) = all.get(next)
    {
        if let Some(reference) = part["$ref"].as_str()
            && let Some(pointer) = reference.strip_prefix('#')
            && let Some(target) = document.pointer(pointer)
        {
            all.push(target);
        }
        for keyword in ["allOf", "anyOf", "oneOf"] {
            if let Some(combined) = part[keyword].as_array() {
                all.extend(combined);
            }
        }
        all.extend(
            ["then", "else"]
                .iter()
                .filter_map(|branch| part.get(branch)),
        );
        next += 1;
    }
    all
}
