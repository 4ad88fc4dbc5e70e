//! Finding, reading and decoding files. No other module reads input from the disk.

mod archive;
mod directory;
mod file;
mod file_system;
mod git;
pub mod paths;
mod revision;
mod span;
mod store;
mod unsaved;
mod walk;

pub use archive::{ArchiveError, MAX_UNPACKED_BYTES, MemoryFiles};
pub use directory::Directory;
pub use file::{MAX_FILE_BYTES, Origin, ReadError, SourceFile, read_bytes};
pub use file_system::{Disk, EntryKind, FileSystem};
pub use revision::Revision;
pub use span::{FileId, Span};
pub use store::{FileStore, StoredFile};
pub use unsaved::WithUnsaved;
pub use walk::{
    KUSTOMIZATION_NAMES, Listing, OnRead, Walk, ignore_rules, is_input, is_kustomization, is_untracked,
};
