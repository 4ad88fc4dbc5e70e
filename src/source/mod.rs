//! Finds, reads and decodes files. No other module reads input from the disk.

mod archive;
mod boundary;
mod directory;
mod file;
mod file_system;
mod file_type;
mod git;
mod gitignore;
pub mod paths;
mod remote_chart;
mod revision;
mod span;
mod store;
mod unsaved;
mod walk;

pub use archive::{ArchiveError, MAX_UNPACKED_BYTES, MemoryFiles};
pub use boundary::leaves_repository;
pub use directory::Directory;
pub use file::{MAX_FILE_BYTES, Origin, ReadError, SourceFile, read_bytes};
pub use file_system::{Disk, EntryKind, FileSystem};
pub use file_type::{FileType, KUSTOMIZATION_NAMES, Language, is_input, is_kustomization};
pub use git::GitRepository;
pub use gitignore::{Untracked, ignore_rules, why_untracked};
pub use remote_chart::{ChartAddress, RemoteChart};
pub use revision::Revision;
pub use span::{FileId, Span};
pub use store::{FileStore, LoadError, StoredFile, Withheld};
pub use unsaved::WithUnsaved;
pub use walk::{Listing, ProgressCallback, Walk};
