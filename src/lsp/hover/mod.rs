//! Writes the hover text: what the field or the value under the cursor does, what it renders to,
//! and what scales the workload that it names.

mod chart_value;
mod list;
mod rendering;
mod scaling;

use gen_lsp_types as lsp;

use super::chart::ValueAtCursor;
use super::cursor::Cursor;
use super::{convert, fields};
use crate::query::Navigator;
use crate::report::code;
use crate::source::SourceFile;

/// Gives the hover at `offset`. Without a navigator, as under a bad config, only the field is
/// described.
pub fn at(navigator: Option<&Navigator>, source: &SourceFile, offset: usize) -> Option<lsp::Hover> {
    let cursor = Cursor::on_word(navigator, &source.text, offset);
    let value = navigator.and_then(|navigator| {
        ValueAtCursor::in_template(navigator, &source.text, offset)
            .or_else(|| ValueAtCursor::under(navigator, cursor.as_ref()?, offset))
    });
    let mut parts = Vec::new();
    let range = if let Some((navigator, value)) = navigator.zip(value) {
        parts.extend(chart_value::describe(navigator, &value));
        // The field shows what becomes of every item of a loop, and the value only of the first.
        let field = cursor.as_ref().filter(|_| value.is_in_loop);
        let of_field = field.and_then(|field| rendering::of_template(navigator, field));
        parts.extend(of_field.or_else(|| rendering::of_value(navigator, &value)));
        value.range
    } else {
        let cursor = cursor.as_ref()?;
        if let Some((text, key)) = fields::describe_at(cursor).zip(cursor.keys().pop()) {
            parts.push(format!("**{}**\n\n{text}", code(key)));
        }
        parts.extend(navigator.and_then(|navigator| rendering::of_template(navigator, cursor)));
        cursor.range.clone()
    };
    if let Some((navigator, cursor)) = navigator.zip(cursor.as_ref()) {
        parts.extend(scaling::describe(navigator, cursor));
    }
    (!parts.is_empty()).then(|| lsp::Hover {
        contents: lsp::Contents::MarkupContent(convert::markdown(parts.join("\n\n---\n\n"))),
        range: Some(convert::range(source, &range)),
    })
}
