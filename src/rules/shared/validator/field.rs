//! Shows an object's fields as the API server sees them after decoding.
//!
//! Go gives an absent field its zero value, and so does this view. An unknown field has no value:
//! each question about it is answered with `false` or `None`, and each check on it is quiet.

use std::cell::RefCell;

use super::reports::Validator;
use crate::deploy::UnitKind;
use crate::model::Releases;
use crate::rules::prelude::*;
use crate::yaml::is_placeholder;

impl Validator<'_> {
    /// Calls `check` with a node of the object as a field, and reports what it refuses.
    pub fn check_fields(&mut self, node: &Node, check: impl FnOnce(Field)) {
        let subject = self.subject;
        let findings = FieldFindings {
            subject,
            drafts: RefCell::default(),
        };
        check(Field {
            findings: &findings,
            node,
            key: "",
            state: State::Set,
            releases: Some(subject.cluster.kubernetes_releases()),
            refused_since: 0,
        });
        for draft in findings.drafts.into_inner() {
            self.push(draft);
        }
    }
}

/// Holds the findings while `check_fields` runs. All the fields of the object share it.
pub(super) struct FieldFindings<'a> {
    pub subject: &'a Subject<'a>,
    pub drafts: RefCell<Drafts>,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub(super) findings: &'a FieldFindings<'a>,
    /// The field's value. For an absent field, this is the nearest map above it.
    pub(super) node: &'a Node,
    /// The field's key. A list item has the key of its list.
    pub(super) key: &'a str,
    pub(super) state: State<'a>,
    /// Those of the cluster's possible releases in which the checks on this field hold, if any.
    pub(super) releases: Option<Releases>,
    /// The minor number of the first release that refuses the object for a fault in this field.
    pub(super) refused_since: u32,
}

#[derive(Clone, Copy)]
pub(super) enum State<'a> {
    Set,
    /// Holds the first key that is missing on the way from `node` to the field.
    Absent(&'a str),
    Unknown,
}

/// These methods go from a field to the fields inside it.
impl<'a> Field<'a> {
    fn child(self, node: &'a Node, key: &'a str) -> Self {
        Field {
            node,
            key,
            state: if node.unknown {
                State::Unknown
            } else {
                State::Set
            },
            ..self
        }
    }

    pub(super) fn unknown(self) -> Self {
        Field {
            state: State::Unknown,
            ..self
        }
    }

    pub fn get(self, key: &'a str) -> Self {
        if !self.is_set() {
            return Field { key, ..self };
        }
        match self.node.get(key) {
            Some(node) => self.child(node, key),
            None if self.is_partial() => Field {
                key,
                ..self.unknown()
            },
            None => Field {
                key,
                state: State::Absent(key),
                ..self
            },
        }
    }

    /// Follows a path of keys that are joined by dots, such as `metadata.name`.
    #[inline(always)]
    pub fn at(self, path: &'a str) -> Self {
        let mut field = self;
        let mut rest = path;
        while let Some(dot) = rest.bytes().position(|byte| byte == b'.') {
            field = field.get(&rest[..dot]);
            rest = &rest[dot + 1..];
        }
        field.get(rest)
    }

    /// Works like `get`, for a map whose keys the user chooses. If one of those keys is a
    /// placeholder, it may stand for `key`, so a missing field is unknown and not absent.
    pub fn lookup(self, key: &'a str) -> Self {
        let found = self.get(key);
        let may_hide = || {
            self.node
                .children()
                .iter()
                .any(|entry| is_placeholder(&entry.key))
        };
        if found.is_absent() && self.is_set() && may_hide() {
            found.unknown()
        } else {
            found
        }
    }

    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        let items = if self.is_set() {
            self.node.items()
        } else {
            &[]
        };
        items.iter().map(move |item| self.child(item, self.key))
    }

    /// Gives the fields that are written in a map, except those that are null.
    pub fn fields(self) -> impl Iterator<Item = Self> + Clone {
        let entries = if self.is_set() && self.node.is_map() {
            self.node.children()
        } else {
            &[]
        };
        entries
            .iter()
            .filter(|entry| !entry.is_null())
            .map(move |entry| self.child(entry, &entry.key))
    }

    /// Works like `fields`, for a map whose keys the user chooses. It leaves out the keys that are
    /// placeholders.
    pub fn entries(self) -> impl Iterator<Item = Self> + Clone {
        self.fields().filter(|entry| !is_placeholder(entry.key))
    }

    /// Gives the field `key` of each item of a list.
    pub fn each(self, key: &'a str) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.items().map(move |item| item.get(key))
    }
}

