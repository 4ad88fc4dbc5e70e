//! Gives each resource its status, and counts them.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::FinalFindings;
use crate::check::hits::RawResults;
use crate::check::setup::Context;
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

/// Holds one outcome for each place where an object is written, so an object that several roots render counts once.
type Outcomes<'a> = FxHashMap<(Span, Option<Box<ChartObjectId<'a>>>), Outcome<'a>>;

/// The kind, the namespace and the name, which tell apart the objects that one template makes.
type ChartObjectId<'a> = (&'a str, Option<&'a str>, &'a str);

pub fn summarize<'a>(
    context: &Context,
    results: &RawResults<'a>,
    findings: FinalFindings<'a>,
    failures: BTreeMap<String, String>,
) -> Report {
    let mut outcomes =
        Outcomes::with_capacity_and_hasher(results.objects.len(), Default::default());
    let mut note =
        |span: Span, object: Option<&'a Object>, status: Status, finding: Option<usize>| {
            if !context
                .exclusion
                .covers(context.store.path(span.file), false)
            {
                let of_chart = object.filter(|object| object.is_from_chart);
                let id = of_chart.map(|object| {
                    Box::new((object.kind_name(), object.namespace(), object.name()))
                });
                let outcome = outcomes.entry((span, id)).or_insert(Outcome {
                    object,
                    status,
                    findings: Vec::new(),
                });
                outcome.status = outcome.status.max(status);
                outcome
                    .findings
                    .extend(finding.filter(|index| outcome.findings.last() != Some(index)));
            }
        };
    for &(object, status) in &results.objects {
        status
            .into_iter()
            .for_each(|status| note(object.origin(), Some(object), status, None));
    }
    for &(_, object) in &results.counted {
        note(object.origin(), Some(object), Status::Valid, None);
    }
    for (index, finalized) in findings.findings.iter().enumerate() {
        let status = status_for(&finalized.finding);
        finalized
            .objects
            .iter()
            .for_each(|object| note(object.origin(), Some(object), status, Some(index)));
        if finalized.objects.is_empty() && status != Status::Valid {
            note(finalized.span, None, status, Some(index));
        }
    }
    for file in results
        .files
        .iter()
        .filter(|file| context.scope.counts_as_template(file))
    {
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
        files: outcomes
            .keys()
            .map(|(span, _)| span.file)
            .collect::<FxHashSet<_>>()
            .len()
            + failures.len(),
        autoscalers: outcomes
            .values()
            .filter(|it| it.object.is_some_and(|it| it.kind.scales_pods_or_nodes()))
            .count(),
        templates: outcomes
            .values()
            .filter(|it| it.object.is_none() && it.status == Status::Skipped)
            .count(),
        not_checked: findings.not_checked.len(),
        remote_releases: results.unreached.remote_releases,
        dormant_charts: results.unreached.dormant_charts,
        silenced: findings.silenced,
        baselined: findings.baselined,
        ..Summary::default()
    };
    let resources = listed(context, outcomes, &failures);
    let (only_counted, not_checked) = (findings.counted, findings.not_checked);
    let findings = findings
        .findings
        .into_iter()
        .map(|finalized| finalized.finding)
        .collect();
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

fn listed(
    context: &Context,
    outcomes: Outcomes,
    failures: &BTreeMap<String, String>,
) -> Vec<Resource> {
    let lists_all = context.config.verbose || context.config.list_all_resources;
    let wanted = outcomes
        .into_iter()
        .filter(|(_, it)| lists_all || it.status > Status::Valid);
    let checked = wanted.map(
        |(
            (span, chart_id),
            Outcome {
                object,
                status,
                findings,
            },
        )| Resource {
            file: paths::display(context.store.path(span.file), &context.base),
            id: object.map(Object::id).unwrap_or_default(),
            status,
            findings,
            offset: span.start,
            is_from_chart: chart_id.is_some(),
        },
    );
    let failed = failures.keys().cloned().map(|file| Resource {
        file,
        id: ResourceId::default(),
        status: Status::Error,
        findings: Vec::new(),
        offset: 0,
        is_from_chart: false,
    });
    let mut resources: Vec<_> = checked.chain(failed).collect();
    resources
        .sort_unstable_by(|a, b| (a.sort_key(), &a.findings).cmp(&(b.sort_key(), &b.findings)));
    resources
}
