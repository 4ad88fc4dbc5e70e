//! A field as the API server sees it after decoding, and the plain checks on it.
//!
//! Go gives an absent field its zero value, and so does this view. An unknown field has no value: each
//! question about it is answered with `false` or `None`, and each check on it is quiet.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use crate::deploy::UnitKind;
use crate::model::KUBERNETES;
use crate::rules::prelude::*;
use crate::yaml::is_placeholder;

/// A form that a string must have.
pub struct Syntax {
    /// How a message calls a good value.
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

/// What the checks on one object have found.
pub struct Findings<'a> {
    subject: &'a Subject<'a>,
    drafts: RefCell<Drafts>,
}

impl<'a> Findings<'a> {
    pub fn new(subject: &'a Subject<'a>) -> Self {
        Findings {
            subject,
            drafts: RefCell::default(),
        }
    }

    pub fn root(&'a self) -> Field<'a> {
        Field {
            findings: self,
            node: &self.subject.object.node,
            key: "",
            state: State::Set,
        }
    }

    pub fn into_drafts(self) -> Drafts {
        self.drafts.into_inner()
    }
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    findings: &'a Findings<'a>,
    /// The value. For an absent field, the nearest map above it.
    node: &'a Node,
    /// For a list item, the key of its list.
    key: &'a str,
    state: State<'a>,
}

#[derive(Clone, Copy)]
enum State<'a> {
    Set,
    /// With the key that `node` lacks on the way to the field.
    Absent(&'a str),
    Unknown,
}

/// Finding a field.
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

    fn unknown(self) -> Self {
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

    /// `get` along keys joined by dots.
    #[inline(always)]
    pub fn at(self, path: &'a str) -> Self {
        let (mut field, mut rest) = (self, path);
        while let Some(dot) = rest.bytes().position(|byte| byte == b'.') {
            (field, rest) = (field.get(&rest[..dot]), &rest[dot + 1..]);
        }
        field.get(rest)
    }

    /// Like `get`, in a map whose keys the user chooses. A placeholder among them may be the key.
    pub fn lookup(self, key: &'a str) -> Self {
        let found = self.get(key);
        let may_hide = || {
            self.node
                .children()
                .iter()
                .any(|it| is_placeholder(&it.key))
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

    /// The fields that are written in a map.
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

    /// As `fields`, in a map whose keys the user chooses. Those that are placeholders are left out.
    pub fn entries(self) -> impl Iterator<Item = Self> + Clone {
        self.fields().filter(|entry| !is_placeholder(entry.key))
    }

    /// The field `key` of each item of a list.
    pub fn each(self, key: &'a str) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.items().map(move |item| item.get(key))
    }
}

/// Reading it.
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

    /// Whether the file is written for the kustomization beside it, which leaves it out for now.
    pub fn awaits_kustomize(self) -> bool {
        matches!(
            self.findings.subject.unit.kind,
            UnitKind::LeftOut {
                kustomization: Some(_),
                ..
            }
        )
    }

    /// Whether something out of sight may add fields and list items to the object.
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

    /// Whether nothing in it is unknown, and nothing may be added to it.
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

    /// Whether it is absent, or an empty string, list or map.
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

    pub fn text(self) -> Option<&'a str> {
        match self.state {
            State::Set if !self.node.is_null() => self.node.as_str(),
            State::Unknown => None,
            _ => Some(""),
        }
    }

    /// The string, or what the server puts in place of an empty one.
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

    /// The integer that is written.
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

    /// Whether it is false or absent.
    pub fn is_off(self) -> bool {
        self.bool_or(false) == Some(false)
    }

    pub fn quantity(self) -> Option<Quantity> {
        Quantity::of(self.node()?)
    }

    /// A quantity in thousandths, to which the server rounds it up.
    pub fn millis(self) -> Option<i128> {
        self.quantity()?.millis()
    }

    /// A scalar as a message quotes it.
    pub fn written(self) -> String {
        self.node()
            .and_then(Node::scalar_text)
            .unwrap_or_default()
            .into()
    }
}

/// Reporting on it.
impl<'a> Field<'a> {
    fn draft(self, message: impl Into<String>) -> Option<Draft> {
        match self.state {
            State::Set => Some(Draft::at(self.node, message)),
            State::Absent(key) => Some(Draft::lacking(self.node, key, message)),
            State::Unknown => None,
        }
    }

    /// Other rules still read the value, so that they report the same with this rule as without it.
    fn push(self, draft: Option<Draft>) {
        self.findings
            .drafts
            .borrow_mut()
            .extend(draft.map(|it| it.refused_by(ApiServer).keeps_value()));
    }

