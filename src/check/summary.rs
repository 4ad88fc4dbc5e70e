//! Gives each resource its status, and counts them.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::context::Context;
use super::finalize::FinalFindings;
use super::raw_results::RawResults;
use crate::finding::{Finding, Report, Resource, ResourceId, Severity, Status, Summary};
use crate::model::Object;
use crate::rules::chart::chart_render_failed;
use crate::rules::input::{input_limit, missing_schema, prohibited_kind, yaml_syntax};
use crate::source::{Span, paths};

struct Outcome<'a> {
    object: Option<&'a Object>,
    status: Status,
    findings: Vec<usize>,
}

/// By where each is written, so an object that several roots render counts once. The objects of one
/// template are told apart by a hash of their names.
type Outcomes<'a> = FxHashMap<(Span, u32), Outcome<'a>>;

pub fn summarize<'a>(
    context: &Context,
    results: &RawResults<'a>,
    findings: FinalFindings<'a>,
    failures: BTreeMap<String, String>,
) -> Report {
    let mut outcomes = Outcomes::with_capacity_and_hasher(results.objects.len(), Default::default());
    let mut note = |span: Span, object: Option<&'a Object>, status: Status, finding: Option<usize>| {
        if !context.exclusion.covers(context.store.path(span.file), false) {
            let outcome = outcomes
                .entry((
                    span,
                    object.filter(|it| it.is_from_chart).map_or(0, |it| {
                        FxBuildHasher.hash_one((it.kind_name(), it.namespace(), it.name())) as u32
                    }),
                ))
                .or_insert(Outcome { object, status, findings: Vec::new() });
            outcome.status = outcome.status.max(status);
            outcome.findings.extend(finding.filter(|index| outcome.findings.last() != Some(index)));
        }
    };
    for &(object, status) in &results.objects {
        status.into_iter().for_each(|status| note(object.origin(), Some(object), status, None));
    }
    for &(_, object) in &results.counted {
        note(object.origin(), Some(object), Status::Valid, None);
    }
    for (index, finalized) in findings.findings.iter().enumerate() {
        let status = status_for(&finalized.finding);
        finalized.objects.iter().for_each(|object| note(object.origin(), Some(object), status, Some(index)));
        if finalized.objects.is_empty() && status != Status::Valid {
            note(finalized.span, None, status, Some(index));
        }
    }
    for file in results.files.iter().filter(|file| context.scope.counts_as_template(file)) {
        note(Span::new(file.id, 0..0), None, Status::Skipped, None);
    }
    for &template in &results.unreached.templates {
        note(Span::new(template, 0..0), None, Status::Skipped, None);
    }

    let count = |status| outcomes.values().filter(|it| it.status == status).count();
    let summary = Summary {
        valid: count(Status::Valid),
        invalid: count(Status::Invalid),
        errors: count(Status::Error) + failures.len(),
        skipped: count(Status::Skipped),
        files: outcomes.keys().map(|(span, _)| span.file).collect::<FxHashSet<_>>().len() + failures.len(),
        autoscalers: outcomes
            .values()
            .filter(|it| it.object.is_some_and(|it| it.kind.scales_pods_or_nodes()))
            .count(),
        templates: outcomes.values().filter(|it| it.object.is_none() && it.status == Status::Skipped).count(),
        not_checked: findings.not_checked.len(),
        remote_releases: results.unreached.remote_releases,
        dormant_charts: results.unreached.dormant_charts,
        silenced: findings.silenced,
        baselined: findings.baselined,
        ..Summary::default()
    };
    let resources = listed(context, outcomes, &failures);
    let (only_counted, not_checked) = (findings.counted, findings.not_checked);
    let findings = findings.findings.into_iter().map(|finalized| finalized.finding).collect();
    Report {
        findings,
        resources,
        summary,
        failures,
        notes: Vec::new(),
        passed_over: Vec::new(),
        only_counted,
        not_checked,
    }
}

/// As in kubeconform, what could not be checked at all is an error, and not invalid.
pub fn status_for(finding: &Finding) -> Status {
    let unchecked = [
        &yaml_syntax::RULE,
        &input_limit::RULE,
        &missing_schema::RULE,
        &prohibited_kind::RULE,
        &chart_render_failed::RULE,
    ];
    match finding.severity {
        Severity::Error if unchecked.iter().any(|rule| rule.id == finding.rule) => Status::Error,
        Severity::Error => Status::Invalid,
        _ if finding.rule == missing_schema::RULE.id => Status::Skipped,
        _ => Status::Valid,
    }
}

fn listed(context: &Context, outcomes: Outcomes, failures: &BTreeMap<String, String>) -> Vec<Resource> {
    let lists_all = context.config.verbose || context.config.list_all_resources;
    let wanted = outcomes.into_iter().filter(|(_, it)| lists_all || it.status > Status::Valid);
    let checked = wanted.map(|((span, instance), Outcome { object, status, findings })| Resource {
        file: paths::display(context.store.path(span.file), &context.base),
        id: object.map(Object::id).unwrap_or_default(),
        status,
        findings,
        place: (span.start, instance),
    });
    let failed = failures.keys().cloned().map(|file| Resource {
        file,
        id: ResourceId::default(),
        status: Status::Error,
        findings: Vec::new(),
        place: (0, 0),
    });
    let mut resources: Vec<_> = checked.chain(failed).collect();
    resources.sort_unstable_by(|a, b| (a.sort_key(), &a.findings).cmp(&(b.sort_key(), &b.findings)));
    resources
}
