//! Records which values a chart's templates can read, as a tree of keys.

use std::collections::BTreeMap;

use compact_str::CompactString;

/// This key in a path stands for any key of a map or any item of a list.
pub const ANY: &str = "*";

/// The keys that are read below one value.
#[derive(Default)]
pub struct Reads {
    keys: BTreeMap<CompactString, Reads>,
    /// All of the value is printed, or passed to something that may read any part of it.
    pub is_whole: bool,
}

impl Reads {
    /// Counts every value as read.
    pub fn everything() -> Reads {
        Reads {
            is_whole: true,
            ..Reads::default()
        }
    }

    /// Tells whether a template can read the value at `path`, or something below it.
    pub fn covers(&self, path: &[&str]) -> bool {
        let Some((key, rest)) = path.split_first().filter(|_| !self.is_whole) else {
            return true;
        };
        [*key, ANY]
            .iter()
            .filter_map(|name| self.keys.get(*name))
            .any(|below| below.covers(rest))
    }

    /// Gives the keys that templates name directly below `path`.
    pub fn keys_at(&self, path: &[&str]) -> Vec<&str> {
        self.below(path)
            .into_iter()
            .flat_map(|below| below.keys.keys())
            .map(CompactString::as_str)
            .filter(|key| *key != ANY)
            .collect()
    }

    /// Gives what is read below `path`, if templates name that path.
    pub fn below(&self, path: &[&str]) -> Option<&Reads> {
        path.iter()
            .try_fold(self, |reads, key| reads.keys.get(*key))
    }

    /// Gives the shortest path at which templates name `key`.
    pub fn shortest_path_to(&self, key: &str) -> Option<Vec<&str>> {
        let below = self.keys.iter().filter_map(|(name, reads)| {
            let rest = if name.as_str() == key {
                Vec::new()
            } else {
                reads.shortest_path_to(key)?
            };
            Some([vec![name.as_str()], rest].concat())
        });
        below.min_by_key(Vec::len)
    }

    /// Marks the path as read, and gives its node.
    pub fn at(&mut self, path: &[&str]) -> &mut Reads {
        path.iter().fold(self, |reads, key| {
            reads.keys.entry((*key).into()).or_default()
        })
    }
}
