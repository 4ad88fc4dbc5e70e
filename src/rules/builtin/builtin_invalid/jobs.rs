//! Checks Jobs and CronJobs.

use super::pod_parts::containers_by_name;
use super::syntax::{QUALIFIED_NAME, is_digits, is_domain_and_path};
use super::{cron, labels, pod};
use crate::model::is_dns_label;
use crate::rules::shared::validator::{Field, Syntax, distinct_by, syntax};

const NAME_LABELS: [&str; 2] = ["job-name", "batch.kubernetes.io/job-name"];
const UID_LABELS: [&str; 2] = ["controller-uid", "batch.kubernetes.io/controller-uid"];
const MOST_INDEXES: i64 = 100_000;
const MOST_RULES: usize = 20;

const MANAGER: Syntax = syntax(
    "a controller's name",
    |name| name.len() <= 63 && is_domain_and_path(name),
    "write a domain and a path in at most 63 characters, such as `example.com/queue`",
);

pub fn check_job(root: Field) {
    let spec = root.get("spec");
    let name = root.at("metadata.name");
    // A Job that states neither `completions` nor `parallelism` runs one pod.
    let is_single = spec.get("completions").is_absent() && !spec.get("parallelism").is_set();
    let completions = if is_single {
        spec.get("parallelism").int_or(1)
    } else {
        stated_completions(spec)
    };
    check_job_spec(spec, completions);
    labels::check_selector(spec.get("selector"));
    if spec.get("manualSelector").is_true() {
        if spec.get("selector").is_absent() {
            spec.get("selector").required_when("with `manualSelector`");
        }
        labels::check_selects(spec.get("selector"), spec.at("template.metadata.labels"));
    } else if spec.get("manualSelector").is_off() {
        check_name_length(name, 63, "it becomes a label of the pods");
        // A Job with a UID was read from a cluster, so it rightly has the labels that the server
        // generates.
        if root.at("metadata.uid").is_blank() {
            check_generated_selector(spec, name);
        }
    }
    if let Some((text, count @ 1..)) = name.filled().and_then(Field::text).zip(completions)
        && spec.get("completionMode").is("Indexed")
        && !is_dns_label(&format!("{text}-{}", count - 1))
    {
        let message = format!(
            "`{text}-{}` would be a pod's host name, and is no DNS label",
            count - 1
        );
        name.refuse(message, "use a shorter name without dots");
    }
}

pub fn check_cron_job(root: Field) {
    let spec = root.get("spec");
    check_name_length(
        root.at("metadata.name"),
        52,
        "each Job's name adds 11 to it",
    );
    cron::check_schedule(spec.get("schedule").required());
    spec.get("timeZone").check_syntax(&cron::TIME_ZONE);
    spec.get("concurrencyPolicy")
        .optional()
        .among(&["Allow", "Forbid", "Replace"]);
    for key in [
        "startingDeadlineSeconds",
        "successfulJobsHistoryLimit",
        "failedJobsHistoryLimit",
    ] {
        spec.get(key).at_least(0);
    }
    let job = spec.at("jobTemplate.spec");
    check_job_spec(job, stated_completions(job));
    // Older servers give a condition its default status only in a Job itself.
    for rule in job.at("podFailurePolicy.rules").through(33).items() {
        for status in rule.get("onPodConditions").each("status") {
            status.required_when("in a CronJob");
        }
    }
    job.get("selector")
        .forbid("in a CronJob, whose Jobs each get their own");
    if job.get("manualSelector").is_true() {
        job.get("manualSelector").forbid("in a CronJob");
    }
}

fn check_name_length(name: Field, most: usize, why: &str) {
    if name.text().is_some_and(|text| text.len() > most) {
        name.refuse(
            format!("the name may have at most {most} characters, as {why}"),
            "shorten it",
        );
    }
}

/// Gives the stated number of completions, and refuses an indexed Job that has none.
fn stated_completions(spec: Field) -> Option<i64> {
    let stated = spec.get("completions");
    if spec.get("completionMode").is("Indexed") {
        stated.required_when("in an indexed Job").int()
    } else {
        stated.int()
    }
}

