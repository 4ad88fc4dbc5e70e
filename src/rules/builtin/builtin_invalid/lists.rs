//! Names in lists: those that repeat, and those that other fields refer to.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::field::Field;
use crate::suggest::nearest;

/// Refuses each string that an earlier field has too.
pub fn distinct<'a>(fields: impl Iterator<Item = Field<'a>>, what: &str) {
    distinct_by(
        fields.filter_map(|field| Some((field, field.filled()?.text()?))),
        what,
    );
}

/// Refuses each field whose identity an earlier one has too.
pub fn distinct_by<'a, Id: Eq + Hash>(fields: impl Iterator<Item = (Field<'a>, Id)>, what: &str) {
    let mut fields = fields.peekable();
    // Most lists have one item, and need no table.
    let Some((first, id)) = fields.next().filter(|_| fields.peek().is_some()) else {
        return;
    };
    let mut seen = FxHashMap::from_iter([(id, first)]);
    for (field, id) in fields {
        if let Some(earlier) = seen.insert(id, field) {
            let message = match field.written() {
                value if value.is_empty() => format!("this {what} is used twice"),
                value => format!("the {what} `{value}` is used twice"),
            };
            field.refuse_with(
                earlier,
                "also here",
                message,
                format!("use each {what} once"),
            );
        }
    }
}

/// The items of some lists by their `name`, for the fields that refer to them.
pub struct Named<'a> {
    items: FxHashMap<&'a str, Field<'a>>,
    /// No name is unknown, and no item may be added.
    is_complete: bool,
}

impl<'a> Named<'a> {
    /// Each list comes with the path from an item to its name. A later item hides an earlier one.
    pub fn new(lists: &[(Field<'a>, &'a str)]) -> Self {
        let mut named = Named {
            items: FxHashMap::default(),
            is_complete: true,
        };
        for &(list, path) in lists {
            named.is_complete &= !list.is_unknown() && !list.is_partial();
            for item in list.items() {
                match item.at(path).text().filter(|name| !name.is_empty()) {
                    Some(name) => _ = named.items.insert(name, item),
                    None => named.is_complete = false,
                }
            }
        }
        named
    }

    pub fn get(&self, name: &str) -> Option<Field<'a>> {
        self.items.get(name).copied()
    }

    pub fn lacks(&self, name: &str) -> bool {
        self.is_complete && !self.items.contains_key(name)
    }

    /// The item that `reference` names. If there is none, it is refused: `list` is where to add the `what`.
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
