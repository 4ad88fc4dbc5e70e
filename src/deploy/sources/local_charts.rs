//! Loads the charts that lie in the input, for the sources that release a chart without naming it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::chart_finder::ChartFinder;
use crate::load::{FileTree, Folder, Store};
use crate::render::helm::{Chart, autoscaler_templates};
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, Span, paths};

#[derive(Default)]
pub struct LocalCharts {
    /// The charts that can be installed. Subcharts and library charts are not among them.
    pub installable: Vec<LocalChart>,
    /// The values files beside each chart's folder, by its `Chart.yaml`. They are searched for only
    /// if some chart needs a guess.
    pub values_beside: OnceLock<FxHashMap<FileId, Vec<FileId>>>,
    /// Why a chart gives no release.
    pub unread: Vec<Unrendered>,
    /// Why a packed chart that the user named cannot be read.
    pub failures: BTreeMap<PathBuf, String>,
}

pub struct LocalChart {
    pub chart: Arc<Chart>,
    /// The values files beside `values.yaml`. They are searched for only if no source deploys the
    /// chart.
    pub other_values_files: OnceLock<Vec<FileId>>,
}

impl LocalCharts {
    pub fn load(finder: ChartFinder, tree: &FileTree) -> LocalCharts {
        let store = finder.store;
        let is_subchart = |directory: &Path| {
            let parent = paths::directory_of(directory);
            parent.ends_with("charts")
                && store.find(&parent.with_file_name("Chart.yaml")).is_some()
                && directory != tree.root
        };
        let load = |folder: &Folder| {
            finder
                .library
                .load(store, &folder.path, Span::new(folder.chart?, 0..0))
                .transpose()
        };
        let folders = tree
            .folders
            .par_iter()
            .filter(|folder| folder.chart.is_some() && !is_subchart(&folder.path));
        let mut charts = LocalCharts::default();
        for loaded in folders.filter_map(load).collect::<Vec<_>>() {
            match loaded {
                Ok(chart) if chart.is_installable() => charts.add(chart),
                // The charts that use a library report what is wrong with it.
                Ok(chart) if chart.is_library() => {}
                Ok(starter) => charts.unread.extend(why_not_installed(store, &starter)),
                Err(unrendered) => charts.unread.push(unrendered),
            }
        }
        if let Some(archive) = &tree.archive {
            match finder.library.load_named(store, archive) {
                Ok(chart) => charts.add(chart),
                Err(why) => {
                    charts.failures.insert(archive.clone(), why);
                }
            }
        }
        charts
    }

    fn add(&mut self, chart: Arc<Chart>) {
        self.installable.push(LocalChart {
            chart,
            other_values_files: OnceLock::new(),
        });
    }
}

/// A chart whose name is a placeholder is filled in by some tool before Helm gets it.
fn why_not_installed(store: &Store, starter: &Chart) -> Option<Unrendered> {
    let name = starter
        .metadata
        .get("name")
        .filter(|_| !autoscaler_templates(store, starter).is_empty())?;
    Some(Unrendered::new(Cause::Placeholder, name.head()))
}
