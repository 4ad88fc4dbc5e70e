//! Offers the operations of a JSON patch, and the pointers to the fields of its target.

use super::manifest;
use super::offer::{Offer, Role};
use crate::lsp::cursor::Cursor;
use crate::query::Navigator;

pub fn operations(cursor: &Cursor) -> Vec<Offer> {
    match cursor.keys()[..] {
        [] | [_] if cursor.may_be_on_key() => ["op", "path", "value", "from"]
            .into_iter()
            .filter(|key| !cursor.has_sibling(key))
            .map(Offer::scalar_key)
            .collect(),
        ["op"] => ["add", "replace", "remove", "copy", "move", "test"]
            .map(Offer::value)
            .into(),
        _ => Vec::new(),
    }
}

/// Offers the pointer to each field below `parent`. In a list, that is a field of the first item.
pub fn pointers(navigator: &Navigator, cursor: &Cursor, parent: &str) -> Vec<Offer> {
    let mut offers = manifest::offers(navigator, cursor);
    for offer in &mut offers {
        let index = if offer.starts_list { "/0" } else { "" };
        offer.text = format!("{parent}{index}/{}", offer.text);
        offer.role = Role::Value;
        offer.starts_list = false;
    }
    offers
}
