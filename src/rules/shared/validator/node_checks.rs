//! Applies the constraints to YAML nodes.
//!
//! Only `required` minds an absent node. The other checks pass over it, and over a node of another
//! type than they expect.

use std::ops::RangeInclusive;

use super::constraints::{self, Wording};
use super::reports::Validator;
use crate::rules::prelude::*;

impl Validator<'_> {
    /// Refuses an absent field or an empty string. Gives the field if it is there and known.
    pub fn required<'n>(&mut self, parent: &'n Node, key: &str) -> Option<&'n Node> {
        let field = parent.get(key).filter(|field| field.as_str() != Some(""));
        if field.is_none() {
            let violation = constraints::missing(Wording::Node, key, "here");
            self.lacking(parent, key, violation.message, violation.help);
        }
        field.filter(|field| !field.unknown)
    }

    /// Refuses an integer outside the range.
    pub fn within(&mut self, node: Option<&Node>, range: RangeInclusive<i64>) {
        if let Some(node) = node
            && let Some(number) = node.as_int()
            && let Some(violation) = constraints::within(Wording::Node, &node.key, number, range)
        {
            self.refuse(node, violation.message, violation.help);
        }
    }

    /// Refuses a string that is not one of the options.
    pub fn among(&mut self, node: Option<&Node>, options: &[&str]) {
        if let Some(node) = node
            && let Some(text) = node.as_str()
            && let Some(violation) = constraints::among(Wording::Node, &node.key, text, options)
        {
            self.refuse(node, violation.message, violation.help);
        }
    }

    /// Refuses a string that fails `is_good`. `what` is what the message calls a good value.
    pub fn check_syntax(
        &mut self,
        node: Option<&Node>,
        what: &str,
        is_good: impl Fn(&str) -> bool,
        help: &str,
    ) {
        if let Some(node) = node
            && let Some(text) = node.as_str()
            && let Some(violation) =
                constraints::check_syntax(Wording::Node, text, what, is_good, help)
        {
            self.refuse(node, violation.message, violation.help);
        }
    }

    /// Refuses each string that an earlier node has too. Empty strings may repeat.
    pub fn distinct<'n>(&mut self, nodes: impl Iterator<Item = &'n Node>, what: &str) {
        let strings = nodes.filter_map(|node| {
            let text = node.as_str().filter(|text| !text.is_empty())?;
            Some((node, text))
        });
        for (node, earlier) in constraints::repeats(strings) {
            let violation = constraints::repeated(what, node.as_str().unwrap_or_default());
            let draft = Draft::at(node, violation.message).related_to(earlier, "also here");
            self.push(draft.help(violation.help));
        }
    }
}
