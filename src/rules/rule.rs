//! What a rule is made of.

use super::{Around, Draft, Subject, Text};
use crate::deploy::Unit;
use crate::finding::Severity;
use crate::model::{Install, Kind, Vpa};
use crate::schema::{Fault, Lookup};
use crate::source::Span;

pub struct Family {
    pub title: &'static str,
    pub rules: &'static [&'static Rule],
}

pub struct Rule {
    pub id: &'static str,
    /// That of a finding that states none.
    pub severity: Severity,
    pub summary: &'static str,
    /// What happens in the cluster, and when the rule is quiet.
    pub why: &'static str,
    /// The pieces of a diff from a failing example to a passing one.
    pub example: &'static [&'static str],
    pub checks: &'static [Check],
}

/// When a check runs. An object passes the stages from `Identity` on in this order, and a value with
/// an error is unknown to the later ones, so that one cause gives one finding.
pub enum Check {
    Text(fn(&Text, &mut Vec<Draft>)),
    /// Also gets the start of the unit's first file.
    Unit(fn(&Unit, Span, &mut Vec<Draft>)),
    /// Also gets all the installs of its cluster.
    Install(fn(&Install, &[&Install], &mut Vec<Draft>)),
    /// What is settled before the schema: kind, version, metadata and features.
    Identity(fn(&Subject, &mut Vec<Draft>)),
    Lookup(fn(&Subject, &Lookup) -> Option<Draft>),
    Schema(fn(&Subject, &Fault) -> Option<Draft>),
    /// What code in the API server or a webhook refuses.
    Admission(&'static [Kind], fn(&Subject, &mut Vec<Draft>)),
    VpaWebhook(fn(&Vpa, &mut Vec<Draft>)),
    Alone(&'static [Kind], fn(&Subject, &mut Vec<Draft>)),
    VpaAlone(fn(&Vpa, &Subject, &mut Vec<Draft>)),
    /// With what is deployed beside the object.
    Around(&'static [Kind], fn(&Around, &mut Vec<Draft>)),
    VpaAround(for<'a> fn(&Vpa<'a>, &Around<'a>, &mut Vec<Draft>)),
}
