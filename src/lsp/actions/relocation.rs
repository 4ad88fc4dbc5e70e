//! Moves an entry into the map in which it belongs, and merges it with what is set there.

use std::sync::Arc;

use super::action::{Action, Change};
use super::entry::{self, Entry};
use crate::lsp::cursor::Cursor;
use crate::source::SourceFile;
use crate::yaml::Node;

/// This stands for an item of a list, or for any key, in a path of keys.
pub const ANY: &str = "*";

/// The entry under a cursor, with the nodes above it that its path leads through.
pub struct Stray<'a> {
    source: &'a Arc<SourceFile>,
    /// These end with the entry, and there are at least two.
    nodes: &'a [Node],
    /// The keys that lead to the first of the nodes.
    above: &'a [&'a str],
}

impl<'a> Stray<'a> {
    /// Takes the path at which a finding knows the entry. The file may have only the end of that
    /// path, as a values file has for a block that a template copies.
    pub fn new(source: &'a Arc<SourceFile>, cursor: &'a Cursor, path: &'a [&str]) -> Option<Self> {
        let is_step = |(node, key): &(&Node, &&str)| {
            node.key == **key || (node.key.is_empty() && **key == ANY)
        };
        let from_end = cursor.nodes[1..].iter().rev().zip(path.iter().rev());
        let shared = from_end.take_while(is_step).count();
        let steps = shared.checked_sub(usize::from(shared < path.len()))?;
        (cursor.is_on_key && steps > 0).then(|| Stray {
            source,
            nodes: &cursor.nodes[cursor.nodes.len() - steps - 1..],
            above: &path[..path.len() - steps],
        })
    }

    /// Lists the ways to bring the entry to the path `meant`. If that is set already, the entry can
    /// be merged into it, or removed.
    pub fn actions(&self, meant: &[&str]) -> Vec<Action> {
        let Some((home, keys)) = self.home(meant) else {
            return Vec::new();
        };
        let key = self.entry().key;
        let place = meant.join(".").replace(".*", "[]");
        let mut choices = Vec::new();
        if home.entry(keys[0]).is_some() {
            choices.push((
                format!("Merge `{key}` into `{place}`"),
                self.changes(home, keys),
            ));
            choices.push((
                format!("Remove `{key}`, since `{place}` is set"),
                self.removal(home).map(|change| vec![change]),
            ));
        } else {
            choices.push((
                format!("Move `{key}` to `{place}`"),
                self.changes(home, keys),
            ));
        }
        let mut actions = Vec::new();
        for (title, changes) in choices {
            actions.extend(changes.map(|changes| Action::in_file(self.source, title, changes)));
        }
        actions
    }

    fn entry(&self) -> &Node {
        &self.nodes[self.nodes.len() - 1]
    }

    /// Finds the last map that is written on the way to `meant`, and the keys that lead on from it.
    fn home<'k>(&self, meant: &'k [&'k str]) -> Option<(&'a Node, &'k [&'k str])> {
        let mut home = &self.nodes[0];
        let (above, mut keys) = meant.split_at_checked(self.above.len())?;
        if above != self.above {
            return None;
        }
        while let [key, _, ..] = keys {
            let next = match home.children() {
                _ if *key != ANY => home.entry(key),
                [only] => Some(only),
                items => items.iter().find(|item| self.is_within(item)),
            };
            // A key that is moved below itself gets a new map of its name.
            match next.filter(|next| next.key_span != self.entry().key_span) {
                Some(next) => home = next,
                None => break,
            }
            keys = &keys[1..];
        }
        (!keys.is_empty() && !keys.contains(&ANY)).then_some((home, keys))
    }

    fn is_within(&self, ancestor: &Node) -> bool {
        let mut nodes = self.nodes.iter();
        nodes.any(|node| node.key_span == ancestor.key_span)
    }

    /// Gives the depth of the entry, or of the map that holds nothing else. A map that is left
    /// without entries would be a null, and that deletes a chart's defaults.
    fn emptied_depth(&self, home: &Node) -> usize {
        let mut depth = self.nodes.len() - 1;
        while depth > 1 {
            let parent = &self.nodes[depth - 1];
            if parent.children().len() > 1 || parent.key.is_empty() || parent.span == home.span {
                break;
            }
            depth -= 1;
        }
        depth
    }

    fn removal(&self, home: &Node) -> Option<Change> {
        let depth = self.emptied_depth(home);
        entry::removal(self.source, &self.nodes[depth - 1], &self.nodes[depth])
    }

    fn changes(&self, home: &Node, keys: &[&str]) -> Option<Vec<Change>> {
        let source = self.source;
        let parent = &self.nodes[self.nodes.len() - 2];
        let (key, new_maps) = keys.split_last()?;
        let mut moved = Entry::copied(source, parent, self.entry(), key)?;
        for map in new_maps.iter().rev() {
            moved = moved.under(source, map);
        }
        let emptied = &self.nodes[self.emptied_depth(home)];
        let is_emptied = |node: &Node| node.key_span == emptied.key_span;
        let mut changes = Vec::new();
        match home.entry(keys[0]).filter(|existing| !is_emptied(existing)) {
            Some(existing) if self.is_within(existing) => return None,
            Some(existing) if existing.is_map() && self.entry().is_map() => {
                merge(source, existing, self.entry(), &mut changes)?;
            }
            Some(existing) => changes.push(overwrite(source, home, existing, &moved)?),
            None if home.children().iter().any(is_emptied) => {
                return Some(vec![entry::replacement(source, home, emptied, &moved)?]);
            }
            None => changes.push(entry::addition(source, home, &[moved])?),
        }
        changes.push(self.removal(home)?);
        changes.sort_by_key(|(range, _)| (range.start, range.end));
        Some(changes)
    }
}

/// Copies the entries of one map into another. Where both set a scalar, the copy wins.
fn merge(source: &SourceFile, into: &Node, from: &Node, changes: &mut Vec<Change>) -> Option<()> {
    let mut added = Vec::new();
    for child in from.children() {
        let copy = || Entry::copied(source, from, child, &child.key);
        match into.entry(&child.key) {
            Some(existing) if existing.is_map() && child.is_map() => {
                merge(source, existing, child, changes)?;
            }
            Some(existing) => changes.push(overwrite(source, into, existing, &copy()?)?),
            None => added.push(copy()?),
        }
    }
    if !added.is_empty() {
        changes.push(entry::addition(source, into, &added)?);
    }
    Some(())
}

/// Replaces an entry, unless a list or a map would be lost with it.
fn overwrite(source: &SourceFile, map: &Node, old: &Node, new: &Entry) -> Option<Change> {
    entry::replacement(source, map, old, new).filter(|_| old.children().is_empty())
}
