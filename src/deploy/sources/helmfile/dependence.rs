//! Tells whether an edit to a file may change what a helmfile deploys.

use rustc_hash::FxHashSet;

use super::environments::Deployment;
use crate::deploy::sources::memory::Reading;
use crate::load::Store;
use crate::source::{FileId, paths};

impl Reading for Deployment {
    fn may_depend_on(&self, store: &Store, file: FileId) -> bool {
        let of_releases = self.releases.iter().flat_map(|release| &release.files);
        let files: FxHashSet<FileId> = self.files.iter().chain(of_releases).copied().collect();
        // A helper or a file of `readFile` is listed nowhere if it has switched its release off.
        let path = store.path(file);
        let is_helper = paths::name_of(path).starts_with(b"_");
        let may_reach = |&id: &FileId| {
            let is_beside = paths::directory_of(store.path(id)) == paths::directory_of(path);
            (is_helper && is_beside) || store.file(id).source.text.contains("readFile")
        };
        files.contains(&file) || files.iter().any(may_reach)
    }
}
