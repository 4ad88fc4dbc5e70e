//! Presents the report as test results, one for each resource. The JUnit and TAP formats write
//! these.

use super::{View, text, visible};
use crate::finding::{Finding, ResourceId, Status};

pub struct Outcome<'a> {
    pub file: &'a str,
    pub id: ResourceId,
    /// The status, which is at least invalid if a finding reaches `--fail-on`.
    pub status: Status,
    /// Why the test failed, on one line.
    pub message: String,
    /// One line for each of the resource's findings that is shown.
    pub lines: Vec<String>,
}

pub fn outcomes<'a>(view: &View<'a>) -> Vec<Outcome<'a>> {
    let report = view.report;
    let mut is_claimed = vec![false; report.findings.len()];
    let mut outcomes = Vec::with_capacity(report.resources.len());
    for resource in &report.resources {
        for &index in &resource.findings {
            is_claimed[index] = true;
        }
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
    // A failing finding that belongs to no resource gets a test of its own. One example is a
    // warning on a chart's values in a kustomization.
    for (finding, is_claimed) in report.findings.iter().zip(is_claimed) {
        if !is_claimed && finding.severity >= view.fail_on {
            outcomes.push(outcome(
                view,
                &finding.location.file,
                ResourceId::default(),
                Status::Valid,
                &[finding],
            ));
        }
    }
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
        .filter(|finding| finding.severity >= view.fail_on)
        .map(|finding| finding.message.as_str())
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
            .filter(|finding| finding.severity >= view.min_severity)
            .map(|finding| text::line(finding))
            .collect(),
    }
}
