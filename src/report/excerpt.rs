//! Cuts out the few source lines that one finding shows, and makes them safe to print.

use std::collections::BTreeMap;
use std::ops::Range;

use codespan_reporting::files::{Error, Files};

use super::visible;
use crate::finding::Location;

/// The longest line that is shown whole. A longer one, such as minified JSON, is shown only around
/// its label.
const LONGEST_LINE: usize = 240;
const CONTEXT_BYTES: usize = 60;

#[derive(Default)]
pub struct Excerpts(Vec<Excerpt>);

/// Some lines of one file, or a piece of one long line.
#[derive(Default)]
struct Excerpt {
    name: String,
    text: String,
    /// The range of each line in `text`, by the line's index in the file.
    lines: BTreeMap<usize, Range<usize>>,
    /// The column that the heading names. It is that of the primary label, or else of the first
    /// label added.
    column: usize,
    is_cropped: bool,
}

impl Excerpts {
    /// Adds the line of a location, and gives the id of its excerpt with the location's range in
    /// that excerpt. If the location has several lines, only the first is shown.
    pub fn add(&mut self, location: &Location) -> (usize, Range<usize>) {
        let source = location.shown();
        let index = location.line - 1;
        let text = source.text.as_str();
        let line = source.line_range(index);
        let start = location.range.start.min(line.end);
        let is_cropped = line.len() > LONGEST_LINE;
        let window = if is_cropped {
            let from = text
                .floor_char_boundary(start.saturating_sub(CONTEXT_BYTES))
                .max(line.start);
            from..text
                .floor_char_boundary(start + 2 * CONTEXT_BYTES)
                .min(line.end)
        } else {
            line
        };
        let name = visible(&location.file)
            + if location.rendered {
                " (as rendered)"
            } else {
                ""
            };
        // Helm's output can hold one template several times, so excerpts of rendered text are never
        // joined.
        let known = self.0.iter().position(|excerpt| {
            excerpt.name == name && !(excerpt.is_cropped || is_cropped || location.rendered)
        });
        let id = known.unwrap_or_else(|| {
            self.0.push(Excerpt {
                name,
                is_cropped,
                column: location.column,
                ..Excerpt::default()
            });
            self.0.len() - 1
        });
        let excerpt = &mut self.0[id];
        let base = excerpt.add_line(index, &text[window.clone()]);
        // A single line between two labels is shown as well.
        let next = &text[source.line_range(index + 1)];
        excerpt.add_line(index + 1, &next[..next.floor_char_boundary(LONGEST_LINE)]);
        let offset =
            |position: usize| base + visible(&text[window.start..position.min(window.end)]).len();
        (id, offset(start)..offset(location.range.end))
    }
}

impl Excerpt {
    /// Adds the line unless it is there already, and gives the offset at which it starts in `text`.
    fn add_line(&mut self, index: usize, line: &str) -> usize {
        let range = self.lines.entry(index).or_insert_with(|| {
            let start = self.text.len();
            self.text += &(visible(line) + "\n");
            start..self.text.len()
        });
        range.start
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

    fn line_index(&self, id: usize, offset: usize) -> Result<usize, Error> {
        self.0[id]
            .lines
            .iter()
            .find(|(_, range)| range.contains(&offset))
            .map(|(&index, _)| index)
            .ok_or(Error::FileMissing)
    }

    fn line_range(&self, id: usize, index: usize) -> Result<Range<usize>, Error> {
        Ok(self.0[id].lines.get(&index).cloned().unwrap_or_default())
    }

    fn column_number(&self, id: usize, _: usize, _: usize) -> Result<usize, Error> {
        Ok(self.0[id].column)
    }
}
