//! The plain checks that validation code is made of. Each is quiet on an unknown value.

use std::ops::RangeInclusive;

use crate::finding::Refuser;
use crate::rules::prelude::*;

pub struct Validator<'a> {
    pub out: &'a mut Drafts,
    pub refuser: Refuser,
    /// Something out of sight may supply a missing field.
    pub is_partial: bool,
}

impl<'a> Validator<'a> {
    pub fn new(subject: &Subject, refuser: Refuser, out: &'a mut Drafts) -> Self {
        Validator {
            out,
            refuser,
            is_partial: subject.object.uncertain,
        }
    }

    pub fn push(&mut self, draft: Draft) {
        self.out.push(draft.refused_by(self.refuser));
    }

    pub fn refuse(&mut self, node: &Node, message: impl Into<String>, help: impl Into<String>) {
        if !node.unknown {
            self.push(Draft::at(node, message).help(help));
        }
    }

    pub fn lacking(
        &mut self,
        parent: &Node,
        key: &str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        if !parent.unknown && !self.is_partial {
            self.push(Draft::lacking(parent, key, message).help(help));
        }
    }

    /// The field, if it is there, not empty, and known.
    pub fn required<'n>(&mut self, parent: &'n Node, key: &str) -> Option<&'n Node> {
        let field = parent.get(key).filter(|field| field.as_str() != Some(""));
        if field.is_none() {
            self.lacking(
                parent,
                key,
                format!("`{key}` is required here"),
                format!("set `{key}`"),
            );
        }
        field.filter(|field| !field.unknown)
    }

    pub fn within(&mut self, node: Option<&Node>, range: RangeInclusive<i64>) {
        if let Some(node) =
            node.filter(|it| it.as_int().is_some_and(|number| !range.contains(&number)))
        {
            let wanted = match range.into_inner() {
                (least, i64::MAX) => format!("at least {least}"),
                (least, most) => format!("from {least} to {most}"),
            };
            self.refuse(
                node,
                format!("`{}` must be {wanted}", node.key),
                format!("use a value of {wanted}"),
            );
        }
    }

    pub fn among(&mut self, node: Option<&Node>, options: &[&str]) {
        if let Some(node) = node
            && let Some(text) = node.as_str().filter(|text| !options.contains(text))
        {
            self.refuse(
                node,
                format!("`{text}` is not a value of `{}`", node.key),
                choice(text, options),
            );
        }
    }

    /// `what` is how the message calls a good value.
    pub fn shaped(
        &mut self,
        node: Option<&Node>,
        what: &str,
        is_good: impl Fn(&str) -> bool,
        help: &str,
    ) {
        if let Some(node) = node
            && let Some(text) = node.as_str().filter(|text| !is_good(text))
        {
            self.refuse(node, format!("`{text}` is not {what}"), help);
        }
    }

    pub fn distinct<'n>(&mut self, nodes: impl Iterator<Item = &'n Node>, what: &str) {
        let mut seen = rustc_hash::FxHashMap::default();
        for (node, text) in
            nodes.filter_map(|node| Some((node, node.as_str().filter(|it| !it.is_empty())?)))
        {
            if let Some(first) = seen.insert(text, node) {
                let draft = Draft::at(node, format!("the {what} `{text}` is used twice"));
                self.push(
                    draft
                        .also(first, "also here")
                        .help(format!("use each {what} once")),
                );
            }
        }
    }
}
