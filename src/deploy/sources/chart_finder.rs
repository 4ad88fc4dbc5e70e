//! Finds the chart and the values files that a declaration names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::Version;
use crate::load::Store;
use crate::model::Object;
use crate::render::helm::{Chart, ChartLibrary, Layer, Release, ReleaseBasis, UNKNOWN_MARK};
use crate::render::{Cause, Unrendered};
use crate::source::{EntryKind, RemoteChart, Span, paths};
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct ChartFinder<'a> {
    pub store: &'a Store,
    pub library: &'a ChartLibrary,
    pub kubernetes: Option<Version>,
}

impl ChartFinder<'_> {
    /// Lists the directories that may be the top of the repository that holds `declaration`, the
    /// outermost first. A declaration in a fetched file counts as one of the repository that
    /// deploys that file.
    pub fn tops(&self, declaration: &Object) -> Vec<PathBuf> {
        let origin = declaration.origin();
        let origin = self
            .store
            .referrer_in_repository(origin, &[])
            .unwrap_or(origin);
        self.store.tops_above(self.store.path(origin.file))
    }

    /// Loads the chart at a path from the top of the repository, and gives it with that top. Gives
    /// `None` if no chart is there.
    pub fn at_path(
        &self,
        declaration: &Object,
        written: &Node,
    ) -> Result<Option<(Arc<Chart>, PathBuf)>, Unrendered> {
        let Some(path) = written.as_str() else {
            return Ok(None);
        };
        let declared_in = self.store.path(declaration.origin().file);
        for top in self.tops(declaration) {
            let found = paths::resolve(&top, path.trim_start_matches('/'));
            // Every repository has a top, so a chart that declares `.` means another repository.
            let means_other = found == top && declared_in.starts_with(found.join("templates"));
            let manifest = self.library.probe(self.store, found.join("Chart.yaml"));
            if (manifest == Some(EntryKind::File) || path.ends_with(".tgz"))
                && found.starts_with(&top)
                && !means_other
                && let Some(chart) = self.library.load(self.store, &found, written.span)?
            {
                return Ok(Some((chart, top)));
            }
        }
        Ok(None)
    }

    /// Finds the copy of a remote chart, which the text at `named_at` refers to.
    pub fn remote(&self, chart: &RemoteChart, named_at: Span) -> Result<Arc<Chart>, Unrendered> {
        self.library.remote(self.store, chart, named_at)
    }

    pub fn release(&self, chart: Arc<Chart>, name: String, namespace: Option<&str>) -> Release {
        let namespace = namespace
            .filter(|namespace| !namespace.is_empty())
            .map(String::from);
        Release {
            name,
            namespace,
            ..Release::new(chart, ReleaseBasis::Declared, self.kubernetes)
        }
    }

    /// Loads the values file at `path` from `directory`, which must lie within `top`. `named_at` is
    /// the node that names it.
    pub fn values_file(&self, top: &Path, directory: &Path, path: &str, named_at: &Node) -> Layer {
        if named_at.as_str().is_none() {
            return Layer::hidden(Cause::Placeholder, named_at.span);
        }
        if path.contains("://") {
            return Layer::of_url(self.store, path, named_at.span);
        }
        let path = paths::resolve(
            if path.starts_with('/') {
                top
            } else {
                directory
            },
            path.trim_start_matches('/'),
        );
        match self.store.file_system().real_path(&path) {
            Some(real) if !real.starts_with(top) => Layer::hidden(Cause::Outside, named_at.span),
            _ => Layer::of_path(self.store, &path, named_at.span),
        }
    }

    /// Parses values that are written as a string of YAML.
    pub fn inline_values(&self, string: &Node) -> Vec<Layer> {
        let is_one_unknown = string
            .text()
            .is_none_or(|text| text.contains(UNKNOWN_MARK) && !text.contains('\n'));
        match self.store.embedded(string) {
            Ok(documents) if !is_one_unknown => {
                documents.into_iter().map(Layer::of_values).collect()
            }
            // A placeholder may stand for what the text lacks.
            Err(error) if !string.unknown => {
                vec![Layer::Hidden(Unrendered::from(&error).into_change())]
            }
            _ => vec![Layer::hidden(Cause::Placeholder, string.head())],
        }
    }
}

/// Tells whether the layer stands for a values file that the repository does not have.
pub fn is_missing(layer: &Layer) -> bool {
    matches!(layer, Layer::Hidden(why) if matches!(why.cause, Cause::Missing | Cause::Ignored))
}
