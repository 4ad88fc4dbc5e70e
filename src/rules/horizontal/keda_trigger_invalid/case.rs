//! Defines [`Case`], the vocabulary of conditions in which the checks of the scalers are written.
//!
//! A case is a trigger together with conditions on it. Each `when_` method adds a condition, and
//! a demand such as `needs` is checked only if all of them are known to hold:
//!
//! ```text
//! trigger.when_is("tls", &["enable"]).together(&["cert", "key"]);
//! ```
//!
//! So no unknown value leads to a finding, and each finding can name its reasons. The demands are
//! in `needs.rs` and `values.rs`.

use std::cell::RefCell;

use super::inputs::{Identity, Inputs, Origin, Value};
use crate::go::parse_bool;
use crate::model::{Parameter, ParameterSource, newest_keda};
use crate::rules::prelude::*;

/// The oldest release of KEDA with which any check was compared.
const OLDEST_COMPARED: Version = Version::new(2, 12);

/// Says what is known of a scaler's checks in the releases before the newest.
#[derive(Clone, Copy)]
pub enum History {
    /// Nothing is known, so a finding under an older release is a warning.
    Unread,
    /// `since` and `before` mark each check that differs. The parameters in `lenient` took other
    /// values before they settled.
    Compared { lenient: &'static [&'static str] },
}

/// What the checks of one trigger have found so far.
#[derive(Default)]
pub struct Found {
    pub drafts: Drafts,
    /// These parameters have a finding, and are unknown to the later checks.
    pub faulty: Vec<&'static str>,
    /// An error has reported missing parameters.
    pub is_incomplete: bool,
}

/// A condition that holds.
#[derive(Clone)]
struct Reason<'a> {
    words: String,
    origin: Option<Origin<'a>>,
    /// The condition rests on a value that is empty or out of sight.
    is_unsure: bool,
}

#[derive(Clone)]
pub struct Case<'a> {
    pub inputs: &'a Inputs<'a>,
    pub history: History,
    pub found: &'a RefCell<Found>,
    /// `None` unless every condition is known to hold.
    reasons: Option<Vec<Reason<'a>>>,
}

impl<'a> Case<'a> {
    pub fn new(inputs: &'a Inputs<'a>, history: History, found: &'a RefCell<Found>) -> Self {
        Case {
            inputs,
            history,
            found,
            reasons: Some(Vec::new()),
        }
    }

    pub fn applies(&self) -> bool {
        self.reasons.is_some()
    }

