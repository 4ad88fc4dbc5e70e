//! Writes a table of text with aligned columns.

use std::io::{self, Write};

use textwrap::core::display_width;
use textwrap::{Options, WordSeparator, WordSplitter};

use super::visible::visible_at_line_start;

/// The width that a table aims at where no terminal sets one.
const PIPE_WIDTH: usize = 120;
/// No column is narrowed below this width, however small the terminal is.
const NARROWEST_COLUMN: usize = 8;
/// No cell is cut below this width, which holds `cpu,memory` and `KEDA 10..100`.
const SHORTEST_CUT: usize = 12;
const COLUMN_GAP: usize = 2;

enum Row {
    Cells(Vec<String>),
    /// A line that stands above a group of rows, and belongs to no column.
    Heading(String),
}

pub struct Table {
    rows: Vec<Row>,
    /// The width of the terminal, or `None` for a pipe.
    terminal_width: Option<usize>,
    wraps: bool,
}

impl Table {
    pub fn new(headings: &[&str], terminal_width: Option<usize>) -> Table {
        let headings = headings.iter().map(|heading| heading.to_string()).collect();
        Table {
            rows: vec![Row::Cells(headings)],
            terminal_width,
            wraps: true,
        }
    }

    /// Makes a table whose rows stay on one line in a pipe, so that a search finds a whole row.
    pub fn unwrapped_in_pipe(headings: &[&str], terminal_width: Option<usize>) -> Table {
        Table {
            wraps: terminal_width.is_some(),
            ..Table::new(headings, terminal_width)
        }
    }

    /// Adds a row. An empty cell stays empty.
    pub fn push(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        let cells = cells
            .into_iter()
            .map(|cell| visible_at_line_start(cell.as_ref()));
        self.rows.push(Row::Cells(cells.collect()));
    }

    pub fn push_heading(&mut self, heading: &str) {
        self.rows.push(Row::Heading(visible_at_line_start(heading)));
    }

    /// Tells whether each row fits on one line.
    pub fn fits(&self) -> bool {
        self.has_room_for(&self.widest(display_width))
    }

    /// Cuts the longest cells until each row fits on one line. The first column stays whole, since
    /// it names the row.
    pub fn cut_to_fit(&mut self) {
        let widths = self.widest(display_width);
        let fits_with = |longest: &usize| {
            let mut cut = widths.clone();
            for width in &mut cut[1..] {
                *width = (*width).min(*longest);
            }
            self.has_room_for(&cut)
        };
        let longest = (SHORTEST_CUT..=PIPE_WIDTH).rfind(fits_with);
        let longest = longest.unwrap_or(SHORTEST_CUT);
        for row in &mut self.rows {
            let Row::Cells(cells) = row else { continue };
            for cell in &mut cells[1..] {
                if cell.chars().count() > longest {
                    *cell = cell.chars().take(longest - 1).chain(['…']).collect();
                }
            }
        }
    }

    fn has_room_for(&self, widths: &[usize]) -> bool {
        let total: usize = widths.iter().map(|width| width + COLUMN_GAP).sum();
        total.saturating_sub(COLUMN_GAP) <= self.terminal_width.unwrap_or(PIPE_WIDTH)
    }

    /// Gives the greatest measure of a cell in each column.
    fn widest(&self, measure: impl Fn(&str) -> usize) -> Vec<usize> {
        let mut widths = Vec::new();
        for row in &self.rows {
            let Row::Cells(cells) = row else { continue };
            widths.resize(cells.len().max(widths.len()), 0);
            for (width, cell) in widths.iter_mut().zip(cells) {
                *width = measure(cell).max(*width);
            }
        }
        widths
    }

    /// Narrows the widest columns until the table fits. Only a terminal may break a word, so that a
    /// search of piped output finds every name.
    fn fitted_widths(&self) -> Vec<usize> {
        if !self.wraps {
            return self.widest(display_width);
        }
        let room = self.terminal_width.unwrap_or(PIPE_WIDTH);
        let longest_word = |cell: &str| {
            let indent = cell.len() - cell.trim_start().len();
            indent + cell.split(' ').map(display_width).max().unwrap_or(0)
        };
        let mut widths = self.widest(|cell| display_width(cell).min(room));
        let mut floors = vec![self.widest(longest_word)];
        if self.terminal_width.is_some() {
            floors.push(vec![NARROWEST_COLUMN; widths.len()]);
        }
        for floor in floors {
            while !self.has_room_for(&widths)
                && let Some(column) = (0..widths.len())
                    .filter(|&column| widths[column] > floor[column])
                    .max_by_key(|&column| widths[column] - floor[column])
            {
                widths[column] -= 1;
            }
        }
        widths
    }

    /// Writes the table, and wraps the cells that do not fit.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let widths = self.fitted_widths();
        for row in &self.rows {
            match row {
                Row::Heading(heading) => writeln!(out, "{heading}")?,
                Row::Cells(cells) => write_cells(cells, &widths, out)?,
            }
        }
        Ok(())
    }
}

fn write_cells(cells: &[String], widths: &[usize], out: &mut dyn Write) -> io::Result<()> {
    let mut wrapped = Vec::new();
    for (cell, &width) in cells.iter().zip(widths) {
        let indent = &cell[..cell.len() - cell.trim_start().len()];
        let options = Options::new(width.max(1))
            .subsequent_indent(indent)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation);
        wrapped.push(textwrap::wrap(cell, options));
    }
    for index in 0..wrapped.iter().map(Vec::len).max().unwrap_or(0) {
        let mut line = String::new();
        for (lines, width) in wrapped.iter().zip(widths) {
            let text = visible_at_line_start(lines.get(index).map_or("", |text| text));
            line += &text;
            line += &" ".repeat(width.saturating_sub(display_width(&text)) + COLUMN_GAP);
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_cuts_only_what_does_not_fit_and_never_the_first_cell() {
        let name = "n".repeat(60);
        let mut table = Table::unwrapped_in_pipe(&["WORKLOAD", "BOUNDS", "METRICS"], None);
        table.push([&name, &"b".repeat(90), "cpu,memory"]);
        table.cut_to_fit();
        let mut out = Vec::new();
        table.write(&mut out).unwrap();
        let text = String::from_utf8(out).unwrap();
        let row = format!("{name}  {}…  cpu,memory", "b".repeat(45));
        assert_eq!(text.lines().nth(1), Some(row.as_str()));
    }

    #[test]
    fn a_narrow_terminal_wraps_cells_and_loses_nothing() {
        let unit = "clusters/production/apps/checkout/overlays/europe-west";
        let mut table = Table::new(&["UNIT", "WORKLOAD"], Some(40));
        table.push([unit, "Deployment web"]);
        let mut out = Vec::new();
        table.write(&mut out).unwrap();
        let text = String::from_utf8(out).unwrap();
        assert!(text.lines().all(|line| line.len() <= 40), "{text}");
        let first_cells = text
            .lines()
            .skip(1)
            .filter_map(|line| line.split(' ').next());
        assert_eq!(first_cells.collect::<String>(), unit);
    }
}
