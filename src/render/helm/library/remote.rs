//! Holds what loading a remote chart needs besides the library: the choice of a version, the
//! reference that a dependency makes, and values that are given as a URL.

use crate::load::Store;
use crate::render::helm::chart::Chart;
use crate::render::helm::chart_files::ChartFiles;
use crate::render::helm::layer::Layer;
use crate::render::helm::template::{parse_version, satisfies};
use crate::render::unrendered::find_fetched_file;
use crate::source::{RemoteChart, Span};
use crate::yaml::{Node, is_placeholder};

impl Chart {
    /// Chooses as Helm does: the version that is written just as it is wanted, or else the newest
    /// that fits. With nothing wanted, that is the newest which is no pre-release.
    pub fn choose_version<'a>(
        versions: impl Iterator<Item = &'a str>,
        wanted: Option<&str>,
    ) -> Option<&'a str> {
        let range = wanted.unwrap_or("*");
        versions
            .filter(|&version| version == range || satisfies(version, range) == Some(true))
            .max_by_key(|&version| (version == range, parse_version(version)))
    }
}

/// Gives the text of a version, which YAML may have read as a number. An unknown version is
/// given as a placeholder, since no version at all would mean the newest.
pub fn version_text(version: Option<&Node>) -> Option<String> {
    let version = version?;
    let text = version.scalar_text().map(String::from);
    if version.unknown && !text.as_deref().is_some_and(is_placeholder) {
        return Some("${unknown}".into());
    }
    text
}

/// Gives the chart that an entry of `dependencies` refers to. The lock file pins the version, as it
/// does for `helm dependency build`, unless the entry has moved on since.
pub fn dependency_reference(store: &Store, files: &ChartFiles, entry: &Node) -> RemoteChart {
    let name = entry.str_at("name").unwrap_or_default();
    let repository = entry.get("repository").and_then(Node::text);
    let range = version_text(entry.get("version"));
    let locked = ["Chart.lock", "requirements.lock"]
        .into_iter()
        .filter(|file| files.may_read(store, &files.directory.join(file)))
        .find_map(|file| store.file(files.load(store, file).ok()?).root());
    let pinned = locked
        .map_or(&[][..], |lock| lock.items_at("dependencies"))
        .iter()
        .filter(|pin| pin.str_at("name") == Some(name) && pin.str_at("repository") == repository)
        .filter_map(|pin| version_text(pin.get("version")))
        .find(|version| satisfies(version, range.as_deref().unwrap_or("*")) == Some(true));
    let repository = repository.filter(|url| !url.starts_with("file://"));
    RemoteChart::new(repository, name, pinned.or(range).as_deref())
}

impl Layer {
    /// Makes the layer for a values file whose URL is written at `named_at`.
    pub fn of_url(store: &Store, url: &str, named_at: Span) -> Layer {
        match find_fetched_file(store, url, named_at) {
            Ok(path) => Layer::of_path(store, &path, named_at),
            Err(why) => Layer::Hidden(why.into_change()),
        }
    }
}
