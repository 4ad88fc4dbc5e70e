//! Jobs and CronJobs.

use super::field::{Field, Syntax, syntax};
use super::lists::distinct_by;
use super::pod_parts::containers_by_name;
use super::syntax::{QUALIFIED_NAME, is_digits};
use super::{cron, labels, pod};
use crate::model::{is_dns_label, is_dns_subdomain};

const NAME_LABELS: [&str; 2] = ["job-name", "batch.kubernetes.io/job-name"];
const UID_LABELS: [&str; 2] = ["controller-uid", "batch.kubernetes.io/controller-uid"];
const MOST_INDEXES: i64 = 100_000;
const MOST_RULES: usize = 20;

const MANAGER: Syntax = syntax(
    "a controller's name",
    |it| {
        let is_path_byte =
            |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte);
        let is_named = |(domain, path): (&str, &str)| {
            is_dns_subdomain(domain) && !path.is_empty() && path.bytes().all(is_path_byte)
        };
        it.len() <= 63 && it.split_once('/').is_some_and(is_named)
    },
    "write a domain and a path in at most 63 characters, such as `example.com/queue`",
);

pub fn job(root: Field) {
    let (spec, name) = (root.get("spec"), root.at("metadata.name"));
    // A Job that states neither of the two runs one pod.
    let is_single = spec.get("completions").is_absent() && !spec.get("parallelism").is_set();
    let completions = if is_single {
        spec.get("parallelism").int_or(1)
    } else {
        completions(spec)
    };
    job_spec(spec, completions);
    labels::selector(spec.get("selector"));
    if spec.get("manualSelector").is_true() {
        if spec.get("selector").is_absent() {
            spec.get("selector").required_when("with `manualSelector`");
        }
        labels::selects(spec.get("selector"), spec.at("template.metadata.labels"));
    } else if spec.get("manualSelector").is_off() {
        longest_name(name, 63, "it becomes a label of the pods");
        // A Job that was read from a cluster has these labels by right.
        if root.at("metadata.uid").is_blank() {
            generated_selector(spec, name);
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

pub fn cron_job(root: Field) {
    let spec = root.get("spec");
    longest_name(
        root.at("metadata.name"),
        52,
        "each Job's name adds 11 to it",
    );
    cron::schedule(spec.get("schedule").required());
    spec.get("timeZone").shaped(&cron::TIME_ZONE);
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
    job_spec(job, completions(job));
    job.get("selector")
        .forbid("in a CronJob, whose Jobs each get their own");
    if job.get("manualSelector").is_true() {
        job.get("manualSelector").forbid("in a CronJob");
    }
}

fn longest_name(name: Field, most: usize, why: &str) {
    if name.text().is_some_and(|text| text.len() > most) {
        name.refuse(
            format!("the name may have at most {most} characters, as {why}"),
            "shorten it",
        );
    }
}

fn completions(spec: Field) -> Option<i64> {
    let stated = spec.get("completions");
    if spec.get("completionMode").is("Indexed") {
        stated.required_when("in an indexed Job")
    } else {
        stated
    }
    .int()
}

/// The server writes the selector and its labels itself, and refuses what disagrees with them.
fn generated_selector<'a>(spec: Field<'a>, name: Field<'a>) {
    let (selector, pod_labels) = (spec.get("selector"), spec.at("template.metadata.labels"));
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
    let needs_label = |it: &Field| {
        matches!(it.get("operator").text(), Some("In" | "Exists"))
            && it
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

fn job_spec(spec: Field, completions: Option<i64>) {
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
    spec.get("managedBy").shaped(&MANAGER);
    pod::template(spec.get("template"), None);
    let restart = spec.at("template.spec.restartPolicy");
    if restart.text_or("Always") == Some("Always") && spec.at("template.spec").is_set() {
        restart.refuse(
            "a Job's pods cannot always restart",
            "write `restartPolicy: Never` or `OnFailure`",
        );
    }
    let mode = spec.get("completionMode");
    if mode.among(&["NonIndexed", "Indexed"]) == Some("Indexed") {
        indexed(spec, completions);
    } else if mode.is_absent() || mode.is("NonIndexed") {
        for key in ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"] {
            spec.get(key).forbid("without `completionMode: Indexed`");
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
        failure_rules(spec, policy.get("rules"));
    }
}

fn indexed(spec: Field, completions: Option<i64>) {
    let (per_index, most_failed) = (
        spec.get("backoffLimitPerIndex"),
        spec.get("maxFailedIndexes"),
    );
    let is_huge = per_index.is_set() && completions.is_some_and(|it| it > MOST_INDEXES);
    let most = if is_huge {
        MOST_INDEXES / 10
    } else {
        MOST_INDEXES
    };
    spec.get("parallelism").within(0..=most);
    most_failed.within(0..=completions.map_or(most, |it| it.clamp(0, most)));
    if is_huge {
        most_failed.required_when("with so many completions");
    }
    if per_index.is_absent() {
        most_failed.forbid("without `backoffLimitPerIndex`");
    }
    let Some(policy) = spec.get("successPolicy").set() else {
        return;
    };
    let rules = policy.get("rules").required();
    rules.at_most_items(MOST_RULES);
    for rule in rules.items() {
        let (indexes, count) = (rule.get("succeededIndexes"), rule.get("succeededCount"));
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

/// How many indexes a text such as `0,2-4` names. They must rise, and stay below `completions`.
fn count_indexes(text: &str, completions: i64) -> Option<i64> {
    let index = |it: &str| {
        it.parse::<i64>()
            .ok()
            .filter(|_| is_digits(it.strip_prefix('+').unwrap_or(it)))
    };
    let (mut next, mut count) = (0, 0);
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
        (next, count) = (last + 1, count + last - first + 1);
    }
    Some(count)
}

fn failure_rules<'a>(spec: Field<'a>, rules: Field<'a>) {
    rules.at_most_items(MOST_RULES);
    let containers = containers_by_name(spec.at("template.spec"));
    for rule in rules.items() {
        let action = rule.get("action").required();
        if action.among(&["FailJob", "FailIndex", "Ignore", "Count"]) == Some("FailIndex") {
            spec.get("backoffLimitPerIndex")
                .required_when("with the action `FailIndex`");
        }
        let (codes, conditions) = (rule.get("onExitCodes"), rule.get("onPodConditions"));
        if codes.is_absent() {
            conditions.required_when("in a rule without `onExitCodes`");
        }
        conditions.optional().refuse_beside(codes);
        conditions.at_most_items(MOST_RULES);
        for condition in conditions.items() {
            condition.get("type").required().shaped(&QUALIFIED_NAME);
            condition
                .get("status")
                .optional()
                .among(&["True", "False", "Unknown"]);
        }
        if codes.is_set() {
            containers.resolve(codes.get("containerName"), "container", "containers");
            exit_codes(codes);
        }
    }
}

fn exit_codes(codes: Field) {
    let (operator, values) = (
        codes.get("operator").required().among(&["In", "NotIn"]),
        codes.get("values").required(),
    );
    values.at_most_items(255);
    distinct_by(
        values.items().filter_map(|it| Some((it, it.int()?))),
        "exit code",
    );
    if !values.items().filter_map(Field::int).is_sorted() {
        values.refuse(
            "the exit codes are out of order",
            "sort them from the lowest up",
        );
    }
    if let Some(zero) = values
        .items()
        .find(|it| it.int() == Some(0) && operator == Some("In"))
    {
        zero.refuse("the exit code 0 is no failure", "remove it");
    }
}
