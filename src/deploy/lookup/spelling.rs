//! Tells from a release's inputs whether it can render a given name, without rendering it.
//!
//! Templates join words to names, as in `{{ .Release.Name }}-cache`, but they make up no words. So
//! each word of a rendered name is written in the chart, the values or the release's declaration.

use dashmap::DashMap;
use regex::{Regex, RegexBuilder};
use rustc_hash::FxBuildHasher;

use crate::load::Store;
use crate::render::helm::{Layer, Release};
use crate::source::FileId;
use crate::yaml::Node;

/// A name, with the answers for the files that were searched for its words.
pub struct Spelling {
    words: Vec<Word>,
}

struct Word {
    pattern: Regex,
    in_files: DashMap<FileId, bool, FxBuildHasher>,
}

impl Spelling {
    pub fn of(name: &str) -> Spelling {
        let words = name.split(|letter: char| !letter.is_ascii_alphabetic());
        Spelling {
            words: words.filter_map(Word::new).collect(),
        }
    }

    pub fn may_come_from(&self, store: &Store, release: &Release) -> bool {
        self.words.iter().all(|word| word.is_in(store, release))
    }
}

impl Word {
    fn new(word: &str) -> Option<Word> {
        // Helm itself supplies these words, and a single letter is in every file.
        if word.len() < 2 || ["default", "helm"].contains(&&*word.to_ascii_lowercase()) {
            return None;
        }
        // A chart that reads its other files may find any word there.
        let mut builder = RegexBuilder::new(&format!(r"(?i:{word})|\.Files"));
        Some(Word {
            pattern: builder.unicode(false).build().ok()?,
            in_files: DashMap::with_hasher_and_shard_amount(FxBuildHasher, 4),
        })
    }

    fn is_in(&self, store: &Store, release: &Release) -> bool {
        let is_in_file = |id: FileId| {
            let search = || self.pattern.is_match(&store.file(id).source.text);
            *self.in_files.entry(id).or_insert_with(search)
        };
        let is_in_layer = |layer: &Layer| match layer {
            Layer::File(id) => is_in_file(*id),
            Layer::Values(node) | Layer::Set(_, node) => self.is_in_node(node),
            Layer::Hidden(_) => false,
        };
        let mut names = std::iter::once(&release.name).chain(&release.namespace);
        let charts = release.chart.tree();
        let mut requirements = charts.iter().flat_map(|chart| &chart.requirements);
        names.any(|name| self.pattern.is_match(name))
            || release.chart.file_ids().any(is_in_file)
            || requirements.any(|entry| self.is_in_node(entry))
            || release.layers.iter().any(is_in_layer)
    }

    fn is_in_node(&self, node: &Node) -> bool {
        self.pattern.is_match(&node.key)
            || node.text().is_some_and(|text| self.pattern.is_match(text))
            || node.children().iter().any(|child| self.is_in_node(child))
    }
}