/// These methods read a field's value.
impl<'a> Field<'a> {
    pub fn key(self) -> &'a str {
        self.key
    }

    pub fn object(self) -> &'a Object {
        self.findings.subject.object
    }

    pub fn node(self) -> Option<&'a Node> {
        self.is_set().then_some(self.node)
    }

    /// Tells whether the object's file is written for a kustomization beside it that does not list
    /// the file yet.
    pub fn awaits_kustomize(self) -> bool {
        matches!(
            self.findings.subject.unit.kind,
            UnitKind::LeftOut {
                kustomization: Some(_),
                ..
            }
        )
    }

    /// Tells whether something that vpalint cannot see may add fields and list items to the object.
    pub fn is_partial(self) -> bool {
        self.object().uncertain
    }

    pub fn is_set(self) -> bool {
        matches!(self.state, State::Set)
    }

    pub fn is_absent(self) -> bool {
        matches!(self.state, State::Absent(_))
    }

    pub fn is_unknown(self) -> bool {
        matches!(self.state, State::Unknown)
    }

    /// Tells whether nothing in the field is unknown, and nothing may be added to it.
    pub fn is_complete(self) -> bool {
        self.is_absent() || (self.is_set() && !self.is_partial() && !self.node.holds_unknown())
    }

    fn is_empty(self) -> bool {
        match self.node.as_str() {
            Some(text) => text.is_empty(),
            None if self.node.is_map() => self.node.entries().next().is_none(),
            None => self.node.is_null() || (self.node.is_list() && self.node.children().is_empty()),
        }
    }

    /// Tells whether the field is absent, or is an empty string, list or map.
    pub fn is_blank(self) -> bool {
        self.is_absent()
            || (self.is_set()
                && self.is_empty()
                && !(self.node.is_collection() && self.is_partial()))
    }

    pub fn is_filled(self) -> bool {
        self.is_set() && !self.is_empty()
    }

    pub fn set(self) -> Option<Self> {
        self.is_set().then_some(self)
    }

    pub fn filled(self) -> Option<Self> {
        self.is_filled().then_some(self)
    }

    /// Gives the string. An absent or null field is the empty string, as in Go.
    pub fn text(self) -> Option<&'a str> {
        match self.state {
            State::Set if !self.node.is_null() => self.node.as_str(),
            State::Unknown => None,
            _ => Some(""),
        }
    }

    /// Gives the string, or the default that the server puts in place of an empty one.
    pub fn text_or(self, default: &'a str) -> Option<&'a str> {
        self.text()
            .map(|text| if text.is_empty() { default } else { text })
    }

    pub fn is(self, wanted: &str) -> bool {
        self.text() == Some(wanted)
    }

    pub fn is_not(self, wanted: &str) -> bool {
        self.text().is_some_and(|text| text != wanted)
    }

    /// Gives the integer that is written. A null is zero, and an absent field gives `None`.
    pub fn int(self) -> Option<i64> {
        self.node().and_then(|node| {
            if node.is_null() {
                Some(0)
            } else {
                node.as_int()
            }
        })
    }

    pub fn int_or(self, default: i64) -> Option<i64> {
        if self.is_absent() {
            Some(default)
        } else {
            self.int()
        }
    }

    pub fn bool_or(self, default: bool) -> Option<bool> {
        if self.is_absent() {
            Some(default)
        } else {
            self.node()?.as_bool()
        }
    }

    pub fn is_true(self) -> bool {
        self.bool_or(false) == Some(true)
    }

    /// Tells whether the field is false or absent.
    pub fn is_off(self) -> bool {
        self.bool_or(false) == Some(false)
    }

    pub fn quantity(self) -> Option<Quantity> {
        Quantity::of(self.node()?)
    }

    /// Gives a quantity in thousandths, the precision to which the server rounds it up.
    pub fn millis(self) -> Option<i128> {
        self.quantity()?.millis()
    }

    /// Gives a scalar's text for quoting in a message. Anything else gives an empty string.
    pub fn written(self) -> String {
        self.node()
            .and_then(Node::scalar_text)
            .unwrap_or_default()
            .into()
    }
}
