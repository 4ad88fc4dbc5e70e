//! Declares the releases that the user states: with `releases` in the config file, or with
//! `--helm-values`.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::declarations::Declarations;
use super::path_pattern::{PathMatch, PathPattern, Piece, TooManyMatches, find_matches, pieces_of};
use super::source::{Repository, Source};
use crate::config::{ChartRelease, has_placeholder, placeholders};
use crate::deploy::units::DeployedRelease;
use crate::load::Store;
use crate::render::helm::{Layer, Release, ReleaseBasis};
use crate::render::{Cause, Unrendered};
use crate::source::{LoadError, Origin, RemoteChart, Span, paths};
use crate::yaml::Node;

/// The name that `helm template` gives to a release that has none.
const DEFAULT_NAME: &str = "release-name";

pub struct ConfigFile;

impl Source for ConfigFile {
    fn declare_from_files(&self, repository: &Repository, declarations: &mut Declarations) {
        if repository.takes_declared_releases() {
            for entry in &repository.config.releases {
                declare_entry(repository, entry, declarations);
            }
            return;
        }
        // `--helm-values` releases every chart of the input with the same files.
        let files = &repository.config.helm_values;
        for local in &repository.charts.installable {
            let mut release = Release::new(
                local.chart.clone(),
                ReleaseBasis::Declared,
                repository.finder.kubernetes,
            );
            release.layers =
                load_values(repository.store, files, &repository.tree.root, declarations);
            let names = files
                .iter()
                .map(|path| paths::display(path, paths::directory_of(path)));
            let title = names.collect::<Vec<_>>().join(", ");
            declarations
                .releases
                .push(DeployedRelease::new(release, title));
        }
    }
}

/// Declares one release for each set of files that fits the entry and belongs to the input.
fn declare_entry(repository: &Repository, entry: &ChartRelease, declarations: &mut Declarations) {
    let store = repository.store;
    let root = &repository.tree.root;
    let written = find_written(store, entry);
    let declared_at = position_of(store, entry, written);
    let patterns: Vec<_> = entry.paths().map(|path| pattern(store, path)).collect();
    let config_path = config_path(repository, entry);
    let matches = match find_matches(store, config_path, &patterns) {
        Ok(matches) => matches,
        Err(TooManyMatches) => {
            let why = "the placeholders of a release fit in too many ways";
            let unrendered = Unrendered::new(Cause::PastBound, declared_at).because(why);
            return declarations.unread.push(unrendered);
        }
    };
    let holds_config = config_path.starts_with(root);
    if matches.is_empty() && holds_config {
        let why = "no set of files fits the paths of this release";
        let unrendered = Unrendered::new(Cause::Missing, declared_at).because(why);
        declarations.unread.push(unrendered);
    }
    // The last values file is the most specific one, so each that fits is meant to be a release.
    if let Some(last) = entry.values.len().checked_sub(1)
        && !matches.is_empty()
    {
        let taken: FxHashSet<_> = matches.iter().map(|found| &found.paths[last]).collect();
        let alone = find_matches(store, config_path, &patterns[last..=last]).unwrap_or_default();
        for path in alone.iter().flat_map(|found| &found.paths) {
            if path.starts_with(root) && !taken.contains(path) {
                let name = paths::display(path, root);
                let why = format!("`{name}` fits this release, and lacks one of the other paths");
                let unrendered = Unrendered::new(Cause::Missing, declared_at).because(why);
                declarations.unread.push(unrendered);
            }
        }
    }
    // `--new-since` applies today's config to the earlier revision too. The version is read from
    // that revision's own file, or an upgrade of the chart would change nothing.
    let version = match written {
        Some(node) => node.get("version").and_then(Node::scalar_text),
        None => entry.version.as_deref().map(Into::into),
    };
    let remote = entry.is_remote().then(|| {
        let chart = entry.chart.to_string_lossy();
        RemoteChart::new(entry.repository.as_deref(), &chart, version.as_deref())
    });
    for found in matches {
        let is_in_input = found.paths.iter().any(|path| path.starts_with(root))
            || (found.paths.is_empty() && holds_config);
        if is_in_input {
            declare_match(
                repository,
                entry,
                &found,
                remote.as_ref(),
                declared_at,
                declarations,
            );
        }
    }
}

