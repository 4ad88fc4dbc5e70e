//! Joins the reports on paths that have different config files. Such paths may share a base.

use crate::finding::{Finding, Report, Resource, Status, Summary};
use crate::model::Kind;

/// Merges the reports into one. Each report must list all its resources. A finding or a resource
/// that several reports hold is kept once, with the gravest outcome.
pub fn merge_reports(reports: Vec<Report>, lists_all: bool) -> Report {
    let mut merged = Report::default();
    for mut report in reports {
        for resource in &mut report.resources {
            for index in &mut resource.findings {
                *index += merged.findings.len();
            }
        }
        merged.findings.append(&mut report.findings);
        merged.resources.append(&mut report.resources);
        merged.failures.append(&mut report.failures);
        merged.not_checked.append(&mut report.not_checked);
        merged.passed_over.append(&mut report.passed_over);
        merged.notes.append(&mut report.notes);
        merged.summary.remote_releases += report.summary.remote_releases;
        merged.summary.dormant_charts += report.summary.dormant_charts;
        merged.summary.silenced += report.summary.silenced;
        merged.summary.baselined += report.summary.baselined;
    }
    let moved_to = merge_findings(&mut merged.findings);
    merge_resources(&mut merged.resources, &moved_to);
    merge_findings(&mut merged.not_checked);
    merged.summary.not_checked = merged.not_checked.len();
    merged.summary = recount(&merged.resources, merged.summary);
    merged
        .resources
        .retain(|resource| lists_all || resource.status > Status::Valid);
    merged
}

/// Sorts the findings and merges the equal ones. Gives the new index of each finding, by its old
/// index.
fn merge_findings(findings: &mut Vec<Finding>) -> Vec<usize> {
    let mut numbered: Vec<_> = findings.drain(..).enumerate().collect();
    numbered.sort_by(|(_, one), (_, other)| {
        one.sort_key()
            .cmp(&other.sort_key())
            .then(other.severity.cmp(&one.severity))
    });
    let mut moved_to = vec![0; numbered.len()];
    for (old, finding) in numbered {
        match findings
            .last_mut()
            .filter(|kept| kept.sort_key() == finding.sort_key())
        {
            Some(kept) if kept.severity == finding.severity => {
                kept.roots.extend(finding.roots);
                kept.roots.sort();
                kept.roots.dedup();
                kept.clusters.extend(finding.clusters);
                kept.clusters.sort();
                kept.clusters.dedup();
                if kept.numbers != finding.numbers {
                    kept.numbers.extend(finding.numbers);
                    kept.numbers.sort_unstable();
                }
            }
            Some(_) => {}
            None => findings.push(finding),
        }
        moved_to[old] = findings.len() - 1;
    }
    moved_to
}

fn merge_resources(resources: &mut Vec<Resource>, moved_to: &[usize]) {
    resources.sort_by(|one, other| one.sort_key().cmp(&other.sort_key()));
    // Overlays may give one written object different names.
    resources.dedup_by(|other, kept| {
        let is_same = (&other.file, other.offset, &other.id.kind)
            == (&kept.file, kept.offset, &kept.id.kind)
            && (!kept.is_from_chart || other.id == kept.id);
        if is_same {
            kept.status = kept.status.max(other.status);
            kept.findings.append(&mut other.findings);
        }
        is_same
    });
    for resource in resources {
        for index in &mut resource.findings {
            *index = moved_to[*index];
        }
        resource.findings.sort_unstable();
        resource.findings.dedup();
    }
}

/// Counts the resources anew. The totals that do not come from resources are taken from `rest`.
pub fn recount(resources: &[Resource], rest: Summary) -> Summary {
    let count = |is_counted: &dyn Fn(&Resource) -> bool| {
        resources
            .iter()
            .filter(|resource| is_counted(resource))
            .count()
    };
    Summary {
        valid: count(&|resource| resource.status == Status::Valid),
        invalid: count(&|resource| resource.status == Status::Invalid),
        errors: count(&|resource| resource.status == Status::Error),
        skipped: count(&|resource| resource.status == Status::Skipped),
        files: resources
            .chunk_by(|one, other| one.file == other.file)
            .count(),
        autoscalers: count(&|resource| {
            Kind::of(&resource.id.api_version, &resource.id.kind).scales_pods_or_nodes()
        }),
        templates: count(&|resource| {
            resource.status == Status::Skipped && resource.id.kind.is_empty()
        }),
        ..rest
    }
}
