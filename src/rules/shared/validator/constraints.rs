//! Tests a value against a constraint, and words the violation.
//!
//! These functions take plain values, so the checks on nodes and those on fields both use them.

use std::hash::Hash;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::suggest::suggest_or_list;

/// A form that a string must have, such as that of a DNS label.
pub struct Syntax {
    /// What a message calls a good value, such as "a port name".
    pub what: &'static str,
    pub accepts: fn(&str) -> bool,
    pub help: &'static str,
}

pub const fn syntax(what: &'static str, accepts: fn(&str) -> bool, help: &'static str) -> Syntax {
    Syntax {
        what,
        accepts,
        help,
    }
}

/// What is wrong with a value, and what to write in its place.
pub struct Violation {
    pub message: String,
    pub help: String,
}

/// Selects the words of a violation, which differ a little between nodes and fields.
#[derive(Clone, Copy)]
pub enum Wording {
    Node,
    Field,
}

impl Wording {
    fn quote(self, text: &str) -> String {
        match self {
            Wording::Field if text.is_empty() => "an empty string".into(),
            _ => format!("`{text}`"),
        }
    }
}

/// Writes the message for the absence of a required field. `when` ends the sentence "`key` is
/// required".
pub fn missing(wording: Wording, key: &str, when: &str) -> Violation {
    Violation {
        message: format!("`{key}` is required {when}"),
        help: match wording {
            Wording::Node => format!("set `{key}`"),
            Wording::Field => format!("add `{key}`"),
        },
    }
}

/// Tests that a number is in a range. A range that ends at `i64::MAX` has no upper bound.
#[inline]
pub fn within(
    wording: Wording,
    key: &str,
    number: i64,
    range: RangeInclusive<i64>,
) -> Option<Violation> {
    if range.contains(&number) {
        return None;
    }
    let wanted = match range.into_inner() {
        (least, i64::MAX) => format!("at least {least}"),
        (least, most) => format!("from {least} to {most}"),
    };
    Some(Violation {
        message: format!("`{key}` must be {wanted}"),
        help: match wording {
            Wording::Node => format!("use a value of {wanted}"),
            Wording::Field => format!("write a number that is {wanted}"),
        },
    })
}

/// Tests that a string is one of the options.
#[inline]
pub fn among(wording: Wording, key: &str, text: &str, options: &[&str]) -> Option<Violation> {
    if options.contains(&text) {
        return None;
    }
    let value = wording.quote(text);
    Some(Violation {
        message: match wording {
            Wording::Node => format!("{value} is not a value of `{key}`"),
            Wording::Field => format!("{value} is not a value of `{key}` here"),
        },
        help: suggest_or_list(text, options),
    })
}

/// Tests that a string has a form. `what` is what the message calls a good value.
#[inline]
pub fn check_syntax(
    wording: Wording,
    text: &str,
    what: &str,
    accepts: impl Fn(&str) -> bool,
    help: &str,
) -> Option<Violation> {
    if accepts(text) {
        return None;
    }
    Some(Violation {
        message: format!("{} is not {what}", wording.quote(text)),
        help: help.into(),
    })
}

/// Gives each item whose identity an earlier item has too, with the nearest such earlier item.
pub fn repeats<Item: Copy, Id: Eq + Hash>(
    items: impl Iterator<Item = (Item, Id)>,
) -> impl Iterator<Item = (Item, Item)> {
    let mut items = items.peekable();
    let mut seen = FxHashMap::default();
    std::iter::from_fn(move || {
        loop {
            let (item, id) = items.next()?;
            // Most lists have one item, and need no table.
            if seen.is_empty() && items.peek().is_none() {
                return None;
            }
            if let Some(earlier) = seen.insert(id, item) {
                return Some((item, earlier));
            }
        }
    })
}

/// Writes the message for a repeat. `written` is empty for a value that cannot be quoted, such as a
/// map.
pub fn repeated(what: &str, written: &str) -> Violation {
    Violation {
        message: if written.is_empty() {
            format!("this {what} is used twice")
        } else {
            format!("the {what} `{written}` is used twice")
        },
        help: format!("use each {what} once"),
    }
}
