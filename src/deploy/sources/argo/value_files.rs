//! Finds the `valueFiles` of an Argo CD source. An entry can hold variables, be a pattern, and
//! count from another source of the Application.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::environment::BuildEnvironment;
use super::file_search::{FileSearch, PatternKind};
use super::unknown_path;
use crate::deploy::sources::chart_finder::{ChartFinder, is_missing};
use crate::deploy::sources::place::located_chart::LocatedChart;
use crate::model::argo_application;
use crate::render::helm::{Layer, marks_in};
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, FileSystem, paths};
use crate::yaml::{Node, is_placeholder};

pub struct ValueFiles<'a> {
    pub finder: ChartFinder<'a>,
    pub environment: BuildEnvironment<'a>,
    pub located: &'a LocatedChart,
}

/// What one entry of `valueFiles` stands for.
struct ResolvedEntry<'a> {
    layers: Vec<Layer>,
    is_pattern: bool,
    /// The path holds a value that only the cluster knows.
    is_unknown: bool,
    /// The source whose repository the path counts from, if that is not the chart's.
    referenced: Option<&'a Node>,
}

impl<'a> ValueFiles<'a> {
    /// Gives one layer for each file. A file counts where it is first named, and a pattern leaves
    /// out the files that an entry of their own names.
    pub fn layers(&self, helm: &Node) -> Vec<Layer> {
        let mut entries: Vec<ResolvedEntry> = Vec::new();
        let mut earlier = Vec::new();
        for entry in helm.items_at("valueFiles") {
            let resolved = self.resolve(entry, &earlier);
            earlier.extend(resolved.layers.iter().filter_map(file_of));
            entries.push(resolved);
        }
        let mut named = FxHashSet::default();
        // A missing file is known to be missing only in a repository that is in sight.
        let mut in_sight = FxHashSet::default();
        for entry in &entries {
            for id in entry.layers.iter().filter_map(file_of) {
                named.extend((!entry.is_pattern).then_some(id));
                in_sight.extend(entry.referenced.and_then(repository_of));
            }
        }
        in_sight.extend(self.own_repository());

        let mut seen = FxHashSet::default();
        let mut layers = Vec::new();
        for entry in entries {
            let is_in_sight = entry
                .referenced
                .is_none_or(|other| repository_of(other).is_some_and(|url| in_sight.contains(url)));
            let may_be_absent = is_in_sight && helm.is_true_at("ignoreMissingValueFiles");
            for layer in entry.layers {
                let is_kept = match file_of(&layer) {
                    Some(id) => !(entry.is_pattern && named.contains(&id)) && seen.insert(id),
                    None => !(may_be_absent && is_missing(&layer)),
                };
                match layer {
                    _ if !is_kept => {}
                    // The unknown value may stand for more folders than were searched.
                    Layer::Hidden(why) if entry.is_unknown && why.cause == Cause::Missing => {
                        layers.push(Layer::hidden(Cause::Placeholder, why.span));
                    }
                    _ => layers.push(layer),
                }
            }
        }
        layers
    }