    #[cold]
    pub fn refuse(self, message: impl Into<String>, help: impl Into<String>) {
        self.push(self.draft(message).map(|draft| draft.help(help)));
    }

    /// Also points at `other`, with the label `role`.
    #[cold]
    pub fn refuse_with(
        self,
        other: Self,
        role: &str,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        let relate = |draft: Draft| {
            other
                .node()
                .into_iter()
                .fold(draft, |draft, it| draft.also(it, role))
        };
        self.push(self.draft(message).map(|draft| relate(draft.help(help))));
    }

    /// A key is known even where its value is not.
    #[cold]
    pub fn refuse_key(self, message: impl Into<String>, help: impl Into<String>) {
        self.push(Some(Draft::at_key(self.node, message).help(help)));
    }

    /// Refuses the field if it is set. `when` ends the sentence "it cannot be set".
    pub fn forbid(self, when: &str) {
        if self.is_set() {
            self.refuse_key(format!("`{}` cannot be set {when}", self.key), "remove it");
        }
    }

    /// Refuses the field if it is blank. `when` ends the sentence "it is required".
    pub fn required_when(self, when: &str) -> Self {
        if !self.is_blank() {
            return self;
        }
        match self.state {
            // All that a missing map should hold gives one message, which is then reported once.
            State::Absent(parent) if parent != self.key => self.refuse(
                format!("`{parent}` is required here"),
                format!("add `{parent}`, with `{}` in it", self.key),
            ),
            State::Absent(key) => self.refuse(
                format!("`{key}` is required {when}"),
                format!("add `{key}`"),
            ),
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

    /// For a string that Go cannot tell from an absent one when it is empty. Later checks then pass it over.
    pub fn optional(self) -> Self {
        if self.is_filled() {
            self
        } else {
            self.unknown()
        }
    }

    /// As `optional`, for an integer that is zero.
    pub fn nonzero(self) -> Self {
        if self.int().is_some_and(|number| number != 0) {
            self
        } else {
            self.unknown()
        }
    }

    pub fn shaped(self, syntax: &Syntax) {
        if let Some(text) = self
            .set()
            .and_then(Field::text)
            .filter(|text| !(syntax.accepts)(text))
        {
            let value = if text.is_empty() {
                "an empty string".into()
            } else {
                format!("`{text}`")
            };
            self.refuse(format!("{value} is not {}", syntax.what), syntax.help);
        }
    }

    pub fn key_shaped(self, syntax: &Syntax) {
        if !(syntax.accepts)(self.key) {
            self.refuse_key(
                format!("`{}` is not {}", self.key, syntax.what),
                syntax.help,
            );
        }
    }

    /// Gives the value back if it is one of the options.
    pub fn among(self, options: &[&str]) -> Option<&'a str> {
        let text = self.set()?.text()?;
        if !options.contains(&text) {
            self.refuse_choice(text, options);
        }
        options.contains(&text).then_some(text)
    }

    #[cold]
    fn refuse_choice(self, text: &str, options: &[&str]) {
        let subject = self.findings.subject;
        let value = if text.is_empty() {
            "an empty string".into()
        } else {
            format!("`{text}`")
        };
        let same = options.iter().find(|it| it.eq_ignore_ascii_case(text));
        let draft = Draft::at(
            self.node,
            format!("{value} is not a value of `{}` here", self.key),
        )
        .repair(same.and_then(|meant| Repair::respell(subject.store, self.node, meant)));
        let help = choice(text, options);
        let draft = if subject.outruns_bundle() && nearest(text, options.iter().copied()).is_none()
        {
            draft.severity(Warning).help(format!(
                "{help}, unless a release after {KUBERNETES} added it"
            ))
        } else {
            draft.help(help)
        };
        // What a misspelt value means is unknown.
        self.findings
            .drafts
            .borrow_mut()
            .push(draft.refused_by(ApiServer));
    }

    pub fn within(self, range: RangeInclusive<i64>) {
        if self.int().is_some_and(|number| !range.contains(&number)) {
            let wanted = match range.into_inner() {
                (least, i64::MAX) => format!("at least {least}"),
                (least, most) => format!("from {least} to {most}"),
            };
            self.refuse(
                format!("`{}` must be {wanted}", self.key),
                format!("write a number that is {wanted}"),
            );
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

    /// Refuses a second of these keys in a map, and gives the first.
    pub fn at_most_one_of(self, keys: &[&str]) -> Option<Self> {
        let mut stated = self
            .fields()
            .filter(|it| it.is_set() && keys.contains(&it.key));
        let first = stated.next()?;
        if let Some(second) = stated.next() {
            second.refuse_beside(first);
        }
        Some(first)
    }

    /// As `at_most_one_of`, and it also refuses a map that has none of them.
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
