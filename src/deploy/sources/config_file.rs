//! Declares the releases that the user states: with `releases` in the config file, or with
//! `--helm-values`.

use std::path::PathBuf;

use super::declarations::Declarations;
use super::source::{Repository, Source};
use crate::deploy::units::DeployedRelease;
use crate::load::Store;
use crate::render::helm::{Layer, Release, ReleaseBasis};
use crate::source::{LoadError, paths};

/// The name that `helm template` gives to a release that has none.
const DEFAULT_NAME: &str = "release-name";

pub struct ConfigFile;

impl Source for ConfigFile {
    fn declare_from_files(&self, repository: &Repository, declarations: &mut Declarations) {
        if repository.takes_declared_releases() {
            declare_configured(repository, declarations);
            return;
        }
        // `--helm-values` releases every chart of the input with the same files.
        for local in &repository.charts.installable {
            let release = Release::new(
                local.chart.clone(),
                ReleaseBasis::Declared,
                repository.finder.kubernetes,
            );
            let deployed = with_values(
                repository.store,
                release,
                &repository.config.helm_values,
                declarations,
            );
            declarations.releases.push(deployed);
        }
    }
}

fn declare_configured(repository: &Repository, declarations: &mut Declarations) {
    let finder = repository.finder;
    for entry in &repository.config.releases {
        if !entry
            .values
            .iter()
            .chain([&entry.chart])
            .any(|path| path.starts_with(&repository.tree.root))
        {
            continue;
        }
        let chart = match finder.library.load_named(repository.store, &entry.chart) {
            Ok(chart) => chart,
            Err(why) => {
                declarations.failures.insert(entry.chart.clone(), why);
                continue;
            }
        };
        let name = entry.name.clone().unwrap_or(DEFAULT_NAME.into());
        let release = finder.release(chart, name, entry.namespace.as_deref());
        let mut deployed = with_values(repository.store, release, &entry.values, declarations);
        // The last values file is the most specific one, so its directory tells which environment
        // this is.
        if let Some(path) = entry.values.last() {
            deployed.directory = paths::directory_of(path).into();
        }
        declarations.releases.push(deployed);
    }
}

/// Gives the release its values files, and a title made of their names.
fn with_values(
    store: &Store,
    mut release: Release,
    files: &[PathBuf],
    declarations: &mut Declarations,
) -> DeployedRelease {
    let mut title = Vec::new();
    if release.name != DEFAULT_NAME {
        title.push(release.name.clone());
    }
    for path in files {
        title.push(paths::display(path, paths::directory_of(path)));
        match store.load_admitted(path) {
            Ok(id) => release.layers.push(Layer::File(id)),
            Err(LoadError::Unreadable(why)) => {
                declarations.failures.insert(path.clone(), why);
            }
            Err(_) => {
                declarations
                    .failures
                    .insert(path.clone(), "it is no file of values".into());
            }
        }
    }
    DeployedRelease::new(release, title.join(", "))
}
