//! The values of a release that are meant for autoscaling, and that no template can read.

use std::cell::{LazyCell, OnceCell};

use rustc_hash::{FxHashMap, FxHashSet};

use super::layer::Layer;
use super::reads::Reads;
use super::release::Release;
use super::template::ChartFile;
use crate::load::Store;
use crate::suggest::{is_typo, nearest};
use crate::yaml::{Key, Node, Step};

/// Unread keys of one map.
pub struct UnusedValues<'a> {
    /// The keys that lead to the map.
    pub parent: Vec<&'a str>,
    pub entries: Vec<&'a Node>,
    /// For the first of them: a path that the chart does read, and that was probably meant.
    pub meant: Option<String>,
    /// The keys that the chart reads in that map.
    pub read_here: Vec<String>,
}

pub fn is_about_autoscaling(key: &str) -> bool {
    let key = key.to_lowercase();
    ["hpa", "vpa", "keda", "scaledobject", "autoscale"].contains(&key.as_str())
        || ["autoscaling", "podautoscaler"]
            .iter()
            .any(|it| key.ends_with(it))
        || is_typo(&key, "autoscaling") && key != "autoscaler"
}

pub fn unused_values<'a>(store: &'a Store, release: &'a Release) -> Vec<UnusedValues<'a>> {
    let defaults = release
        .chart
        .values
        .filter(|_| !release.ignores_defaults)
        .and_then(|id| store.file(id).root());
    let layers: Vec<&Node> = defaults
        .into_iter()
        .chain(release.layers.iter().flat_map(|it| it.maps(store)))
        .collect();
    let reads = LazyCell::new(|| Reads::of(store, &release.chart));
    let (words_in_actions, homes, found) = Default::default();
    let mut search = Search {
        store,
        release,
        layers: &layers,
        reads: &|| &*reads,
        words_in_actions,
        homes,
        found,
    };
    layers
        .iter()
        .for_each(|layer| search.visit(layer, &mut Vec::new(), false));
    search.found
}

struct Search<'s, 'a> {
    store: &'a Store,
    release: &'a Release,
    layers: &'s [&'a Node],
    reads: &'s dyn Fn() -> &'s Reads,
    words_in_actions: OnceCell<FxHashSet<String>>,
    homes: FxHashMap<Key, Option<Vec<&'s str>>>,
    found: Vec<UnusedValues<'a>>,
}

impl<'a> Search<'_, 'a> {
    fn visit(&mut self, map: &'a Node, path: &mut Vec<&'a str>, is_in_block: bool) {
        let mut unread = Vec::new();
        for entry in map
            .entries()
            .filter(|it| !it.unknown && !self.is_anchored(it))
            .collect::<Vec<_>>()
        {
            path.push(&entry.key);
            let is_meant = is_in_block || is_about_autoscaling(&entry.key);
            if !(is_meant && (is_blank(entry) || self.is_off(path))) {
                if is_meant && !(self.reads)().covers(path) {
                    unread.extend((!self.is_named_in_text(path)).then_some(entry));
                } else {
                    self.visit(entry, path, is_meant);
                }
            }
            path.pop();
        }
        if let Some(first) = unread.first() {
            let reads = (self.reads)();
            let read_here = reads.keys_at(path);
            let misspelt = nearest(&first.key, read_here.iter().copied())
                .map(|key| [&path[..], &[key]].concat());
            let meant = misspelt
                .or_else(|| {
                    (!is_in_block).then(|| {
                        self.homes
                            .entry(first.key)
                            .or_insert_with(|| reads.home_of(&first.key))
                            .clone()
                    })?
                })
                .map(|it| it.join("."));
            self.found.push(UnusedValues {
                parent: path.clone(),
                entries: unread,
                meant,
                read_here: read_here.into_iter().map(String::from).collect(),
            });
        }
    }

    /// An alias may carry the value to a key that is read.
    fn is_anchored(&self, entry: &Node) -> bool {
        self.store.text(entry.span).starts_with('&')
    }

    /// Whether the block or the component at or above `path` ends up with `enabled: false`.
    fn is_off(&self, path: &[&str]) -> bool {
        (1..=path.len()).any(|length| {
            let steps: Vec<Step> = path[..length]
                .iter()
                .chain(&["enabled"])
                .map(|&key| Step::Key(key.into()))
                .collect();
            let set = self.release.layers.iter().rev().find_map(|it| {
                if let Layer::Set(path, value) = it {
                    (*path == steps).then_some(value)
                } else {
                    None
                }
            });
            set.or_else(|| {
                self.layers
                    .iter()
                    .rev()
                    .find_map(|layer| layer.descend(&steps))
            })
            .is_some_and(|it| it.as_bool() == Some(false))
        })
    }

    /// Whether a string in the values, or a file of the chart, may read it through `tpl`.
    fn is_named_in_text(&self, path: &[&str]) -> bool {
        let words = self
            .words_in_actions
            .get_or_init(|| self.find_words_in_actions());
        path.iter().rev().take(2).any(|&key| words.contains(key))
    }

    fn find_words_in_actions(&self) -> FxHashSet<String> {
        let (chart, store, mut words) = (&self.release.chart, self.store, FxHashSet::default());
        let mut add = |text: &str| {
            let actions = text
                .split("{{")
                .skip(1)
                .filter_map(|it| it.split("}}").next());
            words.extend(
                actions
                    .flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_'))
                    .map(String::from),
            );
        };
        let values = chart
            .tree()
            .into_iter()
            .filter_map(|it| it.values)
            .chain(self.release.layers.iter().map(Layer::file));
        let uses_files = chart
            .templates
            .iter()
            .any(|it| it.text(store).contains(".Files") && it.text(store).contains("tpl"));
        values.for_each(|id| add(&store.file(id).source.text));
        for name in if uses_files {
            chart.files.names(store)
        } else {
            &[]
        } {
            if let ChartFile::Text(text) = chart.files.get(store, name) {
                add(&text);
            }
        }
        words
    }
}

/// A value that asks for nothing.
fn is_blank(node: &Node) -> bool {
    node.is_null()
        || node.as_bool() == Some(false)
        || node.as_str() == Some("")
        || (node.is_collection() && node.children().iter().all(is_blank))
}