    /// Gives the URL of this repository, if the chart lies in it.
    fn own_repository(&self) -> Option<&'a str> {
        let url = self.environment.source.str_at("repoURL");
        url.filter(|_| self.located.is_local())
    }

    /// `earlier` are the files that the entries before this one name.
    fn resolve(&self, entry: &Node, earlier: &[FileId]) -> ResolvedEntry<'a> {
        let (referenced, named_at) = read_entry(self.environment, entry);
        let path = named_at.text().unwrap_or_default();
        let is_pattern =
            !named_at.unknown && !path.contains("://") && path.contains(['*', '?', '[']);
        let is_unknown = marks_in(path).next().is_some();
        let layers = match referenced {
            Some(_) if is_unknown => {
                let tops = self.finder.tops(self.environment.application);
                vec![unknown_path::values_file(
                    self.finder.store,
                    &tops,
                    path,
                    entry.span,
                    earlier,
                )]
            }
            Some(_) => self.in_referenced_source(path, is_pattern, &named_at),
            // The name may be that of a source which something out of sight adds.
            None if path.starts_with('/')
                && entry.text().is_some_and(|text| text.starts_with('$')) =>
            {
                vec![Layer::hidden(Cause::Placeholder, entry.span)]
            }
            None if is_pattern => self.matched_around_chart(path, &named_at),
            None => vec![self.located.values_file(self.finder, path, &named_at)],
        };
        ResolvedEntry {
            layers,
            is_pattern,
            is_unknown,
            referenced,
        }
    }

    fn matched_around_chart(&self, pattern: &str, named_at: &Node) -> Vec<Layer> {
        let pattern = match self.located.below_top(pattern) {
            Ok(pattern) => pattern,
            Err(cause) => return vec![Layer::hidden(cause, named_at.span)],
        };
        let system = self.located.chart.files.system(self.finder.store);
        let load = |name: &str| self.located.file_below_top(self.finder, name, named_at);
        matched(system, self.located.top(), &pattern, named_at, load)
    }

    /// Looks for a `$ref` path in this repository.
    fn in_referenced_source(&self, path: &str, is_pattern: bool, named_at: &Node) -> Vec<Layer> {
        let system = self.finder.store.file_system();
        let in_top = |top: &PathBuf| {
            let load = |name: &str| self.finder.values_file(top, top, name, named_at);
            if !is_pattern {
                return vec![load(path)];
            }
            // Without a checkout, the search could go through the whole disk.
            if path.starts_with('*') && system.checkout_root(top).is_none() {
                return vec![Layer::hidden(Cause::Missing, named_at.span)];
            }
            let pattern = paths::display(&paths::resolve(top, path), top);
            matched(system, top, &pattern, named_at, load)
        };
        let tops = self.finder.tops(self.environment.application);
        let mut candidates = tops.iter().map(in_top);
        let found = candidates.find(|layers| !layers.iter().all(is_missing));
        found.unwrap_or_else(|| vec![Layer::hidden(Cause::Missing, named_at.span)])
    }
}

/// Splits an entry into the source that its `$ref` names, if any, and its path with the variables
/// filled in.
fn read_entry<'a>(environment: BuildEnvironment<'a>, entry: &Node) -> (Option<&'a Node>, Node) {
    // With helm-secrets, the keys of a file are plain and its values are placeholders.
    let written = entry.text().unwrap_or_default();
    let written = written.strip_prefix("secrets://").unwrap_or(written);
    let reference = written.strip_prefix('$').and_then(|rest| {
        let (name, path) = rest.split_once('/')?;
        let mut sources = argo_application::sources(environment.application);
        Some((
            sources.find(|other| other.str_at("ref") == Some(name))?,
            path,
        ))
    });
    let (referenced, path) = reference.unzip();
    let path = path.unwrap_or(written);
    let path = Node {
        unknown: entry.text().is_none() || is_placeholder(path),
        ..Node::string(path, entry.span)
    };
    (referenced, environment.expand(&path))
}

/// Lists where in this repository the source's `$ref` files may lie. This is known even if its
/// chart is out of sight.
pub fn referenced_paths(finder: ChartFinder, environment: BuildEnvironment) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in environment.source.items_at("helm.valueFiles") {
        let (referenced, path) = read_entry(environment, entry);
        if let Some(path) = referenced.and(path.as_str()) {
            let tops = finder.tops(environment.application);
            found.extend(tops.iter().map(|top| paths::resolve(top, path)));
        }
    }
    found
}

/// Loads each file that the pattern matches. A pattern without a match counts as a missing file.
fn matched(
    system: &dyn FileSystem,
    top: &Path,
    pattern: &str,
    named_at: &Node,
    load: impl Fn(&str) -> Layer,
) -> Vec<Layer> {
    match FileSearch::new(system).matching(top, pattern, PatternKind::DoubleStarFiles) {
        Ok(names) if names.is_empty() => vec![Layer::hidden(Cause::Missing, named_at.span)],
        Ok(names) => names.iter().map(|name| load(name)).collect(),
        Err(why) => {
            let unrendered = Unrendered::new(Cause::Unreadable, named_at.span);
            vec![Layer::Hidden(unrendered.because(why).into_change())]
        }
    }
}

fn file_of(layer: &Layer) -> Option<FileId> {
    match layer {
        Layer::File(id) => Some(*id),
        _ => None,
    }
}

/// An unknown URL counts too, since the same text is the same repository.
fn repository_of(source: &Node) -> Option<&str> {
    source.get("repoURL")?.text()
}
