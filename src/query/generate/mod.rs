//! Makes a VPA for each workload that has none.
//!
//! `proposals.rs` decides which workloads get one, and `placement.rs` where it goes in the
//! repository. `files.rs` renders the repository again, and keeps only what then reaches its
//! workload.

mod chart_switches;
mod files;
mod listing;
mod manifest;
mod placement;
mod proposals;

pub use files::{GeneratedFiles, generate_files};
pub use manifest::Mode;
pub use proposals::{Skipped, generate_manifests};
