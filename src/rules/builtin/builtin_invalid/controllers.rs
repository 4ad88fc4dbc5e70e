//! The controllers that keep pods running.

use super::field::Field;
use super::syntax::{DNS_LABEL, count_or_percentage, share};
use super::{labels, pod, storage};

pub fn replica_set(spec: Field) {
    selector(spec);
    lasting_pods(spec, None);
}

pub fn replication_controller(spec: Field) {
    let (selector, pod_labels) = (spec.get("selector"), spec.at("template.metadata.labels"));
    // Without a selector, the template's labels are the selector.
    if pod_labels.is_blank() {
        selector.required_when("when the template has no labels");
    }
    labels::has_labels(selector, pod_labels);
    lasting_pods(spec, None);
}

pub fn deployment(spec: Field) {
    replica_set(spec);
    spec.get("revisionHistoryLimit").at_least(0);
    let (deadline, ready) = (
        spec.get("progressDeadlineSeconds"),
        spec.get("minReadySeconds"),
    );
    if let Some((most, least)) = deadline
        .int_or(600)
        .zip(ready.int_or(0))
        .filter(|(most, least)| most <= least)
    {
        let message = format!(
            "`progressDeadlineSeconds` is {most}, and must be above the {least} of `minReadySeconds`"
        );
        deadline
            .set()
            .unwrap_or(ready)
            .refuse(message, "raise `progressDeadlineSeconds`");
    }
    let rolling = spec.at("strategy.rollingUpdate");
    if spec
        .at("strategy.type")
        .optional()
        .among(&["RollingUpdate", "Recreate"])
        == Some("Recreate")
    {
        return rolling.forbid("with `type: Recreate`");
    }
    let (unavailable, surge) = (rolling.get("maxUnavailable"), rolling.get("maxSurge"));
    if (share(unavailable), count_or_percentage(surge)) == (Some(0), Some(0)) {
        cannot_roll(unavailable, surge);
    }
}

pub fn daemon_set(spec: Field) {
    replica_set(spec);
    spec.get("revisionHistoryLimit").at_least(0);
    let strategy = spec.at("updateStrategy.type");
    strategy.optional().among(&["RollingUpdate", "OnDelete"]);
    if strategy.text_or("RollingUpdate") != Some("RollingUpdate") {
        return;
    }
    let rolling = spec.at("updateStrategy.rollingUpdate");
    let (unavailable, surge) = (rolling.get("maxUnavailable"), rolling.get("maxSurge"));
    match (
        share(unavailable).or(unavailable.int_or(1)),
        share(surge).or(surge.int_or(0)),
    ) {
        (Some(0), Some(0)) => cannot_roll(unavailable, surge),
        (Some(1..), Some(1..)) => surge.refuse(
            "a DaemonSet cannot both surge and have pods unavailable",
            "set `maxUnavailable: 0`",
        ),
        _ => {}
    }
}

fn cannot_roll<'a>(unavailable: Field<'a>, surge: Field<'a>) {
    let message = "with `maxUnavailable` and `maxSurge` both zero, no pod could be replaced";
    unavailable.refuse_with(surge, "also zero", message, "raise one of them");
}

pub fn stateful_set(spec: Field) {
    let claims = spec.get("volumeClaimTemplates");
    selector(spec);
    lasting_pods(spec, Some(claims));
    for claim in claims.items() {
        claim.at("metadata.name").required().shaped(&DNS_LABEL);
        storage::claim_template(claim.get("spec"));
    }
    spec.get("serviceName").optional().shaped(&DNS_LABEL);
    spec.at("ordinals.start").at_least(0);
    spec.get("podManagementPolicy")
        .optional()
        .among(&["OrderedReady", "Parallel"]);
    for key in ["whenDeleted", "whenScaled"] {
        spec.get("persistentVolumeClaimRetentionPolicy")
            .get(key)
            .optional()
            .among(&["Retain", "Delete"]);
    }
    let rolling = spec.at("updateStrategy.rollingUpdate");
    match spec
        .at("updateStrategy.type")
        .optional()
        .among(&["RollingUpdate", "OnDelete"])
    {
        Some("OnDelete") => rolling.forbid("with `type: OnDelete`"),
        _ => rolling.get("partition").at_least(0),
    }
}

fn selector(spec: Field) {
    let selector = spec.get("selector").required();
    if selector.get("matchLabels").is_blank()
        && selector.get("matchExpressions").is_blank()
        && selector.is_complete()
    {
        selector.refuse(
            "an empty selector would take every pod",
            "put the pods' labels under `matchLabels`",
        );
    }
    labels::selector(selector);
    labels::selects(selector, spec.at("template.metadata.labels"));
}

fn lasting_pods<'a>(spec: Field<'a>, claim_templates: Option<Field<'a>>) {
    spec.get("replicas").at_least(0);
    spec.get("minReadySeconds").at_least(0);
    let template = spec.get("template");
    pod::template(template, claim_templates);
    let restart = template.at("spec.restartPolicy");
    if matches!(restart.text(), Some("Never" | "OnFailure")) {
        restart.refuse(
            "the pods of this kind must always restart",
            "remove it, or use a Job for work that ends",
        );
    }
    template
        .at("spec.activeDeadlineSeconds")
        .forbid("on pods that are meant to keep running");
}