/// Checks a Job without `manualSelector`. The server writes the selector and its labels itself, and
/// refuses what disagrees with them.
fn check_generated_selector<'a>(spec: Field<'a>, name: Field<'a>) {
    let selector = spec.get("selector");
    let pod_labels = spec.at("template.metadata.labels");
    let is_foreign = |label: &Field| {
        !NAME_LABELS.contains(&label.key()) || name.text().is_some_and(|name| label.is_not(name))
    };
    let is_generated =
        |label: &Field| NAME_LABELS.contains(&label.key()) || UID_LABELS.contains(&label.key());
    for label in pod_labels.entries().filter(is_generated).filter(is_foreign) {
        label.refuse(
            format!("the server sets the label `{}` itself", label.key()),
            "remove it",
        );
    }
    let needs_label = |expression: &Field| {
        matches!(expression.get("operator").text(), Some("In" | "Exists"))
            && expression
                .get("key")
                .text()
                .is_some_and(|key| !NAME_LABELS.contains(&key) && !UID_LABELS.contains(&key))
    };
    let expressions = selector.get("matchExpressions").items().filter(needs_label);
    for requirement in selector
        .get("matchLabels")
        .entries()
        .filter(is_foreign)
        .chain(expressions)
    {
        requirement.refuse(
            "the server writes a Job's selector itself",
            "remove `selector`, or set `manualSelector: true`",
        );
    }
}

/// Limits the checks on a field that a Job drops before Kubernetes 1.`minor`. A CronJob keeps such
/// a field in its template, and validates it.
fn kept_since(field: Field, minor: u32) -> Field {
    if field.object().kind_name() == "Job" {
        field.since(minor)
    } else {
        field
    }
}

fn check_job_spec(spec: Field, completions: Option<i64>) {
    for key in [
        "parallelism",
        "completions",
        "activeDeadlineSeconds",
        "backoffLimit",
        "backoffLimitPerIndex",
        "maxFailedIndexes",
        "ttlSecondsAfterFinished",
    ] {
        spec.get(key).at_least(0);
    }
    kept_since(spec.get("managedBy"), 32).check_syntax(&MANAGER);
    pod::check_template(spec.get("template"), None);
    let restart = spec.at("template.spec.restartPolicy");
    if restart.text_or("Always") == Some("Always") && spec.at("template.spec").is_set() {
        restart.refuse(
            "a Job's pods cannot always restart",
            "write `restartPolicy: Never` or `OnFailure`",
        );
    }
    let mode = spec.get("completionMode");
    if mode.among(&["NonIndexed", "Indexed"]) == Some("Indexed") {
        check_indexed(spec, completions);
    } else if mode.is_absent() || mode.is("NonIndexed") {
        let for_indexed = [
            spec.get("backoffLimitPerIndex"),
            spec.get("maxFailedIndexes"),
            kept_since(spec.get("successPolicy"), 31),
        ];
        for field in for_indexed {
            field.forbid("without `completionMode: Indexed`");
        }
    }
    let replacement = spec.get("podReplacementPolicy");
    replacement.among(&["Failed", "TerminatingOrFailed"]);
    if let Some(policy) = spec.get("podFailurePolicy").set() {
        for (field, wrong, right) in [
            (restart, "OnFailure", "Never"),
            (replacement, "TerminatingOrFailed", "Failed"),
        ] {
            if field.is(wrong) {
                let message = format!(
                    "with a `podFailurePolicy`, `{}` must be `{right}`",
                    field.key()
                );
                field.refuse(message, format!("write `{right}`"));
            }
        }
        check_failure_rules(spec, policy.get("rules"));
    }
}

