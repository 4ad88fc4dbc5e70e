//! Writes a table in Markdown, within the room that a pull request comment has for it.

use std::io::{self, Write};

use super::markdown::code;
use crate::suggest::counted;

/// The most bytes of rows. A comment takes 65,536 characters, and the findings need room too.
const MOST_BYTES: usize = 20_000;

/// Puts the text in a code span that does not end its cell. GitHub takes the backslash off an
/// escaped bar, also within code.
pub fn cell(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    code(text).replace('|', "\\|")
}

/// Writes the rows, whose cells are Markdown already.
pub fn write(
    headings: &[&str],
    rows: impl ExactSizeIterator<Item = Vec<String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(
        out,
        "| {} |\n{}|",
        headings.join(" | "),
        "|---".repeat(headings.len())
    )?;
    let mut left_out = rows.len();
    let mut room = MOST_BYTES;
    for row in rows {
        let line = format!("| {} |", row.join(" | "));
        if let Some(left) = room.checked_sub(line.len()) {
            room = left;
            left_out -= 1;
            writeln!(out, "{line}")?;
        }
    }
    if left_out > 0 {
        let rows = counted(left_out, "more row");
        writeln!(
            out,
            "\nThe size limit of a comment leaves out {rows}. `--output csv` lists them all."
        )?;
    }
    Ok(())
}
