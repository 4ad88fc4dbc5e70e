//! Checks when a single container restarts: after it exits, and when it is resized.

use super::pod_parts::Pod;
use crate::rules::shared::validator::{Field, distinct};

/// Checks a container's own `restartPolicy` and its rules.
///
/// Through Kubernetes 1.33 the only such policy is `Always` on an init container, which makes it a
/// sidecar. 1.34 drops every other one, and 1.35 keeps them.
pub fn check_restart_policy(container: Field) {
    let policy = container.get("restartPolicy");
    let rules = container.get("restartPolicyRules").since(35);
    let is_init = container.key() == "initContainers";
    if is_init {
        policy.through(33).among(&["Always"]);
    } else {
        let old_policy = policy.through(33);
        old_policy.forbid("on a container that is not an init container");
    }
    policy.since(35).among(&["Always", "OnFailure", "Never"]);
    if !rules.is_filled() {
        return;
    }
    if policy.is_absent() {
        policy.since(35).required_when("with `restartPolicyRules`");
    } else if is_init && policy.is("Always") {
        rules.through(35).forbid("on a sidecar");
    }
    rules.at_most_items(20);
    for rule in rules.items() {
        let action = rule.get("action").required();
        if action.among(&["Restart", "RestartAllContainers"]) == Some("RestartAllContainers") {
            action.value_added_in(36);
        }
        let codes = rule.get("exitCodes").required();
        codes.get("operator").required().among(&["In", "NotIn"]);
        codes.get("values").at_most_items(255);
    }
}

/// Tells whether this is an init container that certainly ends before the next one starts.
pub fn runs_to_completion(container: Field) -> bool {
    container.key() == "initContainers" && container.get("restartPolicy").is_not("Always")
}

pub fn check_resize_policies(pod: &Pod, container: Field) {
    let policies = container.get("resizePolicy").since(33);
    distinct(policies.each("resourceName"), "resource");
    for policy in policies.items() {
        let resource = policy.get("resourceName").required();
        resource.among(&["cpu", "memory"]);
        let restart = policy.get("restartPolicy").required();
        if restart.among(&["NotRequired", "RestartContainer"]) != Some("RestartContainer") {
            continue;
        }
        if pod.spec.get("restartPolicy").is("Never") {
            restart.refuse(
                "a resize cannot restart a container of a pod that never restarts",
                "write `NotRequired`",
            );
        } else if runs_to_completion(container) {
            restart.since(36).refuse(
                "a resize cannot restart an init container that is not a sidecar",
                "write `NotRequired`",
            );
        }
    }
}
