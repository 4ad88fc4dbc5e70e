//! Holds a tree in a form that can grow, while patches work on it.
//!
//! The children of a [`Node`] are one slice, which is copied whenever a child is added or removed.
//! With many changes to one list, that would take quadratic time.

use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::keyed_list::{is_regular, key_text};
use super::merge_keys::merge_keys;
use crate::yaml::{MapKey, Node, Value};

pub type Entries = IndexMap<MapKey, OpenNode, FxBuildHasher>;

#[derive(Clone)]
pub struct OpenNode {
    node: Node,
    /// Once a patch has reached into the collection, these replace the children of `node`.
    children: Option<Box<Children>>,
}

#[derive(Clone)]
enum Children {
    Map(Entries),
    /// A JSON patch finds an item by its position.
    List(VecDeque<OpenNode>),
    /// A strategic-merge patch finds an item by its merge key.
    Keyed(KeyedItems),
}

/// The items of a list in which each has a merge key of its own, as in every list below them.
#[derive(Clone)]
pub struct KeyedItems {
    pub key: &'static str,
    by_rank: BTreeMap<isize, OpenNode>,
    /// The rank of each item, by the text of its key.
    ranks: FxHashMap<String, isize>,
}

impl OpenNode {
    pub fn new(node: Node) -> OpenNode {
        OpenNode {
            node,
            children: None,
        }
    }

    /// Gives the node as it was before any patch reached into it.
    pub fn unopened(&self) -> &Node {
        &self.node
    }

    /// Gives the entries for editing, if this is a map.
    pub fn entries(&mut self) -> Option<&mut Entries> {
        if self.children.is_none() && self.node.is_map() {
            let entries = self.node.children().iter();
            let entries = entries.map(|entry| (entry.key, OpenNode::new(entry.clone())));
            self.children = Some(Children::Map(entries.collect()).into());
        }
        match self.children.as_deref_mut()? {
            Children::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// Gives the items for editing by position, if this is a list.
    pub fn items(&mut self) -> Option<&mut VecDeque<OpenNode>> {
        if self.children.is_none() && self.node.is_list() {
            let items = self.node.children().iter().cloned().map(OpenNode::new);
            self.children = Some(Children::List(items.collect()).into());
        }
        let children = self.children.as_deref_mut()?;
        if let Children::Keyed(keyed) = children {
            *children = Children::List(std::mem::take(&mut keyed.by_rank).into_values().collect());
        }
        match children {
            Children::List(items) => Some(items),
            _ => None,
        }
    }

    /// Gives the items for editing by key, if `index_lists` has indexed this list.
    pub fn keyed_items(&mut self) -> Option<&mut KeyedItems> {
        match self.children.as_deref_mut()? {
            Children::Keyed(keyed) => Some(keyed),
            _ => None,
        }
    }

    /// Gives the child that one token of a JSON pointer names.
    pub fn child(&mut self, token: &str) -> Option<&mut OpenNode> {
        if self.node.is_map() {
            return self.entries()?.get_mut(&MapKey::from(token));
        }
        let items = self.items()?;
        let position = list_index(token, items.len())?;
        items.get_mut(position)
    }

    /// Adds an item at the end of a list. An index stays if the item fits into it.
    pub fn push(&mut self, mut item: OpenNode) -> Option<()> {
        if let Some(keyed) = self.keyed_items()
            && let Some(name) = keyed.fresh_key(&mut item)
        {
            let rank = keyed.by_rank.keys().next_back().map_or(0, |last| last + 1);
            keyed.insert(rank, name, item);
        } else {
            self.items()?.push_back(item);
        }
        Some(())
    }

    /// Takes another value, and keeps its own place in the source.
    pub fn set_value(&mut self, value: Value) {
        self.node.value = value;
        self.children = None;
    }

    /// Indexes the lists at and below this node that are merged by key. `keys` are the merge keys of
    /// the node itself. Gives false if an item lacks its key or shares it.
    pub fn index_lists(&mut self, keys: Option<&'static [&'static str]>) -> bool {
        if self.node.is_map() {
            let place = self.node.clone();
            let mut entries = self.entries().into_iter().flatten();
            return entries.all(|(field, entry)| entry.index_lists(merge_keys(&place, field)));
        }
        match keys.filter(|_| self.node.is_list()) {
            Some(&[key]) => self.keyed_items().is_some() || self.index_items(key).is_some(),
            Some([key, ..]) => is_regular(self.clone().close().children(), key),
            _ => true,
        }
    }

    fn index_items(&mut self, key: &'static str) -> Option<()> {
        let items = self.items()?;
        let names = items.iter_mut().map(|item| item.indexed_key(key));
        let names: Vec<String> = names.collect::<Option<_>>()?;
        if names.iter().collect::<FxHashSet<_>>().len() < names.len() {
            return None;
        }
        let keyed = KeyedItems {
            key,
            by_rank: (0..).zip(std::mem::take(items)).collect(),
            ranks: names.into_iter().zip(0..).collect(),
        };
        self.children = Some(Children::Keyed(keyed).into());
        Some(())
    }

    /// Indexes the lists of an item, and gives the text of its key.
    fn indexed_key(&mut self, key: &str) -> Option<String> {
        let field = self.entries()?.get(&MapKey::from(key))?;
        let name = field.node.scalar_text()?.into_owned();
        (!name.is_empty() && self.index_lists(None)).then_some(name)
    }

    pub fn close(self) -> Node {
        let Some(children) = self.children else {
            return self.node;
        };
        let value = match *children {
            Children::Map(entries) => Value::Map(entries.into_values().map(Self::close).collect()),
            Children::List(items) => Value::List(items.into_iter().map(Self::close).collect()),
            Children::Keyed(keyed) => {
                Value::List(keyed.by_rank.into_values().map(Self::close).collect())
            }
        };
        Node { value, ..self.node }
    }
}

impl KeyedItems {
    pub fn is_empty(&self) -> bool {
        self.by_rank.is_empty()
    }

    /// Takes out the item that has the key of `change`.
    pub fn take(&mut self, change: &Node) -> Option<OpenNode> {
        let rank = self.ranks.remove(&*key_text(change, self.key)?)?;
        self.by_rank.remove(&rank)
    }

    /// Adds an item at the start. Gives false if it does not fit into the index, which is then of no
    /// more use.
    pub fn push_front(&mut self, mut item: OpenNode) -> bool {
        let name = self.fresh_key(&mut item);
        let fits = name.is_some();
        let rank = self.by_rank.keys().next().map_or(0, |first| first - 1);
        self.insert(rank, name.unwrap_or_default(), item);
        fits
    }

    fn fresh_key(&self, item: &mut OpenNode) -> Option<String> {
        item.indexed_key(self.key)
            .filter(|name| !self.ranks.contains_key(name))
    }

    fn insert(&mut self, rank: isize, name: String, item: OpenNode) {
        self.ranks.insert(name, rank);
        self.by_rank.insert(rank, item);
    }
}

/// Reads `token` as an index into a list of `length` items. A negative index counts from the end.
pub fn list_index(token: &str, length: usize) -> Option<usize> {
    let number: isize = token.parse().ok()?;
    let index = if number < 0 {
        length.checked_add_signed(number)?
    } else {
        number as usize
    };
    (index < length).then_some(index)
}
