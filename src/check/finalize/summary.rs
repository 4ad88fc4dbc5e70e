//! Gives each resource its status, and counts the resources for the summary.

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

/// Holds one outcome for each place where an object is written, so an object that several roots
/// render counts once.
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
    let mut record_outcome =
        |span: Span, object: Option<&'a Object>, status: Status, finding: Option<usize>| {
            if context
                .exclusion
                .covers(context.store.path(span.file), false)
            {
                return;
            }
            let chart_object = object.filter(|object| object.is_from_chart);
            let id = chart_object
                .map(|object| Box::new((object.kind_name(), object.namespace(), object.name())));
            let outcome = outcomes.entry((span, id)).or_insert(Outcome {
                object,
                status,
                findings: Vec::new(),
            });
            outcome.status = outcome.status.max(status);
            if let Some(index) = finding
                && outcome.findings.last() != Some(&index)
            {
                outcome.findings.push(index);
            }
        };
    for &(object, status) in &results.objects {
        if let Some(status) = status {
            record_outcome(object.origin(), Some(object), status, None);
        }
    }
    for &(_, object) in &results.counted {
        record_outcome(object.origin(), Some(object), Status::Valid, None);
    }
    for (index, finalized) in findings.findings.iter().enumerate() {
        let status = status_for(&finalized.finding);
        for object in &finalized.objects {
            record_outcome(object.origin(), Some(object), status, Some(index));
        }
        if finalized.objects.is_empty() && status != Status::Valid {
            record_outcome(finalized.span, None, status, Some(index));
        }
    }
    for file in results
        .files
        .iter()
        .filter(|file| context.scope.counts_as_template(file))
    {
        record_outcome(Span::new(file.id, 0..0), None, Status::Skipped, None);
    }
    for &template in &results.unreached.templates {
        record_outcome(Span::new(template, 0..0), None, Status::Skipped, None);
    }

    let count = |status| {
        outcomes
            .values()
            .filter(|outcome| outcome.status == status)
            .count()
    };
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
            .filter(|outcome| {
                outcome
                    .object
                    .is_some_and(|object| object.kind.scales_pods_or_nodes())
            })
            .count(),
        templates: outcomes
            .values()
            .filter(|outcome| outcome.object.is_none() && outcome.status == Status::Skipped)
            .count(),
        not_checked: findings.not_checked.len(),
        remote_releases: results.unreached.remote_releases,
        dormant_charts: results.unreached.dormant_charts,
        silenced: findings.silenced,
        baselined: findings.baselined,
        ..Summary::default()
    };
    let resources = listed_resources(context, outcomes, &failures);
    let only_counted = findings.counted;
    let not_checked = findings.not_checked;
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

/// Gives the status that a finding gives to its resource. As in kubeconform, a resource that could
/// not be checked at all has the status error, and not invalid.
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

fn listed_resources(
    context: &Context,
    outcomes: Outcomes,
    failures: &BTreeMap<String, String>,
) -> Vec<Resource> {
    let lists_all = context.config.verbose || context.config.list_all_resources;
    let wanted = outcomes
        .into_iter()
        .filter(|(_, outcome)| lists_all || outcome.status > Status::Valid);
    let checked = wanted.map(|((span, chart_id), outcome)| Resource {
        file: paths::display(context.store.path(span.file), &context.base),
        id: outcome.object.map(Object::id).unwrap_or_default(),
        status: outcome.status,
        findings: outcome.findings,
        offset: span.start,
        is_from_chart: chart_id.is_some(),
    });
    let failed = failures.keys().cloned().map(|file| Resource {
        file,
        id: ResourceId::default(),
        status: Status::Error,
        findings: Vec::new(),
        offset: 0,
        is_from_chart: false,
    });
    let mut resources: Vec<_> = checked.chain(failed).collect();
    resources.sort_unstable_by(|one, other| {
        (one.sort_key(), &one.findings).cmp(&(other.sort_key(), &other.findings))
    });
    resources
}
