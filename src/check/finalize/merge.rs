//! Joins the reports on paths that have different config files. Such paths may share a base.

use crate::finding::{Finding, Report, Resource, Status, Summary};
use crate::model::Kind;

/// Each report must list all its resources. What several hold is kept once, with the gravest outcome.
pub fn merge_reports(reports: Vec<Report>, lists_all: bool) -> Report {
    let mut all = Report::default();
    for mut report in reports {
        report
            .resources
            .iter_mut()
            .flat_map(|it| &mut it.findings)
            .for_each(|index| *index += all.findings.len());
        all.findings.append(&mut report.findings);
        all.resources.append(&mut report.resources);
        all.failures.append(&mut report.failures);
        all.not_checked.append(&mut report.not_checked);
        all.passed_over.append(&mut report.passed_over);
        all.notes.append(&mut report.notes);
        all.summary.remote_releases += report.summary.remote_releases;
        all.summary.dormant_charts += report.summary.dormant_charts;
        all.summary.silenced += report.summary.silenced;
        all.summary.baselined += report.summary.baselined;
    }
    let moved_to = merge_findings(&mut all.findings);
    merge_resources(&mut all.resources, &moved_to);
    merge_findings(&mut all.not_checked);
    all.summary.not_checked = all.not_checked.len();
    all.summary = recount(&all.resources, all.summary);
    all.resources
        .retain(|resource| lists_all || resource.status > Status::Valid);
    all
}

/// Gives each finding's new index.
fn merge_findings(findings: &mut Vec<Finding>) -> Vec<usize> {
    let mut numbered: Vec<_> = findings.drain(..).enumerate().collect();
    numbered.sort_by(|(_, a), (_, b)| {
        a.sort_key()
            .cmp(&b.sort_key())
            .then(b.severity.cmp(&a.severity))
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
    resources.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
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
        resource
            .findings
            .iter_mut()
            .for_each(|index| *index = moved_to[*index]);
        resource.findings.sort_unstable();
        resource.findings.dedup();
    }
}

pub fn recount(resources: &[Resource], rest: Summary) -> Summary {
    let count = |is_counted: &dyn Fn(&Resource) -> bool| {
        resources.iter().filter(|it| is_counted(it)).count()
    };
    Summary {
        valid: count(&|it| it.status == Status::Valid),
        invalid: count(&|it| it.status == Status::Invalid),
        errors: count(&|it| it.status == Status::Error),
        skipped: count(&|it| it.status == Status::Skipped),
        files: resources.chunk_by(|a, b| a.file == b.file).count(),
        autoscalers: count(&|it| Kind::of(&it.id.api_version, &it.id.kind).scales_pods_or_nodes()),
        templates: count(&|it| it.status == Status::Skipped && it.id.kind.is_empty()),
        ..rest
    }
}
