//! Lists what may be typed at the cursor. The modules below supply the offers, and this file ranks
//! them and spells them as YAML or JSON.

mod keda;
mod offer;
mod repository;
mod schema;
mod values;

use gen_lsp_types as lsp;
use rustc_hash::FxHashSet;

use super::cursor::Cursor;
use super::{convert, fields};
use crate::query::Navigator;
use crate::yaml::{Style, resolve_plain};
use offer::{Offer, Role};
use schema::Field;

pub fn at(navigator: &Navigator, offset: usize) -> Vec<lsp::CompletionItem> {
    let source = navigator.source();
    let Some(cursor) = Cursor::typing(navigator.file, &source.text, offset) else {
        return Vec::new();
    };
    if source.text[cursor.range.clone()].contains("{{") {
        return Vec::new();
    }
    let mut seen = FxHashSet::default();
    let offers = offers(navigator, &cursor)
        .into_iter()
        .filter(|offer| seen.insert(offer.text.clone()));
    let range = convert::range(source, &cursor.range);
    let item = |(rank, offer): (usize, Offer)| {
        let (new_text, filter_text) = spelled(&offer, &cursor, &source.text);
        let edit = lsp::TextEdit { range, new_text };
        let path = || {
            [parent_keys(&cursor).as_slice(), &[&offer.text]]
                .concat()
                .join(".")
        };
        let described = offer
            .role
            .is_key()
            .then(|| fields::describe(cursor.object.kind, &path()))
            .flatten();
        lsp::CompletionItem {
            kind: Some(match offer.role {
                Role::Key { .. } => lsp::CompletionItemKind::Property,
                Role::Value | Role::Literal => lsp::CompletionItemKind::EnumMember,
                Role::Name => lsp::CompletionItemKind::Reference,
            }),
            documentation: described
                .map(|text| lsp::Documentation::MarkupContent(convert::markdown(text.into()))),
            sort_text: Some(format!("{rank:05}")),
            filter_text: Some(filter_text),
            text_edit: Some(edit.into()),
            detail: Some(offer.detail).filter(|detail| !detail.is_empty()),
            label: offer.text,
            ..Default::default()
        }
    };
    offers.enumerate().map(item).collect()
}

/// Collects the offers for the cursor's place. The best come first.
fn offers(navigator: &Navigator, cursor: &Cursor) -> Vec<Offer> {
    let keys = cursor.keys();
    if !cursor.is_on_key && matches!(keys[..], ["apiVersion" | "kind"]) {
        return values::api_versions_or_kinds(cursor);
    }
    let Some(document) = navigator.schema(&cursor.object) else {
        return values::first_keys(cursor);
    };
    let field = Field::at(&document, &parent_keys(cursor));
    // After a dash, a word may be a value or the first key.
    let is_after_dash = !cursor.is_on_key
        && cursor.ancestor(1).is_list()
        && cursor.ancestor(1).style == Style::Plain;
    let mut offers = Vec::new();
    if cursor.is_on_key || is_after_dash {
        let path = parent_keys(cursor);
        offers.extend(keda::keys(cursor, &path));
        offers.extend(field.iter().flat_map(Field::keys));
        offers.extend(values::keys(cursor.object.kind, &path));
        let others = cursor
            .ancestor(1)
            .children()
            .iter()
            .filter(|sibling| sibling.key_span != cursor.node().key_span);
        let present: FxHashSet<&str> = others.map(|sibling| sibling.key.as_str()).collect();
        offers.retain(|offer| {
            !(present.contains(offer.text.as_str()) || (path.is_empty() && offer.text == "status"))
        });
    }
    if !cursor.is_on_key {
        offers.extend(repository::names(navigator, cursor));
        offers.extend(keda::values(navigator, cursor));
        offers.extend(field.iter().flat_map(Field::values));
        offers.extend(values::of_field(cursor.object.kind, &keys));
    }
    // A single word cannot follow the key of a list, so the offer must bring the dash or the
    // brackets with it.
    let is_in_item = cursor
        .ancestor(usize::from(cursor.is_on_key))
        .key
        .is_empty();
    if field.is_some_and(|field| field.is_list) && !is_in_item {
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

/// Gives the text to insert, and the text that the editor matches against what is typed.
fn spelled(offer: &Offer, cursor: &Cursor, text: &str) -> (String, String) {
    let before = &text[..cursor.range.start];
    let after = &text[cursor.range.end..];
    let typed_quote = text[cursor.range.clone()]
        .chars()
        .next()
        .filter(|character| matches!(character, '"' | '\''));
    let is_plain = offer.text.starts_with(char::is_alphanumeric)
        && resolve_plain(&offer.text).is_none()
        && !offer
            .text
            .contains([' ', ':', ',', '#', '[', ']', '{', '}', '\n', '\r']);
    let word = match typed_quote {
        _ if offer.role == Role::Literal => offer.text.clone(),
        Some('\'') => format!("'{}'", offer.text.replace('\'', "''")),
        None if is_plain && !cursor.is_json => offer.text.clone(),
        _ => serde_json::Value::from(offer.text.as_str()).to_string(),
    };
    let space = if before.ends_with([':', '-']) {
        " "
    } else {
        ""
    };
    let inserted = match offer.role {
        Role::Key { .. } if after.trim_start_matches(' ').starts_with(':') => word,
        Role::Key { opens_block } => {
            let is_block = !cursor.is_json && cursor.ancestor(1).style != Style::Delimited;
            let dash = if offer.starts_list && is_block {
                "- "
            } else {
                ""
            };
            format!(
                "{dash}{word}:{}",
                if opens_block && is_block { "" } else { " " }
            )
        }
        _ if offer.starts_list => format!("[{word}]"),
        _ => word,
    };
    let filter = typed_quote.map_or_else(
        || offer.text.clone(),
        |quote| format!("{quote}{}{quote}", offer.text),
    );
    (format!("{space}{inserted}"), filter)
}
