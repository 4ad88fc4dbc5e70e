//! Lists what may be typed at the cursor. The modules below supply the offers, and this file ranks
//! them and spells them as YAML or JSON.

mod chart_values;
mod json_patch;
mod keda;
mod manifest;
mod offer;
mod repository;
mod schema;
mod values;

use std::ops::Range;

use gen_lsp_types as lsp;
use rustc_hash::FxHashSet;

use super::chart::ValueAtCursor;
use super::convert;
use super::cursor::Cursor;
use super::patch::PatchPart;
use crate::query::Navigator;
use crate::source::{FileId, SourceFile};
use crate::yaml::{self, Style, resolve_plain};
use offer::{Offer, Role};

/// Takes the text as it is typed. The navigator may have it as [`without_unfinished_key`] gives it.
pub fn at(navigator: &Navigator, source: &SourceFile, offset: usize) -> Vec<lsp::CompletionItem> {
    if let Some(value) = ValueAtCursor::in_template(navigator, &source.text, offset) {
        let as_it_is = |offer: &Offer| (offer.text.clone(), offer.text.clone());
        let offers = chart_values::in_expression(&value);
        return items(offers, source, &value.range, as_it_is);
    }
    let Some(cursor) = Cursor::typing(navigator.file, &source.text, offset) else {
        return Vec::new();
    };
    if source.text[cursor.range.clone()].contains("{{") {
        return Vec::new();
    }
    let offers = match cursor.patch.as_ref().map(|patch| &patch.part) {
        Some(PatchPart::Operation) => json_patch::operations(&cursor),
        Some(PatchPart::Pointer(parent)) => json_patch::pointers(navigator, &cursor, parent),
        Some(PatchPart::Field) | None => match ValueAtCursor::under(navigator, &cursor) {
            Some(value) => chart_values::in_values(navigator, &cursor, &value),
            None => manifest::offers(navigator, &cursor),
        },
    };
    items(offers, source, &cursor.range, |offer| {
        spelled(offer, &cursor, &source.text)
    })
}

/// Gives the text with spaces in place of a key that has no colon yet, if it then parses. Such a
/// key breaks the values or the declaration of a release, and its offers come from that release.
pub fn without_unfinished_key(text: &str, offset: usize) -> Option<String> {
    let cursor = Cursor::typing(FileId::default(), text, offset)?;
    let is_unfinished = cursor.is_on_key
        && !cursor.range.is_empty()
        && !text[cursor.range.end..].trim_start().starts_with(':');
    let is_pointer =
        matches!(&cursor.patch, Some(patch) if matches!(patch.part, PatchPart::Pointer(_)));
    // The keys of an autoscaler come from its schema, which needs no second loading.
    if !is_unfinished || is_pointer || cursor.object.kind.is_validated() {
        return None;
    }
    let mut mended = text.to_string();
    mended.replace_range(cursor.range.clone(), &" ".repeat(cursor.range.len()));
    let errors = yaml::parse(FileId::default(), &mended, true).errors;
    errors.is_empty().then_some(mended)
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
