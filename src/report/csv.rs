//! Writes rows as CSV, in which no text becomes a formula.

use std::io::{self, Write};

use super::visible;

pub fn write<Row: IntoIterator<Item = String>>(
    headings: &[&str],
    rows: impl IntoIterator<Item = Row>,
    out: &mut dyn Write,
) -> io::Result<()> {
    // The rows go through memory, since the crate's errors would hide that of a closed pipe.
    let mut text = Vec::new();
    let mut writer = csv::Writer::from_writer(&mut text);
    writer.write_record(headings)?;
    for row in rows {
        writer.write_record(row.into_iter().map(|cell| as_text(&cell)))?;
    }
    drop(writer);
    out.write_all(&text)
}

/// Puts an apostrophe before each sign with which a spreadsheet would start a formula. Some split a
/// line at semicolons or tabs, so a cell may also start after one of those.
fn as_text(cell: &str) -> String {
    let mut text = String::new();
    let mut may_start_cell = true;
    for character in visible(cell).chars() {
        if may_start_cell && "=+-@＝＋－＠".contains(character) {
            text.push('\'');
        }
        let is_skipped = character.is_whitespace() || character == '"';
        may_start_cell = ";\t".contains(character) || (may_start_cell && is_skipped);
        text.push(character);
    }
    text
}
