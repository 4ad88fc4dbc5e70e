//! The few lines that one finding shows, made safe to print.

use std::ops::Range;

use codespan_reporting::files::{Error, Files};

use super::visible;
use crate::finding::Location;

/// A longer line, such as minified JSON, is shown only around its label.
const LONGEST_LINE: usize = 240;
const CONTEXT_BYTES: usize = 60;

#[derive(Default)]
pub struct Excerpts(Vec<Excerpt>);

/// One line.
struct Excerpt {
    name: String,
    line: usize,
    column: usize,
    text: String,
    is_cropped: bool,
}

impl Excerpts {
    /// The excerpt's id, and the location's range in it. Of several lines only the first is shown.
    pub fn add(&mut self, location: &Location) -> (usize, Range<usize>) {
        let text = location.source.text.as_str();
        let line = location.source.line_range(location.line - 1);
        let start = location.range.start.min(line.end);
        let is_cropped = line.len() > LONGEST_LINE;
        let window = match is_cropped {
            true => {
                let from = text.floor_char_boundary(start.saturating_sub(CONTEXT_BYTES)).max(line.start);
                from..text.floor_char_boundary(start + 2 * CONTEXT_BYTES).min(line.end)
            }
            false => line,
        };
        let name = visible(&location.file) + if location.rendered { " (as rendered)" } else { "" };
        let offset = |at: usize| visible(&text[window.start..at.min(window.end)]).len();
        let range = offset(start)..offset(location.range.end);
        let known =
            self.0.iter().position(|it| !it.is_cropped && it.name == name && it.line == location.line);
        let id = known.unwrap_or_else(|| {
            let (line, column) = (location.line, location.column);
            self.0.push(Excerpt { name, line, column, text: visible(&text[window.clone()]), is_cropped });
            self.0.len() - 1
        });
        (id, range)
    }
}

impl<'a> Files<'a> for Excerpts {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.0[id].name)
    }

    fn source(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.0[id].text)
    }

    fn line_index(&self, _: usize, _: usize) -> Result<usize, Error> {
        Ok(0)
    }

    fn line_number(&self, id: usize, _: usize) -> Result<usize, Error> {
        Ok(self.0[id].line)
    }

    fn column_number(&self, id: usize, _: usize, _: usize) -> Result<usize, Error> {
        Ok(self.0[id].column)
    }

    fn line_range(&self, id: usize, _: usize) -> Result<Range<usize>, Error> {
        Ok(0..self.0[id].text.len())
    }
}