/// Checks the settings that only a Job with `completionMode: Indexed` may have.
fn check_indexed(spec: Field, completions: Option<i64>) {
    let per_index = spec.get("backoffLimitPerIndex");
    let most_failed = spec.get("maxFailedIndexes");
    let is_huge = per_index.is_set() && completions.is_some_and(|count| count > MOST_INDEXES);
    let most = if is_huge {
        MOST_INDEXES / 10
    } else {
        MOST_INDEXES
    };
    spec.get("parallelism").within(0..=most);
    most_failed.within(0..=completions.map_or(most, |count| count.clamp(0, most)));
    if is_huge {
        most_failed.required_when("with so many completions");
    }
    if per_index.is_absent() {
        most_failed.forbid("without `backoffLimitPerIndex`");
    }
    let Some(policy) = kept_since(spec.get("successPolicy"), 31).set() else {
        return;
    };
    let rules = policy.get("rules").required();
    rules.at_most_items(MOST_RULES);
    for rule in rules.items() {
        let indexes = rule.get("succeededIndexes");
        let count = rule.get("succeededCount");
        if indexes.is_absent() {
            count.required_when("in a rule without `succeededIndexes`");
        }
        let completions = completions.unwrap_or(i64::MAX);
        let listed = indexes
            .set()
            .and_then(Field::text)
            .map(|text| count_indexes(text, completions));
        if listed == Some(None) {
            let help = "write rising numbers and ranges below `completions`, such as `0,2-4`";
            indexes.refuse(
                format!("`{}` is no list of this Job's indexes", indexes.written()),
                help,
            );
        }
        count.within(0..=listed.flatten().unwrap_or(completions));
    }
}

/// Counts the indexes that a text such as `0,2-4` names. Gives `None` unless they are well formed,
/// rise, and stay below `completions`.
fn count_indexes(text: &str, completions: i64) -> Option<i64> {
    let index = |number: &str| {
        number
            .parse::<i64>()
            .ok()
            .filter(|_| is_digits(number.strip_prefix('+').unwrap_or(number)))
    };
    let mut next = 0;
    let mut count = 0;
    for range in text.split(',').filter(|_| !text.is_empty()) {
        let (first, last) = match range.split_once('-') {
            Some((first, last)) => index(first)
                .zip(index(last))
                .filter(|(first, last)| first < last)?,
            None => (index(range)?, index(range)?),
        };
        if first < next || last >= completions {
            return None;
        }
        next = last + 1;
        count = count + last - first + 1;
    }
    Some(count)
}

fn check_failure_rules<'a>(spec: Field<'a>, rules: Field<'a>) {
    rules.at_most_items(MOST_RULES);
    let containers = containers_by_name(spec.at("template.spec"));
    for rule in rules.items() {
        let action = rule.get("action").required();
        if action.among(&["FailJob", "FailIndex", "Ignore", "Count"]) == Some("FailIndex") {
            spec.get("backoffLimitPerIndex")
                .required_when("with the action `FailIndex`");
        }
        let codes = rule.get("onExitCodes");
        let conditions = rule.get("onPodConditions");
        if codes.is_absent() {
            conditions.required_when("in a rule without `onExitCodes`");
        }
        conditions.optional().refuse_beside(codes);
        conditions.at_most_items(MOST_RULES);
        for condition in conditions.items() {
            condition
                .get("type")
                .required()
                .check_syntax(&QUALIFIED_NAME);
            condition
                .get("status")
                .optional()
                .among(&["True", "False", "Unknown"]);
        }
        if codes.is_set() {
            containers.resolve(codes.get("containerName"), "container", "containers");
            check_exit_codes(codes);
        }
    }
}

fn check_exit_codes(codes: Field) {
    let operator = codes.get("operator").required().among(&["In", "NotIn"]);
    let values = codes.get("values").required();
    values.at_most_items(255);
    distinct_by(
        values.items().filter_map(|code| Some((code, code.int()?))),
        "exit code",
    );
    if !values.items().filter_map(Field::int).is_sorted() {
        values.refuse(
            "the exit codes are out of order",
            "sort them from the lowest up",
        );
    }
    if operator == Some("In")
        && let Some(zero) = values.items().find(|code| code.int() == Some(0))
    {
        zero.refuse("the exit code 0 is no failure", "remove it");
    }
}
