//! Applies the constraints to fields, and checks which fields may or must be set together.
//!
//! The checks chain, as in `port.get("name").required().shaped(&PORT_NAME)`. A step that settles
//! the matter gives an unknown field, on which the later steps are quiet.

use std::hash::Hash;
use std::ops::RangeInclusive;

use super::constraints::{self, Syntax, Wording};
use super::field::{Field, State};
use crate::suggest::{counted, listed};

impl<'a> Field<'a> {
    /// Refuses the field if it is set. `when` ends the sentence "`key` cannot be set".
    pub fn forbid(self, when: &str) {
        if self.is_set() {
            self.refuse_key(format!("`{}` cannot be set {when}", self.key), "remove it");
        }
    }

    /// Refuses the field if it is blank. `when` ends the sentence "`key` is required".
    pub fn required_when(self, when: &str) -> Self {
        if !self.is_blank() {
            return self;
        }
        match self.state {
            // All the fields of a missing map give the same message, which is then reported once.
            State::Absent(parent) if parent != self.key => self.refuse(
                format!("`{parent}` is required here"),
                format!("add `{parent}`, with `{}` in it", self.key),
            ),
            State::Absent(key) => {
                let violation = constraints::missing(Wording::Field, key, when);
                self.refuse(violation.message, violation.help);
            }
            _ => self.refuse(
                format!("`{}` cannot be empty {when}", self.key),
                "give it a value",
            ),
        }
        self.unknown()
    }

    pub fn required(self) -> Self {
        self.required_when("here")
    }

    /// Makes later checks pass over an empty value, which Go cannot tell from an absent one.
    pub fn optional(self) -> Self {
        if self.is_filled() {
            self
        } else {
            self.unknown()
        }
    }

    /// Makes later checks pass over the integer zero, which Go cannot tell from an absent one.
    pub fn nonzero(self) -> Self {
        if self.int().is_some_and(|number| number != 0) {
            self
        } else {
            self.unknown()
        }
    }

    /// Refuses a string that does not have the syntax.
    pub fn check_syntax(self, syntax: &Syntax) {
        if let Some(text) = self.set().and_then(Field::text)
            && let Some(violation) = constraints::check_syntax(
                Wording::Field,
                text,
                syntax.what,
                syntax.accepts,
                syntax.help,
            )
        {
            self.refuse(violation.message, violation.help);
        }
    }

    /// Refuses a key that does not have the syntax.
    pub fn key_shaped(self, syntax: &Syntax) {
        if !(syntax.accepts)(self.key) {
            self.refuse_key(
                format!("`{}` is not {}", self.key, syntax.what),
                syntax.help,
            );
        }
    }

    /// Refuses a string that is not one of the options. Gives the string if it is one of them.
    pub fn among(self, options: &[&str]) -> Option<&'a str> {
        let text = self.set()?.text()?;
        if let Some(violation) = constraints::among(Wording::Field, self.key, text, options) {
            self.refuse_choice(text, options, violation);
            return None;
        }
        Some(text)
    }

    /// Refuses an integer outside the range.
    pub fn within(self, range: RangeInclusive<i64>) {
        if let Some(number) = self.int()
            && let Some(violation) = constraints::within(Wording::Field, self.key, number, range)
        {
            self.refuse(violation.message, violation.help);
        }
    }

    pub fn at_least(self, least: i64) {
        self.within(least..=i64::MAX);
    }

    pub fn at_most_items(self, most: usize) {
        if self.items().len() > most {
            self.refuse(
                format!("`{}` takes at most {}", self.key, counted(most, "item")),
                "remove some",
            );
        }
    }

    /// Refuses a field of free-form content that is absent or is not a map. An empty map passes.
    pub fn required_map(self) {
        if self.is_absent() {
            self.required();
        } else if self.node().is_some_and(|node| !node.is_map()) {
            self.refuse(
                format!("`{}` must be a map", self.key),
                "write keys and values",
            );
        }
    }

    pub fn at_most_bytes(self, most: usize) {
        if self.text().is_some_and(|text| text.len() > most) {
            self.refuse(
                format!("`{}` may be at most {most} bytes long", self.key),
                "shorten it",
            );
        }
    }

    /// Checks a map in which the value of `tag` says which one of several fields is set. `members`
    /// pairs each value with the key of its field. Gives the chosen field.
    pub fn check_union(self, tag: &'a str, members: &[(&str, &'a str)]) -> Self {
        let values: Vec<&str> = members.iter().map(|(value, _)| *value).collect();
        let mut chosen = self.unknown();
        if let Some(stated) = self.get(tag).required().among(&values) {
            let when = format!("with `{tag}: {stated}`");
            for &(value, key) in members {
                if value == stated {
                    chosen = self.get(key).required_when(&when);
                } else {
                    self.get(key).forbid(&when);
                }
            }
        }
        chosen
    }

    /// Refuses a map that has two of these keys. Gives the first of them that is set.
    pub fn at_most_one_of(self, keys: &[&str]) -> Option<Self> {
        let mut stated = self
            .fields()
            .filter(|field| field.is_set() && keys.contains(&field.key));
        let first = stated.next()?;
        if let Some(second) = stated.next() {
            second.refuse_beside(first);
        }
        Some(first)
    }

    /// Works like `at_most_one_of`, and also refuses a map that has none of the keys.
    pub fn one_of(self, keys: &[&str]) -> Option<Self> {
        let first = self.at_most_one_of(keys);
        if first.is_none() && self.is_complete() {
            self.refuse(
                format!("`{}` needs {}", self.key, listed(keys, "or")),
                "add one of them",
            );
        }
        first
    }

    /// Refuses two fields that exclude each other, if both are set.
    pub fn refuse_beside(self, other: Self) {
        if self.is_set() && other.is_set() {
            let message = format!("`{}` and `{}` cannot both be set", other.key, self.key);
            self.refuse_with(other, "also set here", message, "keep one of them");
        }
    }
}

/// Refuses each string that an earlier field has too. Empty strings may repeat.
pub fn distinct<'a>(fields: impl Iterator<Item = Field<'a>>, what: &str) {
    distinct_by(
        fields.filter_map(|field| Some((field, field.filled()?.text()?))),
        what,
    );
}

/// Refuses each field whose identity an earlier field has too.
pub fn distinct_by<'a, Id: Eq + Hash>(fields: impl Iterator<Item = (Field<'a>, Id)>, what: &str) {
    for (field, earlier) in constraints::repeats(fields) {
        let violation = constraints::repeated(what, &field.written());
        field.refuse_with(earlier, "also here", violation.message, violation.help);
    }
}
