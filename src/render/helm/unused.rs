//! Finds the values of a release that are meant for autoscaling, but that no template can read.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layer::Layer;
use super::read_walker::find_reads;
use super::reads::Reads;
use super::release::Release;
use super::template::ChartFile;
use crate::load::Store;
use crate::suggest::words::{Words, are_opposites};
use crate::suggest::{is_typo, nearest};
use crate::yaml::{MapKey, Node, Step};

/// The keys of one map that no template reads.
pub struct UnusedValues<'a> {
    /// The keys that lead to the map.
    pub parent: Vec<&'a str>,
    pub entries: Vec<&'a Node>,
    /// A path that the chart does read, and that the first of the entries probably meant.
    pub meant: Option<String>,
    /// The keys that the chart reads in that map.
    pub read_here: Vec<String>,
}

pub fn is_about_autoscaling(key: &str) -> bool {
    let key = key.to_lowercase();
    ["hpa", "vpa", "keda", "scaledobject", "autoscale"].contains(&key.as_str())
        || ["autoscaling", "podautoscaler"]
            .iter()
            .any(|suffix| key.ends_with(suffix))
        || is_typo(&key, "autoscaling") && key != "autoscaler"
}

/// A `--set` counts only if the release has it as a map.
pub fn unused_values<'a>(store: &'a Store, release: &'a Release) -> Vec<UnusedValues<'a>> {
    let defaults = release
        .chart
        .values
        .filter(|_| !release.ignores_defaults)
        .and_then(|id| store.file(id).root());
    let layers: Vec<&Node> = defaults
        .into_iter()
        .chain(release.layers.iter().flat_map(|layer| layer.maps(store)))
        .collect();
    let mut search = UnusedSearch {
        store,
        release,
        layers: &layers,
        words_in_actions: OnceCell::new(),
        paths_by_key: FxHashMap::default(),
        found: Vec::new(),
    };
    for layer in &layers {
        search.visit(layer, &mut Vec::new(), false);
    }
    search.found
}

struct UnusedSearch<'s, 'a> {
    store: &'a Store,
    release: &'a Release,
    layers: &'s [&'a Node],
    words_in_actions: OnceCell<FxHashSet<String>>,
    paths_by_key: FxHashMap<MapKey, Option<Vec<&'a str>>>,
    found: Vec<UnusedValues<'a>>,
}

impl<'a> UnusedSearch<'_, 'a> {
    fn reads(&self) -> &'a Reads {
        find_reads(self.store, &self.release.chart)
    }

    /// Looks for unread keys in `map`, which lies at `path`. `is_in_block` says that a key above it
    /// is about autoscaling.
    fn visit(&mut self, map: &'a Node, path: &mut Vec<&'a str>, is_in_block: bool) {
        let mut unread = Vec::new();
        for entry in map
            .entries()
            .filter(|entry| !entry.unknown && !self.is_anchored(entry))
            .collect::<Vec<_>>()
        {
            path.push(&entry.key);
            let is_meant = is_in_block || is_about_autoscaling(&entry.key);
            if !(is_meant && (is_blank(entry) || self.is_off(path))) {
                if is_meant && !self.reads().covers(path) {
                    if !self.is_named_in_text(path) {
                        unread.push(entry);
                    }
                } else {
                    self.visit(entry, path, is_meant);
                }
            }
            path.pop();
        }
        if let Some(first) = unread.first() {
            let reads = self.reads();
            let read_here = reads.keys_at(path);
            let spellings = read_here.iter().copied();
            let spellings = spellings.filter(|key| !are_opposites(&first.key, key));
            let misspelt = nearest(&first.key, spellings).map(|key| [&path[..], &[key]].concat());
            let meant = misspelt
                .or_else(|| {
                    if is_in_block {
                        return meant_in_block(reads, path, &first.key);
                    }
                    self.paths_by_key
                        .entry(first.key)
                        .or_insert_with(|| reads.shortest_path_to(&first.key))
                        .clone()
                })
                .map(|keys| keys.join("."));
            self.found.push(UnusedValues {
                parent: path.clone(),
                entries: unread,
                meant,
                read_here: read_here.into_iter().map(String::from).collect(),
            });
        }
    }

    /// Tells whether the value has a YAML anchor. An alias may then carry it to a key that is read.
    fn is_anchored(&self, entry: &Node) -> bool {
        self.store.text(entry.span).starts_with('&')
    }

    /// Tells whether the block or the component at or above `path` ends up with `enabled: false`.
    fn is_off(&self, path: &[&str]) -> bool {
        (1..=path.len()).any(|length| {
            let steps: Vec<Step> = path[..length]
                .iter()
                .chain(&["enabled"])
                .map(|&key| Step::Key(key.into()))
                .collect();
            let mut layers = self.layers.iter().rev();
            layers
                .find_map(|layer| layer.descend(&steps))
                .is_some_and(|enabled| enabled.as_bool() == Some(false))
        })
    }

    /// Tells whether a string in the values, or a file of the chart, may read the value at `path`
    /// through `tpl`.
    fn is_named_in_text(&self, path: &[&str]) -> bool {
        let words = self
            .words_in_actions
            .get_or_init(|| self.find_words_in_actions());
        path.iter().rev().take(2).any(|&key| words.contains(key))
    }

    fn find_words_in_actions(&self) -> FxHashSet<String> {
        let chart = &self.release.chart;
        let store = self.store;
        let mut words = FxHashSet::default();
        let mut add = |text: &str| {
            let actions = text
                .split("{{")
                .skip(1)
                .filter_map(|rest| rest.split("}}").next());
            words.extend(
                actions
                    .flat_map(|action| {
                        action.split(|character: char| {
                            !character.is_alphanumeric() && character != '_'
                        })
                    })
                    .map(String::from),
            );
        };
        let values = chart
            .tree()
            .into_iter()
            .filter_map(|member| member.values)
            .chain(self.release.layers.iter().map(Layer::file));
        let uses_files = chart.templates.iter().any(|template| {
            template.text(store).contains(".Files") && template.text(store).contains("tpl")
        });
        for id in values {
            add(&store.file(id).source.text);
        }
        if uses_files {
            for name in chart.files.names(store) {
                if let ChartFile::Text(text) = chart.files.get(store, name) {
                    add(&text);
                }
            }
        }
        words
    }
}

/// Finds the path that a key in the autoscaling block at `path` was meant to have. That is the same
/// key at another depth of the block, or else a like name beside it.
fn meant_in_block<'a>(reads: &'a Reads, path: &[&'a str], key: &str) -> Option<Vec<&'a str>> {
    let top = path.iter().position(|key| is_about_autoscaling(key))?;
    for length in (top + 1..=path.len()).rev() {
        let block = &path[..length];
        if let Some(rest) = reads
            .below(block)
            .and_then(|below| below.shortest_path_to(key))
        {
            return Some([block, &rest].concat());
        }
    }
    let words = Words::of(key);
    let extra_words = |name: &str| {
        words
            .difference(&Words::of(name), &Words::default())?
            .extra_words()
    };
    let names = reads.keys_at(path).into_iter();
    let (_, name) = names
        .filter_map(|name| Some((extra_words(name)?, name)))
        .min()?;
    Some([path, &[name]].concat())
}

/// Tells whether the value asks for nothing: it is null, false or empty, or holds only such values.
fn is_blank(node: &Node) -> bool {
    node.is_null()
        || node.as_bool() == Some(false)
        || node.as_str() == Some("")
        || (node.is_collection() && node.children().iter().all(is_blank))
}