fn declare_match(
    repository: &Repository,
    entry: &ChartRelease,
    found: &PathMatch,
    remote: Option<&RemoteChart>,
    declared_at: Span,
    declarations: &mut Declarations,
) {
    let finder = repository.finder;
    let (files, local_chart) = found.paths.split_at(entry.values.len());
    let chart = match (remote, local_chart) {
        (Some(remote), _) => {
            declarations.installed_charts.insert(remote.name().into());
            finder.remote(remote, declared_at)
        }
        (None, [path])
            if !repository
                .store
                .may_read(path, config_path(repository, entry)) =>
        {
            Err(Unrendered::new(Cause::Outside, declared_at))
        }
        (None, [path]) => match finder.library.load_named(repository.store, path) {
            Ok(chart) => Ok(chart),
            Err(why) => {
                declarations.failures.insert(path.clone(), why);
                return;
            }
        },
        (None, _) => return,
    };
    declarations.given_values.extend(files.iter().cloned());
    let from = config_path(repository, entry);
    let layers = load_values(repository.store, files, from, declarations);
    let fill = |text: &Option<String>| found.fill(&pieces(text.as_deref()?));
    let name = fill(&entry.name).unwrap_or(DEFAULT_NAME.into());
    let title = title(&name, files, found);
    let values: Vec<_> = layers.iter().map(Layer::file).collect();
    declarations.add_installed(declared_at, &title, &values, || {
        let mut release = finder.release(chart?, name, fill(&entry.namespace).as_deref());
        release.layers = layers;
        let mut deployed = DeployedRelease::new(release, title.clone());
        // The last values file is the most specific one, so its directory tells which environment
        // this is.
        if let Some(path) = files.last() {
            deployed.directory = paths::directory_of(path).into();
        } else if remote.is_some() {
            deployed.directory = repository.tree.root.clone();
        }
        Ok(deployed)
    });
}

/// Names a release by what tells it from the entry's others, or else by its name and its files.
fn title(name: &str, files: &[PathBuf], found: &PathMatch) -> String {
    let mut parts = Vec::new();
    for (variable, value) in &found.variables {
        parts.push(format!("{}={value}", variable.trim_matches(['{', '}'])));
    }
    if parts.is_empty() {
        if name != DEFAULT_NAME {
            parts.push(name.into());
        }
        for path in files {
            parts.push(paths::display(path, paths::directory_of(path)));
        }
    }
    parts.join(", ")
}

/// Gives the file whose references the entry's paths count as.
fn config_path<'a>(repository: &'a Repository, entry: &'a ChartRelease) -> &'a Path {
    match entry.written.as_deref() {
        Some((path, _)) => path,
        None => &repository.tree.root,
    }
}

/// Finds the entry in the config file's text. Its version may differ there.
fn find_written<'a>(store: &'a Store, entry: &ChartRelease) -> Option<&'a Node> {
    let (config_path, written) = entry.written.as_deref()?;
    let config = store.file(store.load_admitted(config_path).ok()?).root()?;
    let is_entry = |node: &&Node| {
        let values = node.items_at("values").iter();
        let given = written.values.iter().map(|path| path.to_str());
        let text = |key| node.get(key).and_then(Node::text);
        text("chart") == written.chart.to_str()
            && text("name") == written.name.as_deref()
            && text("namespace") == written.namespace.as_deref()
            && values.map(Node::text).eq(given)
    };
    let has_version = |node: &&Node| {
        node.get("version").and_then(Node::scalar_text).as_deref() == entry.version.as_deref()
    };
    let mut candidates = config.items_at("releases").iter().filter(is_entry);
    candidates.clone().find(has_version).or(candidates.next())
}

/// Gives the text that findings about the entry point at. A program that calls the library gives an
/// entry without a file, so its chart's name stands in for one.
fn position_of(store: &Store, entry: &ChartRelease, written: Option<&Node>) -> Span {
    if let Some(chart) = written.and_then(|node| node.get("chart")) {
        return chart.head();
    }
    let name = paths::display(&entry.chart, paths::directory_of(&entry.chart));
    let length = name.len();
    let id = store.add_stream("releases".into(), Some(name), Origin::Repository);
    Span::new(id, 0..length)
}

/// Splits a path before its first name with a placeholder. A file or a folder that really has
/// braces in its name is taken as it is.
fn pattern(store: &Store, path: &Path) -> PathPattern {
    let is_fixed = |start: &&Path| !has_placeholder(start) || store.file_system().exists(start);
    let base = path.ancestors().find(is_fixed).unwrap_or(path);
    let rest = path.strip_prefix(base).unwrap_or(path);
    let names: Vec<_> = rest.iter().map(|name| name.to_string_lossy()).collect();
    PathPattern::new(base, &pieces(&names.join("/")))
}

fn pieces(text: &str) -> Vec<Piece> {
    pieces_of(text, placeholders(text))
}

fn load_values(
    store: &Store,
    files: &[PathBuf],
    from: &Path,
    declarations: &mut Declarations,
) -> Vec<Layer> {
    let mut layers = Vec::new();
    for path in files {
        let why = match store.load(path, from) {
            Ok(id) => {
                layers.push(Layer::File(id));
                continue;
            }
            Err(LoadError::Unreadable(why)) => why,
            Err(LoadError::Outside) => "it lies outside the repository".into(),
            Err(LoadError::Missing) => "it is no file of values".into(),
        };
        declarations.failures.insert(path.clone(), why);
    }
    layers
}
