//! Offers the keys and the values that a JSON Schema lists for a field.

use std::collections::BTreeSet;

use serde_json::Value;

use super::offer::{Offer, Role};
use crate::lsp::schema_field::Field;

impl<'a> Field<'a> {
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
            let field = Field::new(self.document, &[schema]);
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
        let offer = |value: &Value| match value {
            Value::String(text) if !text.is_empty() => Some(Offer::value(text)),
            Value::Bool(_) | Value::Number(_) => {
                Some(Offer::new(Role::Literal, value.to_string(), ""))
            }
            _ => None,
        };
        self.listed()
            .chain(booleans.iter().filter(|_| self.type_name() == "boolean"))
            .filter_map(offer)
            .collect()
    }
}
