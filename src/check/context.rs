//! What every step of a run reads.

use std::path::PathBuf;
use std::sync::Arc;

use super::exclusion::Exclusion;
use super::given_crds;
use crate::config::{Config, Error};
use crate::finding::Location;
use crate::model::{CheckScope, Store};
use crate::schema::Schemas;
use crate::source::{FileSystem, Origin, Span, paths};

pub struct Context {
    pub config: Config,
    /// The working directory, from which the names in the report start.
    pub base: PathBuf,
    pub scope: CheckScope,
    pub exclusion: Exclusion,
    pub schemas: Schemas,
    pub store: Store,
}

impl Context {
    pub fn new(files: Arc<dyn FileSystem>, config: &Config) -> Result<Context, Error> {
        let base = config.base()?;
        let located = |paths: &Vec<PathBuf>| paths.iter().map(|path| files.locate(&base, path)).collect();
        let config = Config { clusters: config.clusters.iter().map(located).collect(), ..config.clone() };
        let exclusion = Exclusion::new(&config, &base)?;
        let crds = given_crds::read(&files, &config, &base)?;
        let scope = CheckScope::new(&config, &crds);
        let schemas = Schemas::new(files.clone(), &config, &base, crds)?;
        Ok(Context { store: scope.new_store(files), config, base, scope, exclusion, schemas })
    }

    pub fn locate(&self, span: Span) -> Location {
        let source = self.store.file(span.file).source.clone();
        let range = span.range();
        let ((line, column), (end_line, end_column)) =
            (source.position(range.start), source.position(range.end));
        let (file, rendered) = (paths::display(&source.path, &self.base), source.origin == Origin::Template);
        Location { file, line, column, end_line, end_column, rendered, source, range }
    }
}
