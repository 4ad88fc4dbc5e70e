//! Keeps each release from one round of planning to the next, so that it is rendered only once.
//!
//! In an editor it also lasts from one edit to the next.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::reuse::renders_the_same;
use crate::deploy::sources::Repository;
use crate::deploy::units::{DeployedRelease, ReleaseKey};
use crate::load::Store;
use crate::render::helm::command;
use crate::source::FileId;

#[derive(Default)]
pub struct ReleaseCache {
    releases: FxHashMap<ReleaseKey, Arc<DeployedRelease>>,
    /// The file that was edited, and the releases as they were before that.
    before_edit: Option<(FileId, FxHashMap<ReleaseKey, Arc<DeployedRelease>>)>,
    /// The directories of the charts that the `helm` program failed on, each with its error.
    helm_failures: BTreeMap<PathBuf, String>,
}

impl ReleaseCache {
    /// Starts the cache for the planning that follows an edit.
    pub fn after_edit(self, edited: FileId) -> ReleaseCache {
        ReleaseCache {
            before_edit: Some((edited, self.releases)),
            ..ReleaseCache::default()
        }
    }

    /// Tells whether a release takes values from the file, even one of an early round that is no
    /// unit in the end.
    pub fn has_layer_from(&self, file: FileId) -> bool {
        let releases = self.releases.values();
        let mut layers = releases.flat_map(|deployed| &deployed.release.layers);
        layers.any(|layer| layer.file() == file)
    }

    /// Ends a planning, and gives the failures of `helm`.
    pub fn finish(&mut self) -> BTreeMap<PathBuf, String> {
        self.before_edit = None;
        std::mem::take(&mut self.helm_failures)
    }

    /// Gives the declared releases without repeats. One that an earlier round declared is the same
    /// `Arc` as then.
    pub fn share(
        &mut self,
        repository: &Repository,
        declared: Vec<DeployedRelease>,
    ) -> Vec<Arc<DeployedRelease>> {
        let mut distinct = IndexMap::<_, _, FxBuildHasher>::default();
        for release in declared {
            distinct.entry(release.key()).or_insert(release);
        }
        if repository.config.helm {
            let new = distinct
                .iter_mut()
                .filter(|(key, _)| !self.releases.contains_key(key));
            let new = new.map(|(_, release)| release).collect();
            self.run_helm(repository.store, new);
        }
        let share = |(key, mut release): (ReleaseKey, DeployedRelease)| {
            let entry = self.releases.entry(key).or_insert_with_key(|key| {
                if let Some((edited, earlier)) = &self.before_edit
                    && let Some(before) = earlier.get(key)
                    && renders_the_same(before, &release, *edited)
                {
                    release.take_output_of(before);
                }
                Arc::new(release)
            });
            entry.clone()
        };
        distinct.into_iter().map(share).collect()
    }

    /// Has the real `helm` render the releases, as `--helm` asks.
    fn run_helm(&mut self, store: &Store, releases: Vec<&mut DeployedRelease>) {
        let outputs: Vec<_> = releases
            .par_iter()
            .map(|deployed| command::render(store, &deployed.release))
            .collect();
        for (deployed, output) in releases.into_iter().zip(outputs) {
            // A guessed values file may not be meant to work alone, so its failure is no fault of
            // the chart.
            let has_guessed_values = deployed.guesses.iter().any(|(_, file)| file.is_some());
            if let Some(Err(why)) = &output
                && !has_guessed_values
            {
                self.helm_failures
                    .entry(deployed.release.chart.files.directory.clone())
                    .or_insert(why.clone());
            }
            deployed.helm_output = output.map(Result::unwrap_or_default);
        }
    }
}
