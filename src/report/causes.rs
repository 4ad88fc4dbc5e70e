//! Groups the findings that have one cause.

use rustc_hash::FxHashMap;

use crate::finding::{Finding, Location, Severity};

/// Fewer findings are as quickly read in full.
const SMALLEST_GROUP: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cause<'a> {
    /// A setting of the cluster or of the run, by the change that settles it.
    Setting(&'a str),
    /// Text that several objects share: its file, line and column.
    Text(&'a str, usize, usize),
}

/// The findings in their order, with those of one cause at the place of the first.
pub fn grouped<'a>(
    findings: impl Iterator<Item = &'a Finding> + Clone,
) -> Vec<(Option<Cause<'a>>, Vec<&'a Finding>)> {
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    findings
        .clone()
        .flat_map(keys)
        .for_each(|key| *counts.entry(key).or_default() += 1);
    let (mut groups, mut places) = (Vec::new(), FxHashMap::default());
    for finding in findings {
        let key = keys(finding).find(|key| counts[key] >= SMALLEST_GROUP);
        let place = key.map_or(groups.len(), |key| {
            *places.entry(key).or_insert(groups.len())
        });
        if place == groups.len() {
            groups.push((key.map(|it| it.cause), Vec::new()));
        }
        groups[place].1.push(finding);
    }
    groups
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key<'a> {
    rule: &'a str,
    severity: Severity,
    cause: Cause<'a>,
    /// Findings at shared text are settled by one change only if they ask for the same.
    help: &'a str,
}

fn keys<'a>(finding: &'a Finding) -> impl Iterator<Item = Key<'a>> {
    let key = |cause, help| Key {
        rule: finding.rule,
        severity: finding.severity,
        cause,
        help,
    };
    let of_text =
        move |it: &'a Location| key(Cause::Text(&it.file, it.line, it.column), &finding.help);
    let places =
        std::iter::once(&finding.location).chain(finding.related.first().map(|it| &it.location));
    finding
        .common_remedy
        .iter()
        .map(move |it| key(Cause::Setting(it), ""))
        .chain(places.map(of_text))
}
