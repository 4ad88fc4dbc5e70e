//! Tells whether a CRD or a policy is only a sample, which the rest of the repository is not held
//! to.
//!
//! Tests install cut-down or outdated copies of a CRD, and a manual shows policies that no cluster
//! has.

use std::path::Path;

use crate::deploy::units::{Unit, UnitKind};

#[rustfmt::skip]
const SAMPLE_FOLDERS: [&str; 13] = [
    "test", "tests", "testdata", "e2e", "fixture", "fixtures", "kuttl", "chainsaw",
    "docs", "example", "examples", "sample", "samples",
];

/// Tells whether `holder` lies in a folder of samples that `user` is outside of, and no tool is
/// told to deploy it.
pub fn is_sample_for(holder: &Unit, user: &Unit) -> bool {
    let is_declared = matches!(holder.kind, UnitKind::GitOps(_))
        || holder
            .release()
            .is_some_and(|release| release.declared_by.is_some());
    let ancestors = holder.directory.ancestors();
    let mut own_folders = ancestors.take_while(|folder| !user.directory.starts_with(folder));
    !is_declared && own_folders.any(is_folder_of_samples)
}

pub fn is_folder_of_samples(folder: &Path) -> bool {
    SAMPLE_FOLDERS.iter().any(|name| folder.ends_with(name))
}
