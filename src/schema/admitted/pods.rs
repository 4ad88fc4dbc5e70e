//! Adds the defaults of a pod's spec, and what the server's own plugins add to a Pod.

use serde_json::json;

use super::editing::{
    ASSIGNED, OPTIONAL, allow_more_items, copy_if_absent, each_at, fill_at, forget, open, open_all,
};
use crate::yaml::Node;

const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];
const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];
/// The kinds of volume that have further defaults, which vpalint leaves unknown.
const RARE_VOLUMES: [&str; 5] = ["azureDisk", "iscsi", "rbd", "scaleIO", "image"];

/// Adds the defaults that a Pod and a pod template share. `template` has `metadata` and `spec`.
pub fn add_template_defaults(template: &mut Node) {
    let defaults = json!({
        "metadata": {},
        "spec": {
            "dnsPolicy": "ClusterFirst",
            "restartPolicy": "Always",
            "schedulerName": "default-scheduler",
            "securityContext": {},
            "terminationGracePeriodSeconds": 30,
        },
    });
    fill_at(template, "", &defaults);
    each_at(template, "spec", &mut |spec| {
        copy_if_absent(spec, "serviceAccount", "serviceAccountName");
        spec.remove("serviceAccount");
        copy_if_absent(spec, "serviceAccountName", "serviceAccount");
        for list in CONTAINER_LISTS {
            each_at(spec, list, &mut add_container_defaults);
        }
        each_at(spec, "volumes", &mut add_volume_defaults);
        let preferred = "affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution";
        fill_at(spec, preferred, &json!({"preference": {}}));
    });
}

fn add_container_defaults(container: &mut Node) {
    let defaults = json!({
        "imagePullPolicy": pull_policy(container.get("image")),
        "resources": {},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    });
    fill_at(container, "", &defaults);
    fill_at(container, "ports", &json!({"protocol": "TCP"}));
    each_at(container, "env.valueFrom", &mut add_reference_defaults);
    for probe in PROBES {
        each_at(container, probe, &mut |probe| {
            let timing = json!({
                "timeoutSeconds": 1,
                "periodSeconds": 10,
                "successThreshold": 1,
                "failureThreshold": 3,
            });
            fill_at(probe, "", &timing);
            add_handler_defaults(probe);
        });
    }
    each_at(container, "lifecycle.postStart", &mut add_handler_defaults);
    each_at(container, "lifecycle.preStop", &mut add_handler_defaults);
}

/// An image is always pulled if its tag is `latest`, or if it has neither a tag nor a digest.
fn pull_policy(image: Option<&Node>) -> &'static str {
    let Some(image) = image.and_then(Node::as_str) else {
        return ASSIGNED;
    };
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    let last_step = name.rsplit('/').next().unwrap_or_default();
    let (repository, tag) = last_step.split_once(':').unwrap_or((last_step, ""));
    let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_' | b'-');
    match (tag, digest) {
        _ if !repository.bytes().all(is_plain) => ASSIGNED,
        ("latest", _) | ("", "") => "Always",
        _ => "IfNotPresent",
    }
}

fn add_handler_defaults(handler: &mut Node) {
    fill_at(handler, "httpGet", &json!({"path": "/", "scheme": "HTTP"}));
    fill_at(handler, "httpGet.httpHeaders", &json!({"value": ""}));
    fill_at(handler, "sleep", &json!({"seconds": 0}));
    fill_at(handler, "grpc", &json!({"service": ""}));
}

fn add_reference_defaults(source: &mut Node) {
    fill_at(source, "fieldRef", &json!({"apiVersion": "v1"}));
    fill_at(source, "resourceFieldRef", &json!({"divisor": "0"}));
    fill_at(source, "fileKeyRef", &json!({"optional": false}));
}

fn add_volume_defaults(volume: &mut Node) {
    if volume.entries().all(|field| field.key == "name") {
        fill_at(volume, "", &json!({"emptyDir": {}}));
    }
    for source in ["secret", "configMap", "downwardAPI", "projected"] {
        fill_at(volume, source, &json!({"defaultMode": 0o644}));
    }
    fill_at(volume, "hostPath", &json!({"type": ""}));
    let token = "projected.sources.serviceAccountToken";
    fill_at(volume, token, &json!({"expirationSeconds": 3600}));
    for items in ["downwardAPI.items", "projected.sources.downwardAPI.items"] {
        each_at(volume, items, &mut add_reference_defaults);
    }
    each_at(
        volume,
        "ephemeral.volumeClaimTemplate",
        &mut add_claim_defaults,
    );
    for source in RARE_VOLUMES {
        each_at(volume, source, &mut open);
    }
}

pub fn add_claim_defaults(claim: &mut Node) {
    let defaults = json!({"metadata": {}, "spec": {"volumeMode": "Filesystem", "resources": {}}});
    fill_at(claim, "", &defaults);
}

pub fn add_pod_defaults(pod: &mut Node) {
    add_template_defaults(pod);
    // The server copies such an annotation into the security context of its container.
    let is_profile = |annotation: &Node| annotation.key.starts_with("container.apparmor.");
    if pod.entries_at("metadata.annotations").any(is_profile) {
        for list in CONTAINER_LISTS {
            let path = format!("spec.{list}");
            fill_at(pod, &path, &json!({"securityContext": OPTIONAL}));
            fill_at(
                pod,
                &path,
                &json!({"securityContext": {"appArmorProfile": OPTIONAL}}),
            );
        }
    }
    each_at(pod, "spec", &mut |spec| {
        let defaults = json!({
            "enableServiceLinks": true,
            "serviceAccount": "default",
            "serviceAccountName": "default",
            "priority": ASSIGNED,
            "preemptionPolicy": ASSIGNED,
            // These come from the cluster's default PriorityClass, and from the ServiceAccount.
            "priorityClassName": OPTIONAL,
            "imagePullSecrets": OPTIONAL,
        });
        fill_at(spec, "", &defaults);
        allow_more_items(spec, "tolerations");
        if spec.get("runtimeClassName").is_some() {
            forget(spec, "overhead");
            forget(spec, "nodeSelector");
        }
        each_at(spec, "resources", &mut open_all);
        let automount = spec.get("automountServiceAccountToken");
        let may_mount_token = automount.and_then(Node::as_bool) != Some(false);
        if may_mount_token {
            allow_more_items(spec, "volumes");
        }
        let host_network = spec.get("hostNetwork").cloned();
        for list in CONTAINER_LISTS {
            each_at(spec, list, &mut |container| {
                if may_mount_token {
                    allow_more_items(container, "volumeMounts");
                }
                each_at(container, "resources", &mut request_the_limits);
                each_at(container, "ports", &mut |port| match &host_network {
                    Some(flag) if flag.unknown => fill_at(port, "", &json!({"hostPort": OPTIONAL})),
                    Some(_) => copy_if_absent(port, "containerPort", "hostPort"),
                    None => {}
                });
            });
        }
    });
}

/// A Pod's container requests as much as its limit of each resource that has no request.
fn request_the_limits(resources: &mut Node) {
    copy_if_absent(resources, "limits", "requests");
    let limits: Vec<Node> = resources.entries_at("limits").cloned().collect();
    each_at(resources, "requests", &mut |requests| {
        let own: Vec<Node> = requests.entries().cloned().collect();
        requests.set_all(&limits);
        requests.set_all(&own);
    });
}

/// Lets each container of a Pod have further requests and limits, as a LimitRange gives them.
pub fn allow_default_resources(pod: &mut Node) {
    for list in CONTAINER_LISTS {
        each_at(pod, &format!("spec.{list}.resources"), &mut open_all);
    }
}
