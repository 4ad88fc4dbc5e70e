//! Finds the part of a JSON Schema that describes one field.

use serde_json::Value;

/// The most parts of a schema whose references are followed. A schema may refer to itself, or fan
/// out without end.
const MOST_PARTS: usize = 64;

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
            .try_fold(Field::new(document, document), |field, key| {
                let named = field
                    .parts
                    .iter()
                    .find_map(|part| part["properties"].get(key));
                Some(Field::new(
                    document,
                    named.or_else(|| field.keyword("additionalProperties"))?,
                ))
            })
    }

    pub fn new(document: &'a Value, schema: &'a Value) -> Field<'a> {
        let mut own = Field {
            document,
            parts: parts(document, schema),
            is_list: false,
            description: None,
        };
        own.description = own.keyword("description").and_then(Value::as_str);
        match own.keyword("items") {
            Some(items) => Field {
                document,
                parts: parts(document, items),
                is_list: true,
                description: own.description,
            },
            None => own,
        }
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

    /// Lists the values of the field's `enum`.
    pub fn listed(&self) -> impl Iterator<Item = &Value> {
        let lists = self.parts.iter().filter_map(|part| part["enum"].as_array());
        lists.flatten()
    }
}

fn parts<'a>(document: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let mut all = vec![schema];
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
        next += 1;
    }
    all
}
