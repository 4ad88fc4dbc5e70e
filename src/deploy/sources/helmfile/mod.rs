//! Declares the releases of helmfile, once for each environment.
//!
//! `entry_points` finds the helmfiles that a user would run, and `environments` reads each under
//! every environment's name. For one name, `state` puts a helmfile together from its parts and
//! bases, `nested` follows its `helmfiles`, and `release` works out each release.

mod chart;
mod dependence;
mod entry_points;
mod environment;
mod environments;
mod fields;
mod merge;
mod nested;
mod parts;
mod patches;
mod reader;
mod release;
mod release_spec;
mod state;
mod units;
mod values;

use std::path::Path;
use std::sync::Arc;

use super::declarations::Declarations;
use super::source::{Repository, Source};
use crate::source::FileId;

pub struct Helmfile;

impl Source for Helmfile {
    fn reads(&self, path: &Path, text: &str) -> bool {
        entry_points::is_helmfile(path, text)
    }

    fn declare_from_files(&self, repository: &Repository, declarations: &mut Declarations) {
        if !repository.takes_declared_releases() {
            return;
        }
        let mut entries: Vec<(FileId, Arc<environments::Deployment>)> = Vec::new();
        for id in entry_points::candidates(repository) {
            // A file that another helmfile reads gets its values from there, so it does not stand
            // alone.
            if entries.iter().any(|(_, other)| other.files.contains(&id)) {
                continue;
            }
            let read = || environments::read_all(repository.store, id);
            let deployment = repository.memory.get_or_read(id, read);
            entries.retain(|(earlier, _)| !deployment.files.contains(earlier));
            entries.push((id, deployment));
        }
        for (id, deployment) in entries {
            units::declare(repository, id, &deployment, declarations);
        }
    }
}
