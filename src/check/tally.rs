//! Gives each resource its status, and counts them.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::judge::Verdict;
use super::ledger::{Ledger, Standing};
use crate::deploy::File;
use crate::finding::{Finding, Report, Resource, ResourceId, Severity, Status, Summary};
use crate::model::{Object, VALIDATED};
use crate::rules::input::{input_limit, missing_schema, prohibited_kind, yaml_syntax};
use crate::source::{Span, paths};

struct Outcome<'a> {
    object: Option<&'a Object>,
    status: Status,
    findings: Vec<usize>,
}

/// By where each is written, so an object that several roots render counts once.
type Outcomes<'a> = FxHashMap<Span, Outcome<'a>>;

pub fn tally(
    checker: &Checker,
    ledger: &Ledger,
    verdict: Verdict,
    failures: BTreeMap<String, String>,
) -> Report {
    let mut outcomes = Outcomes::with_capacity_and_hasher(ledger.objects.len(), Default::default());
    let mut note = |span: Span, object, status: Status, finding: Option<usize>| {
        if !checker.exclusion.covers(checker.store.path(span.file), false) {
            let outcome = outcomes.entry(span).or_insert(Outcome { object, status, findings: Vec::new() });
            outcome.status = outcome.status.max(status);
            outcome.findings.extend(finding.filter(|index| outcome.findings.last() != Some(index)));
        }
    };
    for &(object, standing) in &ledger.objects {
        match standing {
            Standing::Validated => note(object.origin(), Some(object), Status::Valid, None),
            Standing::Skipped | Standing::Unvalidated => {
                note(object.origin(), Some(object), Status::Skipped, None)
            }
            Standing::Context | Standing::Examined => {}
        }
    }
    for (index, judged) in verdict.findings.iter().enumerate() {
        let status = status_for(&judged.finding);
        judged.objects.iter().for_each(|object| note(object.origin(), Some(object), status, Some(index)));
        if judged.objects.is_empty() && status != Status::Valid {
            note(judged.span, None, status, Some(index));
        }
    }
    for file in ledger.files.iter().filter(|file| is_autoscaler_template(file)) {
        note(Span::new(file.id, 0..0), None, Status::Skipped, None);
    }

    let count = |status| outcomes.values().filter(|it| it.status == status).count();
    let summary = Summary {
        valid: count(Status::Valid),
        invalid: count(Status::Invalid),
        errors: count(Status::Error) + failures.len(),
        skipped: count(Status::Skipped),
        files: outcomes.keys().map(|span| span.file).collect::<FxHashSet<_>>().len() + failures.len(),
        autoscalers: outcomes
            .values()
            .filter(|it| it.object.is_some_and(|it| it.kind.is_autoscaler()))
            .count(),
        templates: outcomes.values().filter(|it| it.object.is_none() && it.status == Status::Skipped).count(),
        silenced: verdict.silenced,
        baselined: verdict.baselined,
    };
    let resources = listed(checker, outcomes, &failures);
    let findings = verdict.findings.into_iter().map(|judged| judged.finding).collect();
    Report { findings, resources, summary, failures, notes: Vec::new() }
}

/// As in kubeconform, what could not be checked at all is an error, and not invalid.
fn status_for(finding: &Finding) -> Status {
    let unchecked = [&yaml_syntax::RULE, &input_limit::RULE, &missing_schema::RULE, &prohibited_kind::RULE];
    match finding.severity {
        Severity::Error if unchecked.iter().any(|rule| rule.id == finding.rule) => Status::Error,
        Severity::Error => Status::Invalid,
        _ if finding.rule == missing_schema::RULE.id => Status::Skipped,
        _ => Status::Valid,
    }
}

pub fn is_autoscaler_template(file: &File) -> bool {
    let mut autoscalers = VALIDATED.iter().filter(|it| it.kind.is_autoscaler());
    file.content().is_template && autoscalers.any(|it| file.source.text.contains(it.name))
}

fn listed(checker: &Checker, outcomes: Outcomes, failures: &BTreeMap<String, String>) -> Vec<Resource> {
    let lists_all = checker.config.verbose || checker.config.list_all_resources;
    let wanted = outcomes.into_iter().filter(|(_, it)| lists_all || it.status > Status::Valid);
    let checked = wanted.map(|(span, Outcome { object, status, findings })| {
        let file = paths::display(checker.store.path(span.file), &checker.base);
        (span.start, Resource { file, id: object.map(Object::id).unwrap_or_default(), status, findings })
    });
    let failed = failures.keys().map(|file| {
        (
            0,
            Resource {
                file: file.clone(),
                id: ResourceId::default(),
                status: Status::Error,
                findings: Vec::new(),
            },
        )
    });
    let mut resources: Vec<_> = checked.chain(failed).collect();
    resources.sort_unstable_by(|(a_start, a), (b_start, b)| {
        (&a.file, a_start, &a.id, &a.findings).cmp(&(&b.file, b_start, &b.id, &b.findings))
    });
    resources.into_iter().map(|(_, resource)| resource).collect()
}
