//! Holds the text of one file, and turns byte offsets in it into lines and columns.

use std::io::{self, Read};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use encoding_rs::UTF_8;

pub const MAX_FILE_BYTES: u64 = 256 << 20;
const BLOCK_BYTES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A file of a repository, which may hold placeholders.
    Repository,
    /// Text on its way to a cluster.
    Stream,
    /// Helm's output for the template at this path.
    Template,
}

#[derive(Debug)]
pub enum ReadError {
    TooLarge,
    Io(io::Error),
}

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    pub origin: Origin,
    lines: OnceLock<Box<LineIndex>>,
}

#[derive(Debug)]
struct LineIndex {
    starts: Vec<u32>,
    /// The number of characters before each block of [`BLOCK_BYTES`]. Counting from the start of a
    /// line instead would take quadratic time on JSON that is one long line.
    characters: Vec<u32>,
    /// The offsets of the characters that take two UTF-16 units. Only an editor needs them.
    surrogate_pairs: OnceLock<Vec<usize>>,
}

impl std::fmt::Display for ReadError {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            ReadError::TooLarge => out.write_str("the input is larger than 256 MiB"),
            ReadError::Io(error) => error.fmt(out),
        }
    }
}

/// Reads to the end, but stops one byte past the size limit, so that an endless stream ends too.
pub fn read_bytes(reader: impl Read, expected: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected + 1);
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        ReadError::Io(error)
    }
}

impl SourceFile {
    pub fn new(path: PathBuf, text: String, origin: Origin) -> Self {
        Self {
            path,
            text,
            origin,
            lines: OnceLock::new(),
        }
    }

    /// Decodes a file as kubectl does: it follows a byte order mark, and replaces bytes that are
    /// not text.
    pub fn decode(bytes: &[u8]) -> Result<String, ReadError> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        Ok(UTF_8.decode(bytes).0.into_owned())
    }

    fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
            let totals = bytes.chunks(BLOCK_BYTES).scan(0, |total, block| {
                *total += count_characters(block) as u32;
                Some(*total)
            });
            Box::new(LineIndex {
                starts: std::iter::once(0)
                    .chain(breaks.map(|at| at as u32 + 1))
                    .collect(),
                characters: std::iter::once(0).chain(totals).collect(),
                surrogate_pairs: OnceLock::new(),
            })
        })
    }

    fn line_starts(&self) -> &[u32] {
        &self.lines().starts
    }

    fn characters_before(&self, offset: usize) -> usize {
        let block = offset / BLOCK_BYTES;
        let totals = &self.lines().characters;
        if totals.last() == Some(&(self.text.len() as u32)) {
            return offset;
        }
        totals[block] as usize
            + count_characters(&self.text.as_bytes()[block * BLOCK_BYTES..offset])
    }

    /// Gives the line that holds `offset`, counted from 0.
    pub fn line_index(&self, offset: usize) -> usize {
        self.line_starts()
            .partition_point(|&start| start as usize <= offset)
            - 1
    }

    /// Gives the range of a line's text, without its line end. The range is empty past the end of
    /// the file.
    pub fn line_range(&self, index: usize) -> Range<usize> {
        let start_of = |index| {
            self.line_starts()
                .get(index)
                .map_or(self.text.len(), |&at: &u32| at as usize)
        };
        let start = start_of(index);
        let line = &self.text[start..start_of(index + 1)];
        start..start + line.trim_end_matches(['\r', '\n']).len()
    }

    /// Gives the line and the column, both counted from 1. The column counts characters.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let line = self.line_index(offset);
        let start = self.line_starts()[line] as usize;
        (
            line + 1,
            self.characters_before(offset) - self.characters_before(start) + 1,
        )
    }

    /// Gives the line and the column, both counted from 0. The column counts UTF-16 units.
    pub fn utf16_position(&self, offset: usize) -> (usize, usize) {
        let pairs = self.lines().surrogate_pairs.get_or_init(|| {
            self.text
                .bytes()
                .enumerate()
                .filter(|&(_, byte)| byte >= 0xF0)
                .map(|(at, _)| at)
                .collect()
        });
        let (line, column) = self.position(offset);
        let pairs_before = |end: usize| pairs.partition_point(|&at| at < end);
        let before_line = pairs_before(self.line_starts()[line - 1] as usize);
        let before_offset = pairs_before(offset);
        (line - 1, column - 1 + before_offset - before_line)
    }
}

/// Counts the bytes that start a character. That also works for a block that starts inside a
/// character.
fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_characters_under_every_line_end() {
        let file = SourceFile::new("a".into(), "a\r\né: x\rb\nc".into(), Origin::Repository);
        let position = |needle| file.position(file.text.find(needle).unwrap());
        assert_eq!(
            [position('x'), position('b'), position('c')],
            [(2, 4), (3, 1), (4, 1)]
        );
        assert_eq!(&file.text[file.line_range(1)], "é: x");
        let long = SourceFile::new(
            "a".into(),
            format!("a\n{}x", "é€".repeat(300)),
            Origin::Repository,
        );
        assert_eq!(long.position(long.text.len() - 1), (2, 601));
    }

    #[test]
    fn utf16_columns_are_exact_all_along_a_long_line() {
        let first = "𝄞𝄞\n";
        let line = "aé€𝄞b".repeat(100);
        let file = SourceFile::new("a".into(), format!("{first}{line}"), Origin::Repository);
        for at in (0..=line.len()).filter(|&at| line.is_char_boundary(at)) {
            assert_eq!(
                file.utf16_position(first.len() + at),
                (1, line[..at].encode_utf16().count())
            );
        }
    }
}
