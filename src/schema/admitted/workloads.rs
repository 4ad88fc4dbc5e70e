//! Adds the defaults of Pods and of the controllers that make them.

use serde_json::json;

use super::editing::{ASSIGNED, AddDefaults, OPTIONAL, copy_if_absent, each_at, fill_at};
use super::pods::{add_claim_defaults, add_pod_defaults, add_template_defaults};
use crate::yaml::Node;

pub fn defaults_of(api_version: &str, kind: &str) -> Option<AddDefaults> {
    Some(match (api_version, kind) {
        ("v1", "Pod") => add_pod_defaults,
        ("v1", "PodTemplate") => |root| each_at(root, "template", &mut add_template_defaults),
        ("v1", "ReplicationController") => replication_controller,
        ("apps/v1", "ReplicaSet") => replica_set,
        ("apps/v1", "Deployment") => deployment,
        ("apps/v1", "StatefulSet") => stateful_set,
        ("apps/v1", "DaemonSet") => daemon_set,
        ("batch/v1", "Job") => job,
        ("batch/v1", "CronJob") => cron_job,
        _ => return None,
    })
}

fn replica_set(root: &mut Node) {
    fill_at(root, "spec", &json!({"replicas": 1}));
    each_at(root, "spec.template", &mut add_template_defaults);
}

fn replication_controller(root: &mut Node) {
    replica_set(root);
    take_pod_labels(root);
    each_at(root, "spec", &mut |spec| {
        copy_if_absent(spec, "template.metadata.labels", "selector");
    });
}

/// Gives an object that has no labels those of its pods.
fn take_pod_labels(root: &mut Node) {
    if root.at("metadata.labels").is_none()
        && let Some(labels) = root.at("spec.template.metadata.labels").cloned()
    {
        each_at(root, "metadata", &mut |metadata| {
            metadata.set(labels.clone().under("labels"));
        });
    }
}

/// Makes the strategy under `key` a rolling update, unless it is another, and gives that these
/// defaults.
fn roll_by_default(root: &mut Node, key: &str, defaults: serde_json::Value) {
    fill_at(
        root,
        "spec",
        &json!({key: {"type": "RollingUpdate"}, "revisionHistoryLimit": 10}),
    );
    each_at(
        root,
        &format!("spec.{key}"),
        &mut |strategy| match strategy.str_at("type") {
            Some("RollingUpdate") => fill_at(strategy, "", &json!({"rollingUpdate": defaults})),
            Some(_) => {}
            None => fill_at(strategy, "", &json!({"rollingUpdate": OPTIONAL})),
        },
    );
}

fn deployment(root: &mut Node) {
    replica_set(root);
    fill_at(root, "spec", &json!({"progressDeadlineSeconds": 600}));
    roll_by_default(
        root,
        "strategy",
        json!({"maxSurge": "25%", "maxUnavailable": "25%"}),
    );
}

fn daemon_set(root: &mut Node) {
    each_at(root, "spec.template", &mut add_template_defaults);
    roll_by_default(
        root,
        "updateStrategy",
        json!({"maxSurge": 0, "maxUnavailable": 1}),
    );
    fill_at(
        root,
        "spec.updateStrategy.rollingUpdate",
        &json!({"maxSurge": 0, "maxUnavailable": 0}),
    );
    let annotations = json!({"deprecated.daemonset.template.generation": ASSIGNED});
    fill_at(root, "metadata", &json!({"annotations": annotations}));
}

fn stateful_set(root: &mut Node) {
    replica_set(root);
    let defaults = json!({
        "podManagementPolicy": "OrderedReady",
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
        "revisionHistoryLimit": 10,
        "serviceName": "",
    });
    fill_at(root, "spec", &defaults);
    // A strategy whose type is written gets no `rollingUpdate`.
    if root.at("spec.updateStrategy.type").is_none() {
        roll_by_default(root, "updateStrategy", json!({}));
    }
    let rolling_update = json!({"partition": 0, "maxUnavailable": OPTIONAL});
    fill_at(root, "spec.updateStrategy.rollingUpdate", &rolling_update);
    each_at(root, "spec.volumeClaimTemplates", &mut |claim| {
        add_claim_defaults(claim);
        let fields =
            json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": ASSIGNED});
        fill_at(claim, "", &fields);
    });
}

/// Adds the defaults that a Job and a CronJob's template of one share.
fn add_job_template_defaults(job: &mut Node) {
    fill_at(job, "", &json!({"metadata": {}}));
    each_at(job, "spec.template", &mut add_template_defaults);
    let conditions = "spec.podFailurePolicy.rules.onPodConditions";
    fill_at(job, conditions, &json!({"status": "True"}));
}

fn job(root: &mut Node) {
    add_job_template_defaults(root);
    each_at(root, "spec", &mut |spec| {
        if spec.get("parallelism").is_none() {
            fill_at(spec, "", &json!({"completions": 1, "parallelism": 1}));
        }
        let backoff_limit = spec.get("backoffLimitPerIndex").map_or(6, |_| i32::MAX);
        let replacement = match spec.get("podFailurePolicy") {
            Some(_) => "Failed",
            None => "TerminatingOrFailed",
        };
        let defaults = json!({
            "backoffLimit": backoff_limit,
            "completionMode": "NonIndexed",
            "manualSelector": false,
            "podReplacementPolicy": replacement,
            "suspend": false,
        });
        fill_at(spec, "", &defaults);
    });
    let has_pod_labels = root.at("spec.template.metadata.labels").is_some();
    if !root.is_true_at("spec.manualSelector") {
        let labels = json!({
            "batch.kubernetes.io/controller-uid": ASSIGNED,
            "batch.kubernetes.io/job-name": ASSIGNED,
            "controller-uid": ASSIGNED,
            "job-name": ASSIGNED,
        });
        let generated = json!({"selector": ASSIGNED, "template": {"metadata": {"labels": labels}}});
        fill_at(root, "spec", &generated);
    }
    if has_pod_labels {
        take_pod_labels(root);
    }
}

fn cron_job(root: &mut Node) {
    let defaults = json!({
        "concurrencyPolicy": "Allow",
        "failedJobsHistoryLimit": 1,
        "successfulJobsHistoryLimit": 3,
        "suspend": false,
    });
    fill_at(root, "spec", &defaults);
    each_at(root, "spec.jobTemplate", &mut add_job_template_defaults);
}
