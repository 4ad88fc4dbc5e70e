//! Brings remote charts, bases, files and schemas into the cache. This is the only module that
//! leads to a connection.
//!
//! It has no client of its own: `curl`, `git` and `helm` do the work. What they are asked for comes
//! from a repository's text, which a stranger may have written.

mod chart_archive;
mod checkout;
mod client;
mod download;
mod entries;
mod fetcher;
mod git;
mod helm_logins;
mod helm_repository;
mod memo;
mod policy;
mod program;
mod registry;

pub use fetcher::{Fetcher, Outcome};
pub use policy::HostPolicy;
