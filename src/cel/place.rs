//! Tracks which field of an object a value was read from, so that a finding can point at it.

use std::sync::Arc;

use crate::yaml::Step;

/// The key of a map's entry, or the index of a list's item.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Bool(bool),
    Int(i64),
    Uint(u64),
    String(Arc<str>),
}

/// A field of the object, which need not exist. The default is the object itself.
#[derive(Default)]
pub struct Place {
    parent: Option<(Arc<Place>, Key)>,
    depth: usize,
    /// The field says what the object does, unlike `kind` and `metadata`, which say what it is.
    pub is_content: bool,
}

/// The field that had most to do with a result, if any was read.
pub type Read = Option<Arc<Place>>;

impl Place {
    pub fn child(self: &Arc<Place>, key: Key) -> Arc<Place> {
        let is_content = match &key {
            Key::String(name) if self.depth == 0 => {
                !matches!(&**name, "apiVersion" | "kind" | "metadata")
            }
            _ => self.is_content,
        };
        Arc::new(Place {
            parent: Some((self.clone(), key)),
            depth: self.depth + 1,
            is_content,
        })
    }

    pub fn path(&self) -> Vec<Step> {
        let Some((parent, key)) = &self.parent else {
            return Vec::new();
        };
        let mut path = parent.path();
        match key {
            Key::String(name) => path.push(Step::Key((&**name).into())),
            Key::Int(index @ 0..) => path.push(Step::Index(*index as usize)),
            _ => {}
        }
        path
    }
}

/// Picks the more telling of two fields on which a result depends. Expressions read `kind` and
/// `metadata` mostly to exempt objects, and an outer field mostly to guard an inner one.
pub fn more_telling(first: Read, second: Read) -> Read {
    let rank = |read: &Read| read.as_ref().map(|place| (place.is_content, place.depth));
    if rank(&second) > rank(&first) {
        second
    } else {
        first
    }
}
