//! Finds the item of a list that another field refers to by name, as a mount refers to a volume.

use rustc_hash::FxHashMap;

use crate::rules::shared::validator::Field;
use crate::suggest::nearest;

/// The items of one or more lists, by name.
pub struct NamedItems<'a> {
    items: FxHashMap<&'a str, Field<'a>>,
    /// Every item's name is known, and nothing out of sight may add an item.
    is_complete: bool,
}

impl<'a> NamedItems<'a> {
    /// Indexes the lists, each of which comes with the path from an item to its name. A later item
    /// hides an earlier one of the same name.
    pub fn new(lists: &[(Field<'a>, &'a str)]) -> Self {
        let mut named = NamedItems {
            items: FxHashMap::default(),
            is_complete: true,
        };
        for &(list, path) in lists {
            named.is_complete &= !list.is_unknown() && !list.is_partial();
            for item in list.items() {
                match item.at(path).text().filter(|name| !name.is_empty()) {
                    Some(name) => {
                        named.items.insert(name, item);
                    }
                    None => named.is_complete = false,
                }
            }
        }
        named
    }

    pub fn get(&self, name: &str) -> Option<Field<'a>> {
        self.items.get(name).copied()
    }

    /// Tells whether it is certain that no item has this name.
    pub fn lacks(&self, name: &str) -> bool {
        self.is_complete && !self.items.contains_key(name)
    }

    /// Gives the item that `reference` names, and refuses the reference if there is none. The
    /// message calls the item a `what`, and the help says to add it to `list`.
    pub fn resolve(&self, reference: Field<'a>, what: &str, list: &str) -> Option<Field<'a>> {
        let name = reference.set()?.text()?;
        if self.lacks(name) {
            // Comparing each dangling name with each item would take quadratic time in a long list.
            let candidates = self
                .items
                .keys()
                .copied()
                .filter(|_| self.items.len() <= 100);
            let help = match nearest(name, candidates) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("add it to `{list}`, or correct the name"),
            };
            reference.refuse(format!("the pod has no {what} `{name}`"), help);
        }
        self.get(name)
    }
}
