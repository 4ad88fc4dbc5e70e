//! Makes one entry of all the findings that say that one kind lacks a schema.
//!
//! This happens only as the report is written. Until then each object has a finding of its own, so
//! that silences, baselines and `--new-since` can tell the objects apart.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::finding::Report;
use crate::rules::input::missing_schema;
use crate::suggest::counted;

/// Keeps the first finding of each kind, and adds the number of objects to its message. Every one
/// of those objects keeps its status, and refers to that finding.
pub fn one_for_each_kind(report: &Report) -> Cow<'_, Report> {
    let first_of_kind = first_of_kind(report);
    if first_of_kind
        .iter()
        .enumerate()
        .all(|(index, first)| index == *first)
    {
        return Cow::Borrowed(report);
    }
    let mut merged = report.clone();
    let mut new_indices = Vec::with_capacity(first_of_kind.len());
    let mut finding_counts: Vec<usize> = Vec::new();
    for (index, finding) in std::mem::take(&mut merged.findings).into_iter().enumerate() {
        let first = first_of_kind[index];
        if first == index {
            new_indices.push(merged.findings.len());
            merged.findings.push(finding);
            finding_counts.push(1);
        } else {
            new_indices.push(new_indices[first]);
            finding_counts[new_indices[first]] += 1;
        }
    }
    // One template of a chart gives one finding, however many objects it renders.
    let mut object_counts = vec![0; finding_counts.len()];
    for resource in &mut merged.resources {
        for index in &mut resource.findings {
            *index = new_indices[*index];
        }
        resource.findings.sort_unstable();
        resource.findings.dedup();
        for &index in &resource.findings {
            object_counts[index] += 1;
        }
    }
    for (index, finding) in merged.findings.iter_mut().enumerate() {
        if finding_counts[index] > 1 {
            let count = finding_counts[index].max(object_counts[index]);
            finding.message += &format!(" ({})", counted(count, "object"));
        }
    }
    Cow::Owned(merged)
}

/// Gives, for each finding, the index of the one that stands for it.
fn first_of_kind(report: &Report) -> Vec<usize> {
    let mut firsts = FxHashMap::default();
    let mut indices = Vec::with_capacity(report.findings.len());
    for (index, finding) in report.findings.iter().enumerate() {
        // The server refuses a misspelt kind, and each such slip must be corrected in its place.
        if finding.rule == missing_schema::RULE.id && !finding.rejected {
            let key = (&finding.message, finding.severity);
            indices.push(*firsts.entry(key).or_insert(index));
        } else {
            indices.push(index);
        }
    }
    indices
}
