//! Splits helmfiles into their parts, and keeps those that are the same in every environment.
//!
//! A helmfile is read once for each environment. Reading the list of all environments each time
//! would take quadratic time.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::load::Store;
use crate::render::helmfile::{ParsedTemplates, is_open};
use crate::source::{FileId, Span};
use crate::yaml::{Node, Value};

pub const DEFAULT_ENVIRONMENT: &str = "default";

/// The helmfile that is being put together, and the start of a part in it or in one of its bases.
pub type PartKey = (FileId, Span);

/// What the readings of all environments share.
#[derive(Default)]
pub struct Parts {
    ranges: DashMap<FileId, Arc<[Range<usize>]>, FxBuildHasher>,
    pub parsed: ParsedTemplates,
    /// This grows only between readings, so that none depends on the speed of another thread.
    pub fixed: FixedParts,
}

#[derive(Default)]
pub struct FixedParts(FxHashMap<PartKey, FixedPart>);

struct FixedPart {
    spec: Node,
    /// The position of each environment that the part defines.
    positions: FxHashMap<String, usize>,
}

impl Parts {
    pub fn ranges(&self, store: &Store, file: FileId) -> Arc<[Range<usize>]> {
        let split = || split(&store.file(file).source.text).into();
        self.ranges.entry(file).or_insert_with(split).clone()
    }
}

impl FixedParts {
    pub fn extend(&mut self, more: FixedParts) {
        self.0.extend(more.0);
    }

    /// Keeps a part that no template changes. The caller takes note of all its environments.
    pub fn keep(&mut self, key: PartKey, spec: &Node) {
        let environments = spec.entry("environments");
        if environments.is_some_and(|all| all.unknown || is_open(all)) {
            return;
        }
        let names = environments.map_or(&[][..], Node::children).iter();
        let part = FixedPart {
            spec: spec.clone(),
            positions: names.map(|entry| entry.key.to_string()).zip(0..).collect(),
        };
        self.0.insert(key, part);
    }

    /// Gives a part that was kept. Of its environments, only the named one and `default` are left,
    /// and the first, which shows that it has some.
    pub fn kept(&self, key: PartKey, environment: &str) -> Option<Node> {
        let FixedPart { spec, positions } = self.0.get(&key)?;
        let mut spec = spec.clone();
        if let Some(all) = spec.entry_mut("environments")
            && !positions.is_empty()
        {
            let named = [environment, DEFAULT_ENVIRONMENT].map(|name| positions.get(name).copied());
            let wanted: BTreeSet<usize> = named.into_iter().flatten().chain([0]).collect();
            let entries = wanted
                .iter()
                .map(|&position| all.children()[position].clone());
            all.value = Value::Map(entries.collect());
        }
        Some(spec)
    }
}

fn split(text: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        if offset > start && matches!(line, "---\n" | "---\r\n") {
            parts.push(start..offset);
            start = offset + line.len();
        }
        offset += line.len();
    }
    parts.push(start..text.len());
    parts
}
