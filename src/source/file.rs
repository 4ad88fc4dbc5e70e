//! One file's text, and positions in it.

use std::io::{self, Read};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use encoding_rs::UTF_8;

pub const MAX_FILE_BYTES: u64 = 256 << 20;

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
    line_starts: OnceLock<Vec<u32>>,
    /// Spares counting characters, which is quadratic on JSON that is one long line.
    is_ascii: OnceLock<bool>,
}

impl std::fmt::Display for ReadError {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            ReadError::TooLarge => out.write_str("the input is larger than 256 MiB"),
            ReadError::Io(error) => error.fmt(out),
        }
    }
}

/// Stops one byte past the limit, so an endless stream ends too.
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
        Self { path, text, origin, line_starts: OnceLock::new(), is_ascii: OnceLock::new() }
    }

    /// Like kubectl, follows a byte order mark and replaces bytes that are not text.
    pub fn decode(bytes: &[u8]) -> Result<String, ReadError> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        Ok(UTF_8.decode(bytes).0.into_owned())
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
            std::iter::once(0).chain(breaks.map(|at| at as u32 + 1)).collect()
        })
    }

    /// The line that holds `offset`, counted from 0.
    pub fn line_index(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= offset) - 1
    }

    /// The line's text without its line end; empty past the end of the file.
    pub fn line_range(&self, index: usize) -> Range<usize> {
        let start_of = |index| self.line_starts().get(index).map_or(self.text.len(), |&at: &u32| at as usize);
        let start = start_of(index);
        start..start + self.text[start..start_of(index + 1)].trim_end_matches(['\r', '\n']).len()
    }

    /// Line and column from 1, the column in characters.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let line = self.line_index(offset);
        let before = &self.text[self.line_starts()[line] as usize..offset];
        let is_ascii = *self.is_ascii.get_or_init(|| self.text.is_ascii());
        (line + 1, if is_ascii { before.len() } else { before.chars().count() } + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_characters_under_every_line_end() {
        let file = SourceFile::new("a".into(), "a\r\né: x\rb\nc".into(), Origin::Repository);
        let position = |needle| file.position(file.text.find(needle).unwrap());
        assert_eq!([position('x'), position('b'), position('c')], [(2, 4), (3, 1), (4, 1)]);
        assert_eq!(&file.text[file.line_range(1)], "é: x");
    }
}
