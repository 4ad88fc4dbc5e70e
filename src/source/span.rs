//! Defines `Span`, which names a place in a file.

use std::ops::Range;

/// Identifies a file in the store. Ids follow the order in which threads happened to load the
/// files, so nothing may be sorted by them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileId(pub u32);

/// A byte range of a file's decoded text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// This span stands for text that no file holds. It must never reach a finding.
    pub const NOWHERE: Span = Span {
        file: FileId(u32::MAX),
        start: 0,
        end: 0,
    };

    pub fn is_nowhere(self) -> bool {
        self.file == Span::NOWHERE.file
    }

    pub fn new(file: FileId, range: Range<usize>) -> Self {
        // MAX_FILE_BYTES keeps every offset within u32.
        Self {
            file,
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}
