//! Holds what every step of a run reads: the config with its paths resolved, the schemas and the
//! store of files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::exclusion::Exclusion;
use super::given_crds;
use super::severities::Severities;
use crate::config::{ChartRelease, Config, Error, has_placeholder};
use crate::finding::Location;
use crate::load::{CheckScope, Store};
use crate::schema::Schemas;
use crate::source::{Disk, FileId, FileSystem, Origin, Span, paths};

pub struct Context {
    pub config: Config,
    /// The working directory, from which the names in the report start.
    pub base: PathBuf,
    /// The top directories of the checkouts that hold the working directory and the inputs.
    checkout_roots: Vec<PathBuf>,
    pub scope: CheckScope,
    pub exclusion: Arc<Exclusion>,
    pub severities: Arc<Severities>,
    pub schemas: Arc<Schemas>,
    pub store: Store,
    /// The files under `--policies`. They are read after the inputs.
    pub policy_files: Vec<FileId>,
}

impl Context {
    pub fn new(files: Arc<dyn FileSystem>, config: &Config) -> Result<Context, Error> {
        let base = config.base()?;
        let located =
            |paths: &Vec<PathBuf>| paths.iter().map(|path| files.locate(&base, path)).collect();
        let mut config = Config {
            clusters: config.clusters.iter().map(located).collect(),
            helm_values: located(&config.helm_values),
            chart_directories: located(&config.chart_directories),
            ..config.clone()
        };
        for cluster in &mut config.named_clusters {
            cluster.paths = located(&cluster.paths);
        }
        for release in &mut config.releases {
            if let Some(fault) = release.fault() {
                return Err(Error(format!("releases: {fault}")));
            }
            if !release.is_remote() {
                release.chart = files.locate(&base, &release.chart);
            }
            release.values = located(&release.values);
        }
        require_given_paths(files.as_ref(), &config, &base)?;
        let exclusion = Exclusion::new(&config, &base)?.into();
        let severities = Severities::new(&config.severities)?.into();
        let crds = given_crds::read(&files, &config, &base)?;
        let scope = CheckScope::new(&config, &crds);
        let schemas = Schemas::new(files.clone(), &config, &base, crds)?.into();
        let checkout_roots = Vec::from_iter(files.checkout_root(&base).map(PathBuf::from));
        let mut store = scope.new_store(files);
        store.use_cache(config.cache(&base));

        for path in config
            .helm_values
            .iter()
            .chain(&config.chart_directories)
            .chain(release_paths(&config))
        {
            store.admit(path);
        }
        for path in config
            .helm_values
            .iter()
            .filter(|path| paths::is_descriptor(path))
        {
            store.preload(
                path,
                &Disk::read_given_text(path)
                    .map_err(|error| Error::about(path.display(), error))?,
            );
        }
        Ok(Context {
            store,
            config,
            base,
            checkout_roots,
            scope,
            exclusion,
            severities,
            schemas,
            policy_files: Vec::new(),
        })
    }

    /// Copies the context, and gives another text to each file for which `text_of` returns one.
    pub fn with_texts(&self, text_of: impl FnMut(FileId) -> Option<String>) -> Context {
        Context {
            config: self.config.clone(),
            base: self.base.clone(),
            checkout_roots: self.checkout_roots.clone(),
            scope: self.scope.clone(),
            exclusion: self.exclusion.clone(),
            severities: self.severities.clone(),
            schemas: self.schemas.clone(),
            store: self.store.with_texts(text_of),
            policy_files: self.policy_files.clone(),
        }
    }

    /// Remembers the checkout that holds an input.
    pub fn add_checkout_of(&mut self, input: &Path) {
        if self.checkout_root_of(input).is_none()
            && let Some(root) = self.store.file_system().checkout_root(input)
        {
            self.checkout_roots.push(root.into());
        }
    }

    fn checkout_root_of(&self, path: &Path) -> Option<&PathBuf> {
        self.checkout_roots
            .iter()
            .find(|root| path.starts_with(root))
    }

    /// Turns a span into the file name, lines and columns that a report shows.
    pub fn locate(&self, span: Span) -> Location {
        let source = self.store.file(span.file).source.clone();
        let range = span.range();
        let (line, column) = source.position(range.start);
        let (end_line, end_column) = source.position(range.end);
        let file = paths::display(&source.path, &self.base);
        let rendered = source.origin == Origin::Template;
        let repository_file = self
            .checkout_root_of(&source.path)
            .map_or(file.clone(), |root| paths::display(&source.path, root));
        Location {
            file,
            repository_file,
            line,
            column,
            end_line,
            end_column,
            rendered,
            source,
            masked: None,
            range,
        }
    }
}

/// Lists the values files and the local chart of each release in the config.
fn release_paths(config: &Config) -> impl Iterator<Item = &PathBuf> {
    config.releases.iter().flat_map(ChartRelease::paths)
}

/// Fails on the first chart, chart directory or values file in the config that does not exist.
fn require_given_paths(files: &dyn FileSystem, config: &Config, base: &Path) -> Result<(), Error> {
    let values = config
        .helm_values
        .iter()
        .map(|path| ("--helm-values", path));
    let charts = config
        .chart_directories
        .iter()
        .map(|path| ("--chart-dir", path));
    let releases = release_paths(config)
        .filter(|path| !has_placeholder(path))
        .map(|path| ("releases", path));
    for (setting, path) in values.chain(charts).chain(releases) {
        if !files.exists(path) {
            let name = paths::display(path, base);
            return Err(Error(format!("{setting}: `{name}` does not exist")));
        }
    }
    Ok(())
}
