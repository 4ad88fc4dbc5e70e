//! The report as tests, one for each resource.

use super::{View, text, visible};
use crate::finding::{Finding, ResourceId, Status};

pub struct Outcome<'a> {
    pub file: &'a str,
    pub id: ResourceId,
    /// Invalid wherever a finding reaches `--fail-on`.
    pub status: Status,
    /// Why it failed, on one line.
    pub message: String,
    /// Each of its findings that is shown.
    pub lines: Vec<String>,
}

pub fn outcomes<'a>(view: &View<'a>) -> Vec<Outcome<'a>> {
    let report = view.report;
    let mut is_claimed = vec![false; report.findings.len()];
    let mut outcomes = Vec::with_capacity(report.resources.len());
    for resource in &report.resources {
        resource
            .findings
            .iter()
            .for_each(|&index| is_claimed[index] = true);
        let findings: Vec<_> = resource
            .findings
            .iter()
            .map(|&index| &report.findings[index])
            .collect();
        outcomes.push(outcome(
            view,
            &resource.file,
            resource.id.clone(),
            resource.status,
            &findings,
        ));
    }
    // Such as a warning on a chart's values in a kustomization, which is no resource.
    let unclaimed = report
        .findings
        .iter()
        .zip(is_claimed)
        .filter(|(it, is_claimed)| !is_claimed && it.severity >= view.fail_on);
    outcomes.extend(unclaimed.map(|(it, _)| {
        outcome(
            view,
            &it.location.file,
            ResourceId::default(),
            Status::Valid,
            &[it],
        )
    }));
    outcomes.sort_by_key(|outcome| outcome.file);
    outcomes
}

fn outcome<'a>(
    view: &View,
    file: &'a str,
    id: ResourceId,
    status: Status,
    findings: &[&Finding],
) -> Outcome<'a> {
    let failing: Vec<&str> = findings
        .iter()
        .filter(|it| it.severity >= view.fail_on)
        .map(|it| it.message.as_str())
        .collect();
    let failure = view
        .report
        .failures
        .get(file)
        .filter(|_| status == Status::Error && findings.is_empty());
    Outcome {
        file,
        id,
        status: if failing.is_empty() {
            status
        } else {
            status.max(Status::Invalid)
        },
        message: visible(&failure.cloned().unwrap_or_else(|| failing.join("; "))),
        lines: findings
            .iter()
            .filter(|it| it.severity >= view.min_severity)
            .map(|it| text::line(it))
            .collect(),
    }
}
