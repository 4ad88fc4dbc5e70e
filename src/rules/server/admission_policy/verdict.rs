//! Defines what one binding says of one object, and combines the verdicts of several cases.

use crate::rules::prelude::*;
use crate::source::Span;

#[derive(Default)]
pub struct Verdict {
    pub refusals: Vec<Refusal>,
    /// The first reason why there may be further refusals.
    pub doubt: Option<Doubt>,
}

pub struct Refusal {
    /// The field of the policy that refuses, with the index in it, such as `("validations", 0)`.
    pub cause: (&'static str, usize),
    pub draft: Draft,
}

pub struct Doubt {
    /// The part of the policy or the binding that could not be decided.
    pub span: Span,
    pub why: String,
}

impl Verdict {
    pub fn add_doubt(&mut self, place: &Node, why: &str) {
        self.doubt.get_or_insert_with(|| Doubt {
            span: place.key_span,
            why: why.into(),
        });
    }

    pub fn add(&mut self, other: Verdict) {
        self.refusals.extend(other.refusals);
        self.doubt = self.doubt.take().or(other.doubt);
    }

    /// Withdraws the refusals if the policy may not apply. An object that passes does so either
    /// way.
    pub fn doubted_if(mut self, is_doubtful: bool, place: &Node, why: &str) -> Verdict {
        if is_doubtful && !self.refusals.is_empty() {
            self.refusals.clear();
            self.add_doubt(place, why);
        }
        self
    }

    /// Keeps the refusals that all the verdicts have, each at the mildest of its severities. `why`
    /// says why any other is in doubt.
    pub fn common_to(verdicts: Vec<Verdict>, place: &Node, why: &str) -> Verdict {
        let mut verdicts = verdicts.into_iter();
        let mut common = verdicts.next().unwrap_or_default();
        for other in verdicts {
            let most = common.refusals.len().max(other.refusals.len());
            common.refusals.retain_mut(|own| {
                let mut refusals = other.refusals.iter();
                let Some(same) = refusals.find(|theirs| theirs.cause == own.cause) else {
                    return false;
                };
                own.draft.severity = own.draft.severity.min(same.draft.severity);
                true
            });
            common.doubt = common.doubt.take().or(other.doubt);
            if common.refusals.len() < most {
                common.add_doubt(place, why);
            }
        }
        common
    }
}
