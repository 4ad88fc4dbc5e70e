//! Finds the chart and the values files that a declaration names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::Version;
use crate::model::{Object, Store};
use crate::render::helm::{Basis, Chart, ChartLibrary, Layer, Release};
use crate::source::paths;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct ChartFinder<'a> {
    pub store: &'a Store,
    pub library: &'a ChartLibrary,
    pub kubernetes: Option<Version>,
}

impl ChartFinder<'_> {
    /// The directories that may be the top of the repository that holds `declaration`, the outermost first.
    pub fn tops(&self, declaration: &Object) -> Vec<PathBuf> {
        let start = paths::directory_of(self.store.path(declaration.origin().file));
        let checkout = self.store.file_system().checkout_root(start);
        let mut tops: Vec<_> = start
            .ancestors()
            .take_while(|it| checkout.is_none_or(|top| it.starts_with(top)))
            .map(PathBuf::from)
            .collect();
        tops.reverse();
        tops
    }

    /// The chart at a path from the top of the repository, with that top.
    pub fn at_path(&self, declaration: &Object, path: &str) -> Option<(Arc<Chart>, PathBuf)> {
        let (system, declared_in) = (self.store.file_system(), self.store.path(declaration.origin().file));
        self.tops(declaration).into_iter().find_map(|top| {
            let found =
                Some(paths::resolve(&top, path.trim_start_matches('/'))).filter(|it| it.starts_with(&top))?;
            // Every repository has a top, so a chart that declares `.` means another repository.
            let means_other = found == top && declared_in.starts_with(found.join("templates"));
            let is_chart = system.has_file(&found.join("Chart.yaml")) || path.ends_with(".tgz");
            Some((self.library.load(self.store, &found).filter(|_| is_chart && !means_other)?, top))
        })
    }

    pub fn release(&self, chart: Arc<Chart>, name: String, namespace: Option<&str>) -> Release {
        let namespace = namespace.filter(|it| !it.is_empty()).map(String::from);
        Release { name, namespace, ..Release::new(chart, Basis::Declared, self.kubernetes) }
    }

    /// The values file at `path` from `directory`. `None` if there is none within `top`.
    pub fn values_file(&self, top: &Path, directory: &Path, path: &str, named_at: &Node) -> Option<Layer> {
        let path =
            paths::resolve(if path.starts_with('/') { top } else { directory }, path.trim_start_matches('/'));
        let is_inside = self.store.file_system().real_path(&path)?.starts_with(top);
        Some(Layer::of_file(self.store, Some(self.store.load(&path).filter(|_| is_inside)?), named_at.span))
    }

    /// Values that are written as a string of YAML.
    pub fn inline_values(&self, string: &Node) -> Vec<Layer> {
        let documents = self.store.embedded(string).filter(|_| {
            !string
                .text()
                .is_some_and(|it| it.contains(crate::render::helm::UNKNOWN_MARK) && !it.contains('\n'))
        });
        documents.map_or(vec![Layer::Hidden(string.span)], |all| all.into_iter().map(Layer::Values).collect())
    }
}
