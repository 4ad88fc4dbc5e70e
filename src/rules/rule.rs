//! Defines [`Rule`], which holds a rule's documentation and its checks, and the stages at which
//! those checks run.

use super::{Draft, Neighbours, Subject, Text, UnitView};
use crate::finding::Severity;
use crate::model::{BuiltIn, Install, Kind, Vpa};
use crate::schema::{Fault, Lookup};

/// A group of rules that share a heading in the manual.
pub struct Family {
    pub title: &'static str,
    pub rules: &'static [&'static Rule],
}

pub struct Rule {
    pub id: &'static str,
    /// The severity of each finding that does not state its own.
    pub severity: Severity,
    pub summary: &'static str,
    /// Explains what happens in the cluster, and in which cases the rule reports nothing.
    pub why: &'static str,
    /// The pieces of a diff that turns a failing example into a passing one.
    pub example: &'static [&'static str],
    pub checks: &'static [Check],
}

/// Selects the failing or the passing version of a rule's example.
#[derive(Clone, Copy)]
pub enum Side {
    Failing,
    Passing,
}

impl Rule {
    /// Gives the lines of the example. Each starts with its diff mark: `-`, `+` or a space.
    pub fn example_diff(&self) -> impl Iterator<Item = &'static str> {
        self.example
            .iter()
            .flat_map(|piece| piece.lines())
            .filter(|line| !line.is_empty())
    }

    pub fn example_text(&self, side: Side) -> String {
        let left_out = match side {
            Side::Failing => '+',
            Side::Passing => '-',
        };
        self.example_diff()
            .filter(|line| !line.starts_with(left_out))
            .flat_map(|line| [&line[1..], "\n"])
            .collect()
    }
}

/// Says how much a rule knows about the schema faults that it reports. The variants go from the
/// narrowest claim to the widest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// The rule knows what one field means.
    Field,
    /// The rule knows one kind of problem, in any field.
    Problem,
    /// The rule reports the faults that no other rule does.
    Fallback,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Text,
    Unit,
    Install,
    Identity,
    Lookup,
    Schema,
    Admission,
    Alone,
    WithNeighbours,
}

impl Stage {
    pub const COUNT: usize = Stage::WithNeighbours as usize + 1;
}

/// One check of a rule. The variant says what the check is given, and so when it runs.
/// `check/run/stages.rs` has the order of the stages.
pub enum Check {
    Text(fn(&Text, &mut Vec<Draft>)),
    Unit(fn(&UnitView, &mut Vec<Draft>)),
    /// Checks one install of the VPA. It is also given all the installs of the same cluster.
    Install(fn(&Install, &[&Install], &mut Vec<Draft>)),
    /// Checks what is settled before schema validation: the kind, version, metadata and features.
    Identity(fn(&Subject, &mut Vec<Draft>)),
    /// Checks an object for which no usable schema was found.
    Lookup(fn(&Subject, &Lookup) -> Option<Draft>),
    /// Turns a schema fault into a finding. If several rules answer for a fault, the one with the
    /// narrowest claim reports it.
    Schema(Claim, fn(&Subject, &Fault) -> Option<Draft>),
    /// Checks what code in the API server or in a webhook refuses.
    Admission(&'static [Kind], fn(&Subject, &mut Vec<Draft>)),
    /// Does the same as `Admission` for the built-in kinds, which are validated only when every
    /// kind is.
    BuiltIn(fn(&Subject, BuiltIn, &mut Vec<Draft>)),
    /// Checks what the VPA's webhook refuses.
    VpaWebhook(fn(&Vpa, &mut Vec<Draft>)),
    /// Checks an object without looking at any other.
    Alone(&'static [Kind], fn(&Subject, &mut Vec<Draft>)),
    VpaAlone(fn(&Vpa, &Subject, &mut Vec<Draft>)),
    /// Checks an object together with the objects that are deployed with it.
    WithNeighbours(&'static [Kind], fn(&Neighbours, &mut Vec<Draft>)),
    VpaWithNeighbours(for<'a> fn(&Vpa<'a>, &Neighbours<'a>, &mut Vec<Draft>)),
}

impl Check {
    /// Tells whether the check runs at `stage` on an object of `kind`.
    pub fn runs(&self, stage: Stage, kind: Kind) -> bool {
        const VPA: &[Kind] = &[Kind::Vpa];
        let (own_stage, kinds) = match *self {
            Check::Text(_) => (Stage::Text, None),
            Check::Unit(_) => (Stage::Unit, None),
            Check::Install(_) => (Stage::Install, None),
            Check::Identity(_) => (Stage::Identity, None),
            Check::Lookup(_) => (Stage::Lookup, None),
            Check::Schema(..) => (Stage::Schema, None),
            Check::Admission(kinds, _) => (Stage::Admission, Some(kinds)),
            Check::BuiltIn(_) => (Stage::Admission, None),
            Check::VpaWebhook(_) => (Stage::Admission, Some(VPA)),
            Check::Alone(kinds, _) => (Stage::Alone, Some(kinds)),
            Check::VpaAlone(_) => (Stage::Alone, Some(VPA)),
            Check::WithNeighbours(kinds, _) => (Stage::WithNeighbours, Some(kinds)),
            Check::VpaWithNeighbours(_) => (Stage::WithNeighbours, Some(VPA)),
        };
        own_stage == stage && kinds.is_none_or(|kinds| kinds.contains(&kind))
    }
}
