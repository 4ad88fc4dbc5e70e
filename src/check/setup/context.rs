//! What every step of a run reads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::exclusion::Exclusion;
use super::given_crds;
use super::severities::Severities;
use crate::config::{Config, Error};
use crate::finding::Location;
use crate::load::{CheckScope, Store};
use crate::schema::Schemas;
use crate::source::{Disk, FileId, FileSystem, Origin, Span, paths};

pub struct Context {
    pub config: Config,
    /// The working directory, from which the names in the report start.
    pub base: PathBuf,
    /// The tops of the checkouts that hold the working directory and the inputs.
    tops: Vec<PathBuf>,
    pub scope: CheckScope,
    pub exclusion: Arc<Exclusion>,
    pub severities: Arc<Severities>,
    pub schemas: Arc<Schemas>,
    pub store: Store,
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
        for release in &mut config.releases {
            (release.chart, release.values) = (
                files.locate(&base, &release.chart),
                located(&release.values),
            );
        }
        let of_releases = config
            .releases
            .iter()
            .flat_map(|it| it.values.iter().chain([&it.chart]))
            .map(|it| ("releases", it));
        let of_flags = config
            .helm_values
            .iter()
            .map(|it| ("--helm-values", it))
            .chain(
                config
                    .chart_directories
                    .iter()
                    .map(|it| ("--chart-dir", it)),
            );
        if let Some((what, path)) = of_flags
            .chain(of_releases)
            .find(|(_, path)| !files.exists(path))
        {
            return Err(Error(format!(
                "{what}: `{}` does not exist",
                paths::display(path, &base)
            )));
        }
        let exclusion = Exclusion::new(&config, &base)?.into();
        let severities = Severities::new(&config.severities)?.into();
        let crds = given_crds::read(&files, &config, &base)?;
        let scope = CheckScope::new(&config, &crds);
        let schemas = Schemas::new(files.clone(), &config, &base, crds)?.into();
        let tops = Vec::from_iter(files.checkout_root(&base).map(PathBuf::from));
        let mut store = scope.new_store(files);
        let of_releases = config
            .releases
            .iter()
            .flat_map(|release| release.values.iter().chain([&release.chart]));
        for path in config
            .helm_values
            .iter()
            .chain(&config.chart_directories)
            .chain(of_releases)
        {
            store.admit(path);
        }
        for path in config
            .helm_values
            .iter()
            .filter(|it| paths::is_descriptor(it))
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
            tops,
            scope,
            exclusion,
            severities,
            schemas,
        })
    }

    /// The same run, in which some files have another text.
    pub fn with_texts(&self, text_of: impl FnMut(FileId) -> Option<String>) -> Context {
        Context {
            config: self.config.clone(),
            base: self.base.clone(),
            tops: self.tops.clone(),
            scope: self.scope.clone(),
            exclusion: self.exclusion.clone(),
            severities: self.severities.clone(),
            schemas: self.schemas.clone(),
            store: self.store.with_texts(text_of),
        }
    }

    /// Notes the checkout that holds an input.
    pub fn add_top_of(&mut self, input: &Path) {
        if self.top_of(input).is_none() {
            self.tops.extend(
                self.store
                    .file_system()
                    .checkout_root(input)
                    .map(PathBuf::from),
            );
        }
    }

    fn top_of(&self, path: &Path) -> Option<&PathBuf> {
        self.tops.iter().find(|top| path.starts_with(top))
    }

    pub fn locate(&self, span: Span) -> Location {
        let source = self.store.file(span.file).source.clone();
        let range = span.range();
        let ((line, column), (end_line, end_column)) =
            (source.position(range.start), source.position(range.end));
        let (file, rendered) = (
            paths::display(&source.path, &self.base),
            source.origin == Origin::Template,
        );
        let repository_file = self
            .top_of(&source.path)
            .map_or(file.clone(), |top| paths::display(&source.path, top));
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
