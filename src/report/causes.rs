//! Groups the findings that have one cause, so that one mistake in a shared base does not flood the
//! report.

use rustc_hash::FxHashMap;

use crate::finding::{Finding, Location, Severity};

/// The fewest findings that are shown as a group. Fewer are just as quick to read in full.
const SMALLEST_GROUP: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SharedCause<'a> {
    /// The findings would all go away with one change to a setting, such as switching a feature
    /// gate on. This holds the text that advises that change.
    Setting(&'a str),
    /// The findings all point at one line that several objects share, as in a kustomize base. This
    /// holds its file, line and column.
    Text(&'a str, usize, usize),
}

/// Groups the findings and keeps their order. The findings of one cause stand at the place of the
/// first of them.
pub fn grouped<'a>(
    findings: impl Iterator<Item = &'a Finding> + Clone,
) -> Vec<(Option<SharedCause<'a>>, Vec<&'a Finding>)> {
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    for key in findings.clone().flat_map(group_keys) {
        *counts.entry(key).or_default() += 1;
    }
    let mut groups = Vec::new();
    let mut group_positions = FxHashMap::default();
    for finding in findings {
        let key = group_keys(finding).find(|key| counts[key] >= SMALLEST_GROUP);
        let position = key.map_or(groups.len(), |key| {
            *group_positions.entry(key).or_insert(groups.len())
        });
        if position == groups.len() {
            groups.push((key.map(|key| key.cause), Vec::new()));
        }
        groups[position].1.push(finding);
    }
    groups
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct GroupKey<'a> {
    rule: &'a str,
    severity: Severity,
    cause: SharedCause<'a>,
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
            SharedCause::Text(&location.file, location.line, location.column),
            &finding.help,
        )
    };
    let locations = std::iter::once(&finding.location)
        .chain(finding.related.first().map(|related| &related.location));
    finding
        .common_remedy
        .iter()
        .map(move |remedy| key(SharedCause::Setting(remedy), ""))
        .chain(locations.map(key_of_text))
}
