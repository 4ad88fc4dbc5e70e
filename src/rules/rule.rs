//! What a rule is made of.

use super::{Draft, Neighbours, Subject, Text, UnitView};
use crate::finding::Severity;
use crate::model::{BuiltIn, Install, Kind, Vpa};
use crate::schema::{Fault, Lookup};

pub struct Family {
    pub title: &'static str,
    pub rules: &'static [&'static Rule],
}

pub struct Rule {
    pub id: &'static str,
    /// The severity of a finding that states none.
    pub severity: Severity,
    pub summary: &'static str,
    /// What happens in the cluster, and when the rule is quiet.
    pub why: &'static str,
    /// The pieces of a diff from a failing example to a passing one.
    pub example: &'static [&'static str],
    pub checks: &'static [Check],
}

/// A side of a rule's example.
#[derive(Clone, Copy)]
pub enum Side {
    Failing,
    Passing,
}

impl Rule {
    /// Each line with its mark.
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

/// How much a rule knows about the schema faults that it words, from the narrowest claim to the widest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// It knows what one field means.
    Field,
    /// It knows one kind of problem, in any field.
    Problem,
    /// It takes what no other rule does.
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

/// What a check is given, which also says when it runs. `check/stages.rs` has the order of the stages.
pub enum Check {
    Text(fn(&Text, &mut Vec<Draft>)),
    Unit(fn(&UnitView, &mut Vec<Draft>)),
    /// Also gets all the installs of its cluster.
    Install(fn(&Install, &[&Install], &mut Vec<Draft>)),
    /// What is settled before the schema: kind, version, metadata and features.
    Identity(fn(&Subject, &mut Vec<Draft>)),
    Lookup(fn(&Subject, &Lookup) -> Option<Draft>),
    /// Words a schema fault. Of the rules that answer for a fault, the one with the narrowest claim reports it.
    Schema(Claim, fn(&Subject, &Fault) -> Option<Draft>),
    /// What code in the API server or a webhook refuses.
    Admission(&'static [Kind], fn(&Subject, &mut Vec<Draft>)),
    /// The same for the built-in kinds, which are validated only when every kind is.
    BuiltIn(fn(&Subject, BuiltIn, &mut Vec<Draft>)),
    VpaWebhook(fn(&Vpa, &mut Vec<Draft>)),
    Alone(&'static [Kind], fn(&Subject, &mut Vec<Draft>)),
    VpaAlone(fn(&Vpa, &Subject, &mut Vec<Draft>)),
    /// Also gets the objects that are deployed with it.
    WithNeighbours(&'static [Kind], fn(&Neighbours, &mut Vec<Draft>)),
    VpaWithNeighbours(for<'a> fn(&Vpa<'a>, &Neighbours<'a>, &mut Vec<Draft>)),
}

impl Check {
    /// Whether it runs at that stage, on an object of that kind.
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
        own_stage == stage && kinds.is_none_or(|it| it.contains(&kind))
    }
}
