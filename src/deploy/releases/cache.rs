//! Keeps each release from one round of planning to the next, so that it is rendered only once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::deploy::sources::Repository;
use crate::deploy::units::{DeployedRelease, ReleaseKey};
use crate::load::Store;
use crate::render::helm::command;

#[derive(Default)]
pub struct ReleaseCache {
    releases: FxHashMap<ReleaseKey, Arc<DeployedRelease>>,
    /// The directories of the charts that the `helm` program failed on, each with its error.
    pub helm_failures: BTreeMap<PathBuf, String>,
}

impl ReleaseCache {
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
        let share = |(key, release)| {
            self.releases
                .entry(key)
                .or_insert_with(|| Arc::new(release))
                .clone()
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
