//! Lists what may be typed at the cursor. The modules below supply the offers, and this file ranks
//! them and spells them as YAML or JSON.

mod chart_values;
mod json_patch;
mod keda;
mod manifest;
mod offer;
mod patch_target;
mod repository;
mod schema;
mod values;

use std::ops::Range;

use gen_lsp_types as lsp;
use rustc_hash::FxHashSet;

use super::chart::{Usage, ValueAtCursor};
use super::convert;
use super::cursor::Cursor;
use super::patch::PatchPart;
use crate::query::Navigator;
use crate::source::SourceFile;
use crate::yaml::{Style, resolve_plain};
use offer::{Offer, Role};

/// Takes the text as it is typed. The navigator may have a stand-in for it.
pub fn at(navigator: &Navigator, source: &SourceFile, offset: usize) -> Vec<lsp::CompletionItem> {
    let in_path = |value: &ValueAtCursor| {
        let as_it_is = |offer: &Offer| (offer.text.clone(), offer.text.clone());
        items(chart_values::in_path(value), source, &value.range, as_it_is)
    };
    if let Some(value) = ValueAtCursor::in_template(navigator, &source.text, offset) {
        return in_path(&value);
    }
    let Some(cursor) = Cursor::typing(Some(navigator), &source.text, offset) else {
        return Vec::new();
    };
    if source.text[cursor.range.clone()].contains("{{") {
        return Vec::new();
    }
    let offers = match cursor.patch.as_ref().map(|patch| &patch.part) {
        Some(PatchPart::Operation) => json_patch::operations(&cursor),
        Some(PatchPart::Pointer(parent)) => json_patch::pointers(navigator, &cursor, parent),
        Some(PatchPart::Field) | None => match ValueAtCursor::under(navigator, &cursor, offset) {
            Some(value) if value.usage != Usage::Setting => return in_path(&value),
            Some(value) => chart_values::in_values(navigator, &cursor, &value),
            None => match cursor.patch_target() {
                Some(target) => patch_target::offers(navigator, &cursor, target),
                None => manifest::offers(navigator, &cursor),
            },
        },
    };
    items(offers, source, &cursor.range, |offer| {
        spelled(offer, &cursor, &source.text)
    })
}

/// Turns the offers, of which the best come first, into items that replace the word at `range`.
fn items(
    offers: Vec<Offer>,
    source: &SourceFile,
    range: &Range<usize>,
    spell: impl Fn(&Offer) -> (String, String),
) -> Vec<lsp::CompletionItem> {
    let mut seen = FxHashSet::default();
    let offers = offers
        .into_iter()
        .filter(|offer| seen.insert(offer.text.clone()));
    let range = convert::range(source, range);
    let item = |(rank, offer): (usize, Offer)| {
        let (new_text, filter_text) = spell(&offer);
        let edit = lsp::TextEdit { range, new_text };
        lsp::CompletionItem {
            kind: Some(match offer.role {
                Role::Key { .. } => lsp::CompletionItemKind::Property,
                Role::Value | Role::Literal => lsp::CompletionItemKind::EnumMember,
                Role::Name => lsp::CompletionItemKind::Reference,
            }),
            documentation: Some(offer.documentation)
                .filter(|text| !text.is_empty())
                .map(|text| lsp::Documentation::MarkupContent(convert::markdown(text))),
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

/// Gives the text to insert, and the text that the editor matches against what is typed.
fn spelled(offer: &Offer, cursor: &Cursor, text: &str) -> (String, String) {
    let before = &text[..cursor.range.start];
    let after = &text[cursor.range.end..];
    let typed_quote = text[cursor.range.clone()]
        .chars()
        .next()
        .filter(|character| matches!(character, '"' | '\''));
    let is_plain = (offer.text.starts_with(char::is_alphanumeric) || offer.text.starts_with('/'))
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
