//! Finds the values files that lie beside a chart's folder, and the chart that each is for.
//!
//! Such a file may as well be for a neighbouring chart, or for a remote one. So it is given to a
//! chart only if that chart knows its keys, and no other chart does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::values_files::{holds_values, is_folder_of_values};
use crate::deploy::sources::source::Repository;
use crate::load::{File, Store};
use crate::render::Unrendered;
use crate::render::helm::Chart;
use crate::source::{EntryKind, FileId, paths};
use crate::yaml::Node;

/// How many folders deep a values file may lie, as in `envs/prod/values.yaml`.
const MOST_LEVELS: usize = 2;
/// The share of a file's keys that the chart must know, in percent. The rest leaves room for a
/// misspelt key, and for one that has no default.
const KNOWN_PERCENT: usize = 80;

/// Gives the files beside the charts of the input, by the `Chart.yaml` of the chart that they fit.
pub fn files_by_chart(repository: &Repository) -> FxHashMap<FileId, Vec<FileId>> {
    let store = repository.store;
    let mut by_parent: BTreeMap<&Path, Vec<&Chart>> = BTreeMap::new();
    for local in &repository.charts.installable {
        let parent = paths::directory_of(&local.chart.files.directory);
        // A folder of charts often has a folder of values beside it.
        let above = parent
            .ends_with("charts")
            .then(|| paths::directory_of(parent));
        for folder in [parent].into_iter().chain(above) {
            if folder.starts_with(&repository.tree.root) {
                by_parent.entry(folder).or_default().push(&local.chart);
            }
        }
    }
    let mut found: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (parent, charts) in by_parent {
        let mut candidates = Vec::new();
        list_candidates(store, parent, 0, &mut candidates);
        candidates.sort();
        let by_name = charts.iter().enumerate();
        let by_name = by_name
            .map(|(position, chart)| (chart.name(), position))
            .collect();
        for path in candidates {
            // The walk has already reported a file that cannot be opened.
            if let Ok(id) = store.load(&path, parent)
                && holds_values(store, id)
                && let Some(chart) = only_fit(
                    store,
                    &charts,
                    store.file(id),
                    named_in(&paths::display(&path, parent), &by_name),
                )
            {
                found.entry(chart.metadata.span.file).or_default().push(id);
            }
        }
    }
    found
}

fn list_candidates(store: &Store, directory: &Path, level: usize, found: &mut Vec<PathBuf>) {
    let entries = store.file_system().list(directory).unwrap_or_default();
    // The files in a chart's folder are that chart's own.
    if entries.iter().any(|(name, _)| name == "Chart.yaml") {
        return;
    }
    for (name, kind) in entries {
        let lowercase = name.to_string_lossy().to_lowercase();
        let is_yaml = lowercase.ends_with(".yaml") || lowercase.ends_with(".yml");
        if kind == EntryKind::Directory {
            if level < MOST_LEVELS && (level > 0 || is_folder_of_values(&lowercase)) {
                list_candidates(store, &directory.join(name), level + 1, found);
            }
        } else if is_yaml && (level > 0 || lowercase.contains("values")) {
            found.push(directory.join(name));
        }
    }
}

/// Gives the position of the chart whose name is in the path. Of several, it is the one with the
/// longest name, so that `web-api` names that chart and not also the chart `web`.
fn named_in(path: &str, by_name: &FxHashMap<&str, usize>) -> Option<usize> {
    let mut starts = vec![0];
    let mut named = Vec::new();
    for (end, letter) in path.char_indices().chain([(path.len(), '/')]) {
        if letter.is_alphanumeric() {
            continue;
        }
        for &start in &starts {
            let position = by_name.get(&path[start..end]);
            named.extend(position.map(|&position| (end - start, position)));
        }
        starts.push(end + letter.len_utf8());
    }
    named.into_iter().max().map(|(_, position)| position)
}

/// Gives the one chart that the values are for. `named` is the position of the chart that the file's
/// path names, and then no other is tried.
fn only_fit<'a>(
    store: &Store,
    charts: &[&'a Chart],
    values: &File,
    named: Option<usize>,
) -> Option<&'a Chart> {
    if let Some(chart) = named.map(|position| charts[position]) {
        return fits(store, chart, values).then_some(chart);
    }
    let mut fitting = charts.iter().filter(|chart| fits(store, chart, values));
    let first = fitting.next()?;
    fitting.next().is_none().then_some(first)
}

/// Tells whether the chart's defaults have most of the keys in the first two levels of the values.
fn fits(store: &Store, chart: &Chart, file: &File) -> bool {
    let defaults = chart.values.and_then(|id| store.file(id).root());
    let is_broken = Unrendered::of_file(file).is_some_and(|why| why.is_broken());
    let Some(values) = file.root().filter(|_| !is_broken) else {
        return defaults.is_some_and(|defaults| has_top_keys(defaults, file));
    };
    let mut known = 0;
    let mut all = 0;
    for entry in values.entries().filter(|entry| &*entry.key != "global") {
        let default = defaults.and_then(|defaults| defaults.entry(&entry.key));
        let mut dependencies = chart.dependencies.iter();
        let is_for_subchart = dependencies.any(|dependency| dependency.key == *entry.key);
        all += 1;
        known += usize::from(default.is_some() || is_for_subchart);
        // An empty default, such as `podLabels: {}`, takes any key.
        let Some(default) = default.filter(|default| default.entries().next().is_some()) else {
            continue;
        };
        for inner in entry.entries().filter(|_| !is_for_subchart) {
            all += 1;
            known += usize::from(default.entry(&inner.key).is_some());
        }
    }
    known > 0 && known * 100 >= all * KNOWN_PERCENT
}

/// Judges a file that does not parse by the keys that start its lines, so that its release reports
/// the syntax error. The line with the error may hold anything, so it counts only in the file's favour.
fn has_top_keys(defaults: &Node, file: &File) -> bool {
    let source = &file.source;
    let error = file.parsed().errors.first();
    let broken_line = error.map(|error| source.line_index(error.span.start as usize));
    let mut known = 0;
    let mut all = 0;
    for (index, line) in source.text.lines().enumerate() {
        let Some((key, _)) = line.split_once(':') else {
            continue;
        };
        if key.starts_with(char::is_alphabetic) {
            let is_known = defaults.entry(key).is_some();
            known += usize::from(is_known);
            all += usize::from(is_known || Some(index) != broken_line);
        }
    }
    known > 0 && known * 100 >= all * KNOWN_PERCENT
}
