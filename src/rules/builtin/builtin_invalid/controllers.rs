//! Checks the controllers that keep pods running, such as Deployments and StatefulSets.

use super::syntax::{DNS_LABEL, check_count_or_percentage, check_share};
use super::{labels, pod, storage};
use crate::rules::shared::validator::Field;

pub fn check_replica_set(spec: Field) {
    check_selector(spec);
    check_long_running_pods(spec, None);
}

pub fn check_replication_controller(spec: Field) {
    let selector = spec.get("selector");
    let pod_labels = spec.at("template.metadata.labels");
    // Without a selector, the template's labels are the selector.
    if pod_labels.is_blank() {
        selector.required_when("when the template has no labels");
    }
    labels::check_has_labels(selector, pod_labels);
    check_long_running_pods(spec, None);
}

pub fn check_deployment(spec: Field) {
    check_replica_set(spec);
    spec.get("revisionHistoryLimit").at_least(0);
    let deadline = spec.get("progressDeadlineSeconds");
    let ready = spec.get("minReadySeconds");
    if let Some(most) = deadline.int_or(600)
        && let Some(least) = ready.int_or(0)
        && most <= least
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
    let strategy = spec.at("strategy.type").optional();
    if strategy.among(&["RollingUpdate", "Recreate"]) == Some("Recreate") {
        rolling.forbid("with `type: Recreate`");
        return;
    }
    let unavailable = rolling.get("maxUnavailable");
    let surge = rolling.get("maxSurge");
    if (check_share(unavailable), check_count_or_percentage(surge)) == (Some(0), Some(0)) {
        refuse_stuck_rollout(unavailable, surge);
    }
}

pub fn check_daemon_set(spec: Field) {
    check_replica_set(spec);
    spec.get("revisionHistoryLimit").at_least(0);
    let strategy = spec.at("updateStrategy.type");
    strategy.optional().among(&["RollingUpdate", "OnDelete"]);
    if strategy.text_or("RollingUpdate") != Some("RollingUpdate") {
        return;
    }
    let rolling = spec.at("updateStrategy.rollingUpdate");
    let unavailable = rolling.get("maxUnavailable");
    let surge = rolling.get("maxSurge");
    match (
        check_share(unavailable).or(unavailable.int_or(1)),
        check_share(surge).or(surge.int_or(0)),
    ) {
        (Some(0), Some(0)) => refuse_stuck_rollout(unavailable, surge),
        (Some(1..), Some(1..)) => surge.refuse(
            "a DaemonSet cannot both surge and have pods unavailable",
            "set `maxUnavailable: 0`",
        ),
        _ => {}
    }
}

fn refuse_stuck_rollout<'a>(unavailable: Field<'a>, surge: Field<'a>) {
    let message = "with `maxUnavailable` and `maxSurge` both zero, no pod could be replaced";
    unavailable.refuse_with(surge, "also zero", message, "raise one of them");
}

pub fn check_stateful_set(spec: Field) {
    let claims = spec.get("volumeClaimTemplates").tolerated_through(33);
    check_selector(spec);
    check_long_running_pods(spec, Some(claims));
    for claim in claims.items() {
        claim
            .at("metadata.name")
            .required()
            .check_syntax(&DNS_LABEL);
        storage::check_claim_template(claim.get("spec"));
    }
    let service = spec.get("serviceName").optional();
    service.tolerated_through(32).check_syntax(&DNS_LABEL);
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
    // The field is dropped before 1.37, except by the first patch releases of 1.35.
    let unavailable = rolling.get("maxUnavailable").since(37);
    if check_share(unavailable) == Some(0) {
        unavailable.refuse(
            "with `maxUnavailable` zero, no pod could be replaced",
            "raise it",
        );
    }
}

fn check_selector(spec: Field) {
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
    labels::check_selector(selector);
    labels::check_selects(selector, spec.at("template.metadata.labels"));
}

/// Checks the replica count and the template of pods that are meant to keep running.
fn check_long_running_pods<'a>(spec: Field<'a>, claim_templates: Option<Field<'a>>) {
    spec.get("replicas").at_least(0);
    spec.get("minReadySeconds").at_least(0);
    let template = spec.get("template");
    pod::check_template(template, claim_templates);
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
