//! Defines the inputs and the settings of a run: what to check, and for which cluster.

mod baseline;
mod error;
mod patterns;
mod release;
mod version;

pub use baseline::Baseline;
pub use error::Error;
pub use patterns::PathPatterns;
pub use release::ChartRelease;
pub(crate) use release::{has_placeholder, placeholders};
pub use version::Version;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use crate::finding::Severity;
use crate::source::{Cache, Disk, FileSystem, Remote};

/// Something to check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input {
    /// A directory, which is checked apart from the other inputs, or a file, which is checked
    /// within its project.
    Path(PathBuf),
    /// Text on its way to a cluster, such as standard input.
    Stream { name: String, bytes: Vec<u8> },
    /// A file whose content is given, such as an editor's unsaved buffer.
    Buffer { path: PathBuf, bytes: Vec<u8> },
}

/// The settings of a run. Start from `Config::default()` and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Config {
    /// The directory that relative paths and the names in the report start from. If it is unset,
    /// the current directory is used.
    pub working_directory: Option<PathBuf>,

    pub vpa_version: Option<Version>,
    pub feature_gates: BTreeMap<String, bool>,
    /// The updater's `--min-replicas`.
    pub min_replicas: Option<u32>,
    /// The updater's `--in-place-skip-disruption-budget`.
    pub in_place_skip_disruption_budget: Option<bool>,
    /// The names of the recommenders that run.
    pub recommenders: Option<Vec<String>>,
    pub keda_version: Option<Version>,
    pub kubernetes_version: Option<Version>,
    /// Sidecars that a webhook adds, besides the well-known ones.
    pub injected_containers: Vec<String>,

    /// Each entry lists the paths that one cluster deploys.
    pub clusters: Vec<Vec<PathBuf>>,
    /// The clusters that have a name, and may have settings of their own.
    pub(crate) named_clusters: Vec<NamedCluster>,
    pub exclude: Vec<PathPatterns>,
    /// Regular expressions. A file is excluded if its name in the report matches one of them.
    pub ignore_filename_patterns: Vec<String>,
    /// Also walk the paths that `.gitignore` lists.
    pub no_ignore: bool,
    /// The directory of the cache that `vpalint fetch` fills. If it is unset, `VPALINT_CACHE_DIR`
    /// is used, and else the platform's cache folder.
    pub cache_directory: Option<PathBuf>,
    /// Check named files without their project.
    pub no_context: bool,
    /// Render local charts with the `helm` on PATH.
    pub helm: bool,
    /// Render one release of each chart with these values files, in place of the discovered
    /// releases.
    pub helm_values: Vec<PathBuf>,
    /// Render no chart.
    pub no_charts: bool,
    /// Also check the autoscalers that no release switches on.
    pub explore_charts: bool,
    /// Folders and `.tgz` files that stand in for remote charts.
    pub chart_directories: Vec<PathBuf>,
    /// Releases that nothing in the input declares.
    pub releases: Vec<ChartRelease>,

    /// Where to look for schemas: local directories, path templates, or `default`. Any entry widens
    /// the run to every kind.
    pub schema_locations: Vec<String>,
    /// Files or directories of CustomResourceDefinitions.
    pub crds: Vec<PathBuf>,
    /// Files or directories of admission policies that every cluster has, with their bindings and
    /// what they refer to.
    pub policies: Vec<PathBuf>,
    /// Skip the kinds that have no schema.
    pub ignore_missing_schemas: bool,
    /// Try `-strict` first for `{{ .StrictSuffix }}`. It changes nothing else, since validation is
    /// always strict.
    pub strict: bool,
    /// The kinds not to check, as `Kind` or `apiVersion/Kind`.
    pub skip_kinds: Vec<String>,
    /// The kinds to forbid, written like `skip_kinds`.
    pub reject_kinds: Vec<String>,

    /// Changes to the severities of rules. Later entries win.
    pub severities: Vec<SeverityOverride>,
    /// Findings to leave out, because they were there before.
    pub baseline: Option<Baseline>,
    /// Fill [`Report::notes`](crate::Report) and list every resource.
    pub verbose: bool,
    /// List the valid and the skipped resources too.
    pub list_all_resources: bool,
    /// This is set for `--fix` and `--diff`, whose fixes are proven against the whole project.
    pub(crate) applies_fixes: bool,
    /// This is set for `vpalint render`, which prints the objects whole.
    pub(crate) keeps_whole_objects: bool,
    /// Findings of severity `info` are only counted, since nothing will show or fix them.
    pub(crate) only_counts_info: bool,
    /// The findings are only compared with others, so their fixes are dropped and need no proof.
    pub(crate) drops_fixes: bool,
    /// `--upgrade-to` takes the VPA to be of this release, whatever the config and the installs
    /// say.
    pub(crate) assumed_vpa: Option<Version>,
    /// List what the releases of the cluster deprecate.
    pub(crate) reports_deprecations: bool,
    /// This is set for `vpalint fetch`, and holds what it has dealt with so far.
    pub(crate) settled_remotes: Option<Arc<BTreeSet<Remote>>>,
}

impl Config {
    pub(crate) fn cache(&self, base: &std::path::Path) -> Cache {
        Cache {
            directory: self.cache_directory.as_ref().map(|path| base.join(path)),
            settled: self.settled_remotes.clone(),
        }
    }

    /// Gives the paths of each cluster. The named clusters come first, so that a position in this
    /// list is also one in `named_clusters`.
    pub(crate) fn cluster_paths(&self) -> impl Iterator<Item = &Vec<PathBuf>> {
        let named = self.named_clusters.iter().map(|cluster| &cluster.paths);
        named.chain(&self.clusters)
    }

    /// Gives the config whose cluster settings hold at a position of `cluster_paths`.
    pub(crate) fn settings_of(&self, cluster: usize) -> &Config {
        let named = self.named_clusters.get(cluster);
        named.map_or(self, |cluster| &cluster.settings)
    }

    pub(crate) fn settings_of_mut(&mut self, cluster: usize) -> &mut Config {
        if cluster < self.named_clusters.len() {
            &mut self.named_clusters[cluster].settings
        } else {
            self
        }
    }

    /// Gives the working directory as an absolute path.
    pub(crate) fn base(&self) -> Result<PathBuf, Error> {
        let given = self.working_directory.as_deref().unwrap_or(".".as_ref());
        let base = std::path::absolute(given)
            .map_err(|error| Error::about("the working directory", error))?;
        Ok(Disk.locate(&base, ".".as_ref()))
    }
}

/// An entry of the config file's `clusters` that has a name, and settings of its own.
#[derive(Clone, Debug)]
pub(crate) struct NamedCluster {
    pub name: String,
    /// The paths that the cluster deploys.
    pub paths: Vec<PathBuf>,
    /// The settings that hold in the cluster, wherever they were stated. Only those that describe
    /// a cluster are set, such as `kubernetes_version`.
    pub settings: Config,
}

/// Gives one rule another severity.
#[derive(Clone, Debug)]
pub struct SeverityOverride {
    pub rule: String,
    /// `None` turns the rule off.
    pub severity: Option<Severity>,
    /// The paths where the override holds. `None` means everywhere.
    pub paths: Option<PathPatterns>,
}
