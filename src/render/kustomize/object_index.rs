//! Finds the few objects that a step may apply to, so that many steps on many objects take linear
//! time.
//!
//! Each object is indexed under several terms, which are made from its names, labels and images.

use std::collections::BTreeSet;

use super::image_name::names_in;
use crate::model::Object;
use crate::yaml::Node;

/// The index is used only above this many objects and this many searches. Fewer do not pay for
/// building it.
const INDEX_THRESHOLD: usize = 16;

/// A prefix to search the index for. Every wanted object has a term that starts with it.
pub struct SearchKey(String);

/// The terms of the objects, each with the object's position. A search may give too many objects,
/// so a term that has stopped being true of an object can stay.
#[derive(Clone, Default)]
pub struct ObjectIndex {
    terms: BTreeSet<(String, usize)>,
    /// How many of the objects have their terms here. Later ones are added at the next search.
    indexed: usize,
    searches: usize,
}

impl SearchKey {
    pub fn name_prefix(prefix: &str) -> SearchKey {
        SearchKey(format!("n{prefix}"))
    }

    pub fn id(name: &str, namespace: Option<&str>) -> SearchKey {
        SearchKey(namespace.map_or_else(
            || format!("n{name}\0"),
            |namespace| format!("n{name}\0{namespace}\0"),
        ))
    }

    pub fn label(key: &str, value: &str) -> SearchKey {
        SearchKey(format!("l{key}\0{value}\0"))
    }

    /// Makes the key of an image. A dot in an entry of `images` stands for any character, so all
    /// punctuation is keyed alike.
    pub fn image(name: &str) -> SearchKey {
        SearchKey(format!("i{}\0", name.replace(['-', '_', '/', ':'], ".")))
    }
}

impl ObjectIndex {
    /// Gives the positions in `objects` of those that may fit the clue, in order.
    pub fn candidates(
        &mut self,
        objects: &[Object],
        search_key: impl FnOnce() -> Option<SearchKey>,
    ) -> Vec<usize> {
        self.searches += 1;
        let is_worth_indexing = objects.len() > INDEX_THRESHOLD && self.searches > INDEX_THRESHOLD;
        let search_key = if is_worth_indexing {
            search_key()
        } else {
            None
        };
        let Some(SearchKey(prefix)) = search_key else {
            return (0..objects.len()).collect();
        };
        for (position, object) in objects.iter().enumerate().skip(self.indexed) {
            self.add(object, position, object.ids());
        }
        self.indexed = objects.len();
        let terms = self
            .terms
            .range((prefix.clone(), 0)..)
            .take_while(|(term, _)| term.starts_with(&prefix));
        let mut positions: Vec<usize> = terms.map(|(_, position)| *position).collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    /// Indexes the object's current terms. Call this after a step has changed one object.
    pub fn update(&mut self, object: &Object, position: usize) {
        if position < self.indexed {
            self.add(object, position, std::iter::empty());
        }
    }

    fn add<'a>(
        &mut self,
        object: &'a Object,
        position: usize,
        ids: impl Iterator<Item = (&'a str, Option<&'a str>)>,
    ) {
        // A patch may take the first name with the current namespace, and the other way round.
        let first_and_current_ids = || {
            [object.ids().next(), object.ids().next_back()]
                .into_iter()
                .flatten()
        };
        let mixed = first_and_current_ids().flat_map(|(name, _)| {
            first_and_current_ids().map(move |(_, namespace)| (name, namespace))
        });
        let ids = ids
            .chain(mixed)
            .map(|(name, namespace)| SearchKey::id(name, namespace.or(Some("default"))));
        let label = |entry: &Node| Some(SearchKey::label(&entry.key, &entry.scalar_text()?));
        let labels = object.node.entries_at("metadata.labels").filter_map(label);
        let images = names_in(&object.node).into_iter().map(SearchKey::image);
        self.terms.extend(
            ids.chain(labels)
                .chain(images)
                .map(|SearchKey(term)| (term, position)),
        );
    }
}
