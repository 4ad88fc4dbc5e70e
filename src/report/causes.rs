//! Groups the findings that have one cause.

use rustc_hash::FxHashMap;

use crate::finding::{Finding, Location, Severity};

/// The fewest findings that are shown as a group. Fewer are just as quick to read in full.
const SMALLEST_GROUP: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cause<'a> {
    /// A setting of the cluster or of the run, identified by the change that settles it.
    Setting(&'a str),
    /// Text that several objects share: its file, line and column.
    Text(&'a str, usize, usize),
}

/// Groups the findings and keeps their order. The findings of one cause stand at the place of the
/// first of them.
pub fn grouped<'a>(
    findings: impl Iterator<Item = &'a Finding> + Clone,
) -> Vec<(Option<Cause<'a>>, Vec<&'a Finding>)> {
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    for key in findings.clone().flat_map(group_keys) {
        *counts.entry(key).or_default() += 1;
    }
    let mut groups = Vec::new();
    let mut places = FxHashMap::default();
    for finding in findings {
        let key = group_keys(finding).find(|key| counts[key] >= SMALLEST_GROUP);
        let place = key.map_or(groups.len(), |key| {
            *places.entry(key).or_insert(groups.len())
        });
        if place == groups.len() {
            groups.push((key.map(|key| key.cause), Vec::new()));
        }
        groups[place].1.push(finding);
    }
    groups
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct GroupKey<'a> {
    rule: &'a str,
    severity: Severity,
    cause: Cause<'a>,
    /// The help is part of the key, because one change settles the findings at shared text only if
    /// they all ask for that change.
    help: &'a str,
}

/// Lists the groups that a finding could join, the preferred one first.
fn group_keys<'a>(finding: &'a Finding) -> impl Iterator<Item = GroupKey<'a>> {
    let key = |cause, help| GroupKey {
        rule: finding.rule,
        severity: finding.severity,
        cause,
        help,
    };
    let key_of_text = move |location: &'a Location| {
        key(
            Cause::Text(&location.file, location.line, location.column),
            &finding.help,
        )
    };
    let places = std::iter::once(&finding.location)
        .chain(finding.related.first().map(|related| &related.location));
    finding
        .common_remedy
        .iter()
        .map(move |remedy| key(Cause::Setting(remedy), ""))
        .chain(places.map(key_of_text))
}