    pub fn parameter(&self, name: &str) -> Option<&'static Parameter> {
        let scaler = self.inputs.scaler;
        let parameter = scaler.parameter(name);
        debug_assert!(parameter.is_some(), "{} has no `{name}`", scaler.name);
        parameter
    }

    pub fn value(&self, name: &str) -> &'a Value<'a> {
        let index = self
            .parameter(name)
            .filter(|parameter| !self.found.borrow().faulty.contains(&parameter.name()))
            .and_then(|parameter| self.inputs.scaler.parameters().element_offset(parameter));
        match index {
            Some(index) => &self.inputs.values[index],
            None => &Value::Unknown,
        }
    }

    /// Gives the parameter's text if it is known, or its default if nothing sets it.
    pub fn text(&self, name: &str) -> Option<&'a str> {
        match self.value(name) {
            Value::Set(_, text) => text.as_deref(),
            Value::Absent(_) => self.parameter(name)?.default,
            Value::Unknown => None,
        }
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.text(name)?.parse().ok()
    }

    pub fn origin(&self, name: &str) -> Option<Origin<'a>> {
        match self.value(name) {
            Value::Set(origin, _) => Some(*origin),
            _ => None,
        }
    }

    pub fn is_absent(&self, name: &str) -> bool {
        matches!(self.value(name), Value::Absent(_))
    }

    /// Gives the case for a check that is known to hold in the stated release, even if the rest of
    /// the scaler's code was not compared.
    pub fn in_every_release(&self) -> Self {
        Case {
            history: History::Compared { lenient: &[] },
            ..self.clone()
        }
    }

    /// Adds a condition that findings do not mention.
    pub fn only_if(&self, holds: bool) -> Self {
        let reasons = if holds { self.reasons.clone() } else { None };
        Case { reasons, ..*self }
    }

    /// Limits the case to KEDA 2.`minor` and later.
    pub fn since(&self, minor: u32) -> Self {
        self.only_if(self.inputs.release >= Version::new(2, minor))
    }

    /// Limits the case to the releases before KEDA 2.`minor`.
    pub fn before(&self, minor: u32) -> Self {
        self.only_if(self.inputs.release < Version::new(2, minor))
    }

    /// Leaves out a trigger that has a key which only the releases before KEDA 2.`minor` read.
    pub fn unless_old_key(&self, key: &str, minor: u32) -> Self {
        self.only_if(self.inputs.trigger.setting(key).is_none() || self.since(minor).applies())
    }

    fn with_reason(&self, holds: bool, reason: impl FnOnce() -> Reason<'a>) -> Self {
        let mut case = self.only_if(holds);
        if let Some(reasons) = &mut case.reasons {
            reasons.push(reason());
        }
        case
    }

    /// Adds a condition on a parameter. `words` follow its name in a message.
    pub fn when(&self, name: &str, holds: bool, words: &str) -> Self {
        let is_unsure = match self.value(name) {
            Value::Set(_, text) => text.is_none(),
            Value::Absent(gap) => gap.as_ref().is_some_and(|(_, gap)| gap.is_blank),
            Value::Unknown => return self.only_if(false),
        };
        self.with_reason(holds, || Reason {
            words: format!("`{name}` {words}"),
            origin: self.origin(name),
            is_unsure,
        })
    }

    pub fn when_set(&self, name: &str) -> Self {
        self.when(name, self.origin(name).is_some(), "is set")
    }

    pub fn when_absent(&self, name: &str) -> Self {
        self.when(name, self.origin(name).is_none(), "is not set")
    }

    /// Holds if the parameter's text is known and passes the test.
    pub fn when_text(&self, name: &str, test: impl FnOnce(&str) -> bool, words: &str) -> Self {
        self.when(name, self.text(name).is_some_and(test), words)
    }

    pub fn when_is(&self, name: &str, values: &[&str]) -> Self {
        let Some(text) = self.text(name).filter(|text| values.contains(text)) else {
            return self.only_if(false);
        };
        if self.origin(name).is_none_or(|origin| origin.is_quotable()) {
            self.when(name, true, &format!("is `{text}`"))
        } else {
            self.when(name, true, "has the supplied value")
        }
    }

    pub fn when_on(&self, name: &str) -> Self {
        self.when_text(name, |text| parse_bool(text) == Some(true), "is on")
    }

    /// Holds if a number is set to other than 0, which Go cannot tell from an unset one.
    pub fn when_nonzero(&self, name: &str) -> Self {
        self.when_text(name, |text| text.parse() != Ok(0.0), "is set")
    }

    pub fn when_zero_or_absent(&self, name: &str) -> Self {
        if self.number(name) == Some(0.0) {
            self.when(name, true, "is 0 or not set")
        } else {
            self.when_absent(name)
        }
    }

    /// Holds if the trigger's `metadata` sets the parameter, and the authentication lists it too.
    pub fn when_set_twice(&self, name: &str) -> Self {
        let authentication = self.inputs.authentication;
        let mut listed = authentication.iter().flat_map(|found| found.parameters());
        let supplier = listed.find(|parameter| parameter.as_str() == Some(name));
        let written = self.inputs.trigger.text(name).map(|(node, _)| node);
        self.with_reason(supplier.is_some() && written.is_some(), || Reason {
            words: format!("both the trigger and its authentication set `{name}`"),
            origin: written.map(|node| Origin {
                source: ParameterSource::Metadata,
                node,
                supplier,
            }),
            is_unsure: false,
        })
    }

    /// Holds if the trigger has a pod identity whose provider passes the test.
    pub fn when_identity(&self, test: impl FnOnce(&str) -> bool) -> Self {
        let Identity::Provider(provider) = self.inputs.identity else {
            return self.only_if(false);
        };
        let name = provider.as_str().unwrap_or_default();
        let reference = self.inputs.trigger.0.at("authenticationRef.name");
        self.with_reason(test(name), || Reason {
            words: format!("the pod identity is `{name}`"),
            origin: reference.map(|node| Origin {
                source: ParameterSource::Authentication,
                node,
                supplier: Some(provider),
            }),
            is_unsure: false,
        })
    }

    /// Holds if the trigger has no pod identity whose provider starts with `cloud`.
    pub fn without_identity(&self, cloud: &str) -> Self {
        let holds = match self.inputs.identity {
            Identity::None => true,
            Identity::Provider(provider) => provider
                .as_str()
                .is_some_and(|name| !name.starts_with(cloud)),
            Identity::Unknown => false,
        };
        self.with_reason(holds, || Reason {
            words: format!("it has no {cloud} pod identity"),
            origin: None,
            is_unsure: false,
        })
    }

    /// Demands that the conditions do not all hold.
    pub fn fails(&self, help: &str) {
        let Some(reasons) = &self.reasons else {
            return;
        };
        let message = format!(
            "the {} scaler fails{}",
            self.inputs.scaler.name,
            self.clause()
        );
        let mut origins = reasons.iter().rev().filter_map(|reason| reason.origin);
        let draft = match origins.next() {
            Some(last) => last.draft(message),
            None => Draft::at(self.metadata_node(), message),
        };
        self.report(draft.help(help), &[]);
    }

    pub fn metadata_node(&self) -> &'a Node {
        let trigger = self.inputs.trigger.0;
        trigger.get("metadata").unwrap_or(trigger)
    }

    /// Words the conditions for the end of a message, as in `` when `tls` is `enable` ``.
    pub fn clause(&self) -> String {
        let reasons = self.reasons.iter().flatten();
        let words: Vec<&str> = reasons.map(|reason| reason.words.as_str()).collect();
        if words.is_empty() {
            return String::new();
        }
        format!(" when {}", words.join(" and "))
    }

    /// Tells whether the release is known to make the checks of the scaler's own code.
    pub fn is_known_release(&self) -> bool {
        let oldest = match self.history {
            History::Unread => newest_keda(),
            History::Compared { .. } => OLDEST_COMPARED,
        };
        (oldest..=newest_keda()).contains(&self.inputs.release)
    }

    /// Keeps a finding about the parameters in `names`, with a label for each of its reasons. It is
    /// a warning if a reason is unsure, or if the release may not make the check.
    pub fn report(&self, mut draft: Draft, names: &[&str]) {
        let Some(reasons) = &self.reasons else {
            return;
        };
        for reason in reasons {
            if let Some(origin) = reason.origin {
                let node = origin.supplier.unwrap_or(origin.node);
                let is_shown = |span| {
                    draft.span == span || draft.related.iter().any(|(other, _)| *other == span)
                };
                if !is_shown(node.head()) {
                    draft = draft.related_to(node, reason.words.as_str());
                }
            }
        }
        let is_unsure = !self.is_known_release() || reasons.iter().any(|reason| reason.is_unsure);
        let parameters = names.iter().filter_map(|name| self.parameter(name));
        let mut found = self.found.borrow_mut();
        found.faulty.extend(parameters.map(Parameter::name));
        // Two checks can trip over one value, which is one mistake.
        let is_repeat = |other: &Draft| other.span == draft.span && other.severity.is_none();
        if !found.drafts.iter().any(is_repeat) {
            found.drafts.push(draft.severity_if(is_unsure, Warning));
        }
    }
}
