//! Records the second place of each value in an object, such as the action that prints it.
//!
//! Templates may print one value many times, so each printing is kept with the field that it fills.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::source::Span;
use crate::yaml::Step;

/// The second place that contributes to a rendered value. The first is the node's own span.
#[derive(Clone, Copy, Debug)]
pub enum ValueOrigin {
    /// The node's span is in a values file, and this action renders it.
    RenderedAt {
        action: Span,
        /// This is true if the action prints the value without quotes and the value is not a
        /// boolean. The action then decides its type.
        is_bare: bool,
        /// This tells a value from its YAML aliases, which have the same span.
        identity: usize,
    },
    /// The node's span is an expression, and this text goes into it.
    MadeFrom(Span),
}

/// Stands for the path of a field in its object. Hashes cost less than paths, of which nearly none
/// is ever needed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct FieldId {
    path: u64,
    /// The hash of the path without its indexes, which the items of a list share.
    keys: u64,
}

impl FieldId {
    pub fn of(path: &[Step]) -> FieldId {
        path.iter().fold(FieldId::default(), FieldId::below)
    }

    pub(super) fn below(self, step: &Step) -> FieldId {
        match step {
            Step::Key(key) => FieldId {
                path: FxBuildHasher.hash_one((self.path, key.as_str())),
                keys: FxBuildHasher.hash_one((self.keys, key.as_str())),
            },
            Step::Index(index) => FieldId {
                path: FxBuildHasher.hash_one((self.path, index + 1)),
                ..self
            },
        }
    }
}

#[derive(Clone, Copy)]
struct Printing {
    field: FieldId,
    origin: ValueOrigin,
}

/// The printings in the objects that one place of a template renders, by the span of the value.
#[derive(Default)]
pub struct ValueOrigins {
    first: FxHashMap<Span, Printing>,
    later: FxHashMap<Span, Vec<Printing>>,
}

impl ValueOrigins {
    pub(super) fn add(&mut self, value: Span, field: FieldId, origin: ValueOrigin) {
        let printing = Printing { field, origin };
        match self.first.entry(value) {
            Entry::Vacant(entry) => {
                entry.insert(printing);
            }
            Entry::Occupied(_) => self.later.entry(value).or_default().push(printing),
        }
    }

    /// Adds the printings of a later object.
    pub fn extend(&mut self, other: ValueOrigins) {
        if self.first.is_empty() {
            *self = other;
            return;
        }
        for (value, printing) in other.first {
            self.add(value, printing.field, printing.origin);
        }
        for (value, printings) in other.later {
            self.later.entry(value).or_default().extend(printings);
        }
    }

    fn printings(&self, value: Span) -> impl DoubleEndedIterator<Item = &Printing> {
        let later = self.later.get(&value).into_iter().flatten();
        self.first.get(&value).into_iter().chain(later)
    }

    /// Gives the second place of the value's last printing.
    pub fn get(&self, value: &Span) -> Option<&ValueOrigin> {
        Some(&self.printings(*value).next_back()?.origin)
    }

    /// Gives the second place of the value where it fills `field`. A patch may have moved the
    /// field, and then the last printing has to do.
    pub fn in_field(&self, value: Span, field: FieldId) -> Option<&ValueOrigin> {
        let exact = self
            .printings(value)
            .rfind(|printing| printing.field == field);
        exact.map(|printing| &printing.origin).or(self.get(&value))
    }

    /// Finds an action that prints the very value of `own` once more, if possible in a field like
    /// `field`.
    pub fn other_action(&self, value: Span, field: FieldId, own: &ValueOrigin) -> Option<Span> {
        let &ValueOrigin::RenderedAt {
            identity: wanted, ..
        } = own
        else {
            return None;
        };
        let mut found = None;
        for printing in self.printings(value) {
            if let ValueOrigin::RenderedAt {
                action, identity, ..
            } = printing.origin
                && identity == wanted
                && !std::ptr::eq(&printing.origin, own)
            {
                if printing.field.keys == field.keys {
                    return Some(action);
                }
                found = found.or(Some(action));
            }
        }
        found
    }
}
