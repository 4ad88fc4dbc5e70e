//! Offers the keys of a patch's `target`, and the kinds and names of the objects to select.

use super::offer::{Offer, Role};
use crate::lsp::cursor::Cursor;
use crate::query::Navigator;
use crate::yaml::Node;

const KEYS: [&str; 7] = [
    "kind",
    "name",
    "namespace",
    "group",
    "version",
    "labelSelector",
    "annotationSelector",
];

pub fn offers(navigator: &Navigator, cursor: &Cursor, target: &Node) -> Vec<Offer> {
    if cursor.is_on_key {
        let missing = KEYS.into_iter().filter(|key| !cursor.has_sibling(key));
        return missing.map(Offer::scalar_key).collect();
    }
    let key = cursor.node().key.as_str();
    let kind = target.str_at("kind").filter(|_| key != "kind");
    let mut offers = Vec::new();
    for found in navigator.objects() {
        let object = found.object;
        if kind.is_some_and(|kind| kind != object.kind_name()) {
            continue;
        }
        let text = match key {
            "kind" => object.kind_name(),
            "group" => object.group(),
            "version" => object.version(),
            // The kustomization's own prefix is added only after its patches.
            "name" => object.original_name(),
            _ => "",
        };
        if !text.is_empty() && text.chars().all(|letter| letter.is_ascii_graphic()) {
            offers.push(Offer::new(Role::Name, text, object.short_kind_name()));
        }
    }
    offers
}
