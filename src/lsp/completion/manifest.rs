//! Collects the offers for a field of a manifest.

use super::offer::Offer;
use super::{keda, repository, values};
use crate::lsp::cursor::Cursor;
use crate::lsp::fields;
use crate::lsp::schema_field::Field;
use crate::query::Navigator;

/// Collects the offers for the cursor's place. The best come first.
pub fn offers(navigator: &Navigator, cursor: &Cursor) -> Vec<Offer> {
    let keys = cursor.keys();
    if !cursor.is_on_key && matches!(keys[..], ["apiVersion" | "kind"]) {
        return values::api_versions_or_kinds(cursor);
    }
    // A modeline stands above the first key, and an outline starts with its comments.
    let mut object = cursor.object.clone();
    if let Some(first) = cursor.nodes[0].children().first()
        && !object.is_from_chart
    {
        object.node.span.start = first.key_span.start;
    }
    let Some(document) = navigator.schema(&object) else {
        return values::first_keys(cursor);
    };
    let path = parent_keys(cursor);
    let field = Field::at(&document, &path);
    let mut offers = Vec::new();
    if cursor.may_be_on_key() {
        offers.extend(keda::keys(cursor, &path));
        offers.extend(field.iter().flat_map(Field::keys));
        offers.extend(values::keys(cursor.object.kind, &path));
        offers.retain(|offer| {
            !(cursor.has_sibling(&offer.text) || (path.is_empty() && offer.text == "status"))
        });
        for offer in &mut offers {
            let own_path = [path.as_slice(), &[offer.text.as_str()]].concat().join(".");
            let described = fields::describe(cursor.object.kind, &own_path);
            offer.documentation = described.unwrap_or_default().into();
        }
    }
    if !cursor.is_on_key {
        offers.extend(repository::names(navigator, cursor));
        offers.extend(keda::values(navigator, cursor));
        offers.extend(field.iter().flat_map(Field::values));
        offers.extend(values::of_field(cursor.object.kind, &keys));
    }
    // A single word cannot follow the key of a list, so the offer must bring the dash or the
    // brackets with it.
    if field.is_some_and(|field| field.is_list) && !cursor.is_in_item() {
        for offer in &mut offers {
            offer.starts_list = true;
        }
    }
    offers
}

/// Gives the path of keys to the field that holds what is being typed.
fn parent_keys(cursor: &Cursor) -> Vec<&str> {
    let mut keys = cursor.keys();
    if cursor.is_on_key && !cursor.node().key.is_empty() {
        keys.pop();
    }
    keys
}
