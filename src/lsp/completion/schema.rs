//! Offers the keys and the values that a JSON Schema lists for a field.

use std::collections::BTreeSet;

use serde_json::Value;

use super::offer::{Offer, Role};

/// The most parts of a schema whose references are followed. A schema may refer to itself, or fan
/// out without end.
const MOST_PARTS: usize = 64;

/// The schema of a field, or the schema of its items if the field is a list.
pub struct Field<'a> {
    document: &'a Value,
    /// The schema itself, and all that it refers to or combines.
    parts: Vec<&'a Value>,
    pub is_list: bool,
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

    fn new(document: &'a Value, schema: &'a Value) -> Field<'a> {
        let own = Field {
            document,
            parts: parts(document, schema),
            is_list: false,
        };
        match own.keyword("items") {
            Some(items) => Field {
                document,
                parts: parts(document, items),
                is_list: true,
            },
            None => own,
        }
    }

    fn keyword(&self, name: &str) -> Option<&'a Value> {
        self.parts.iter().find_map(|part| part.get(name))
    }

    fn type_name(&self) -> &'a str {
        let types = self.keyword("type");
        types
            .and_then(|types| types.as_str().or(types[0].as_str()))
            .unwrap_or_default()
    }

    /// Offers the field's properties. The required ones come first.
    pub fn keys(&self) -> Vec<Offer> {
        let required = self
            .keyword("required")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        let required: BTreeSet<&str> = required.filter_map(Value::as_str).collect();
        let properties = self
            .parts
            .iter()
            .filter_map(|part| part["properties"].as_object())
            .flatten();
        let offer = |(name, schema): (&String, &'a Value)| {
            let field = Field::new(self.document, schema);
            let type_name = if field.is_list {
                "list"
            } else {
                field.type_name()
            };
            let need = required.contains(name.as_str()).then_some("required");
            let detail: Vec<&str> = need
                .into_iter()
                .chain([type_name])
                .filter(|word| !word.is_empty())
                .collect();
            Offer::new(
                Role::Key {
                    opens_block: matches!(type_name, "list" | "object"),
                },
                name,
                detail.join(", "),
            )
        };
        let mut offers: Vec<Offer> = properties.map(offer).collect();
        offers.sort_by_key(|offer| !required.contains(offer.text.as_str()));
        offers
    }

    pub fn values(&self) -> Vec<Offer> {
        let booleans = [Value::Bool(true), Value::Bool(false)];
        let listed = self
            .parts
            .iter()
            .filter_map(|part| part["enum"].as_array())
            .flatten();
        let offer = |value: &Value| match value {
            Value::String(text) if !text.is_empty() => Some(Offer::value(text)),
            Value::Bool(_) | Value::Number(_) => {
                Some(Offer::new(Role::Literal, value.to_string(), ""))
            }
            _ => None,
        };
        listed
            .chain(booleans.iter().filter(|_| self.type_name() == "boolean"))
            .filter_map(offer)
            .collect()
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
