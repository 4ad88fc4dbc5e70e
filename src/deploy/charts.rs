//! The local charts that `--helm` renders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::FileTree;
use super::plan::ChartOutput;
use crate::config::Config;
use crate::model::Store;
use crate::render::helm::command::render;
use crate::source::{FileId, paths};

pub fn render_charts(
    store: &Store,
    tree: &FileTree,
    config: &Config,
    failures: &mut BTreeMap<PathBuf, String>,
) -> Vec<ChartOutput> {
    let is_subchart = |directory: &Path| {
        let parent = paths::directory_of(directory);
        parent.ends_with("charts") && store.find(&parent.with_file_name("Chart.yaml")).is_some()
    };
    let is_library = |chart| store.file(chart).root().and_then(|root| root.str_at("type")) == Some("library");
    let charts = tree.folders.iter().filter_map(|folder| Some((folder.chart?, folder.path.as_path())));
    let charts: Vec<_> =
        charts.filter(|&(chart, directory)| !is_subchart(directory) && !is_library(chart)).collect();
    let outputs: Vec<_> = charts.par_iter().map(|&(_, directory)| render(store, directory, config)).collect();
    let keep = |((chart, directory), output): ((FileId, &Path), Result<_, String>)| {
        output
            .map(|files| ChartOutput { chart, files })
            .map_err(|why| failures.insert(directory.into(), why))
            .ok()
    };
    charts.into_iter().zip(outputs).filter_map(keep).collect()
}
