//! Reports a pod that requires a label in Karpenter's domain which Karpenter does not know.

use std::cell::LazyCell;

use crate::load::{Mentions, Store};
use crate::model::{Workload, is_qualified_name};
use crate::rules::prelude::*;
use crate::rules::shared::karpenter_labels::{
    AWS_DOMAIN, CAPACITY_TYPE_LABEL, DOMAIN, NODE_POOL_LABEL, is_well_known, meant_label,
};

pub static RULE: Rule = Rule {
    id: "karpenter-pod-label",
    severity: Warning,
    summary: "A pod requires a label of Karpenter's that is not well known",
    why: "Karpenter ignores a pending pod whose `nodeSelector` or required node affinity names such a \
          label, even in one of several terms, so it launches no node for it. The usual cause is \
          `karpenter.sh/provisioner-name`, which went away with the Provisioner. A preference, \
          `DoesNotExist` and `NotIn` are not reported. Nor is a DaemonSet, for which Karpenter \
          never launches a node, or the old label in an input that still has a Provisioner. Nor is \
          a pod that is meant for other nodes, as Karpenter's own is: one that requires \
          `karpenter.sh/nodepool` not to exist, or that selects `karpenter.sh/controller`.",
    example: &[
        DEPLOYMENT,
        "
       nodeSelector:
-        karpenter.sh/provisioner-name: general
+        karpenter.sh/nodepool: general",
    ],
    checks: &[Check::Unit(check)],
};

const PROVISIONER_LABEL: &str = "karpenter.sh/provisioner-name";
/// By custom, the node group that runs Karpenter itself is given this label.
const CONTROLLER_LABEL: &str = "karpenter.sh/controller";
const REQUIRED_TERMS: &str =
    "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";

fn check(view: &UnitView, out: &mut Drafts) {
    if !view.unit.mentions.contains(Mentions::STACK) || view.unit.is_explored() {
        return;
    }
    let has_provisioner = LazyCell::new(|| has_provisioner(view.store));
    for (index, object) in view.unit.objects().iter().enumerate() {
        let Some(pod) = pod_spec(object).filter(|_| !view.scope.skips(object)) else {
            continue;
        };
        if avoids_node_pools(pod) {
            continue;
        }
        for (key, draft) in required_labels(pod) {
            if !is_unknown_to_karpenter(key) || (key == PROVISIONER_LABEL && *has_provisioner) {
                continue;
            }
            let message = format!(
                "Karpenter launches no node for {}, since it does not know the label `{key}`",
                object.describe()
            );
            out.push(Draft {
                message,
                help: help_for(key),
                unit_object: Some(index),
                ..draft
            });
        }
    }
}

fn pod_spec(object: &Object) -> Option<&Node> {
    match (object.kind, object.kind_name()) {
        (_, "DaemonSet") => None,
        (Kind::Workload, _) => Workload::new(object).template?.get("spec"),
        (Kind::ScaledJob, _) => object.node.at("spec.jobTargetRef.template.spec"),
        (_, "Pod") if object.api_version() == "v1" => object.node.get("spec"),
        _ => None,
    }
}

/// Tells whether the pod refuses every node that Karpenter launches, and so wants none launched.
fn avoids_node_pools(pod: &Node) -> bool {
    let refuses_pools = |term: &Node| {
        term.items_at("matchExpressions").iter().any(|expression| {
            expression.str_at("key") == Some(NODE_POOL_LABEL)
                && expression.str_at("operator") == Some("DoesNotExist")
        })
    };
    let terms = pod.items_at(REQUIRED_TERMS);
    !terms.is_empty() && terms.iter().all(refuses_pools)
}

/// Gives each label that a node must have, with a draft that points at it.
fn required_labels(pod: &Node) -> Vec<(&str, Draft)> {
    let mut labels = Vec::new();
    for entry in pod.entries_at("nodeSelector") {
        labels.push((entry.key.as_str(), Draft::at_key(entry, "")));
    }
    for term in pod.items_at(REQUIRED_TERMS) {
        for expression in term.items_at("matchExpressions") {
            if let Some("In" | "Exists" | "Gt" | "Lt") = expression.str_at("operator")
                && let Some(node) = expression.get("key")
                && let Some(key) = node.as_str()
            {
                labels.push((key, Draft::at(node, "")));
            }
        }
    }
    labels
}

fn is_unknown_to_karpenter(key: &str) -> bool {
    let Some((domain, _)) = key.split_once('/') else {
        return false;
    };
    // The AWS provider adds labels with most releases, so only a slip for a known one is reported.
    let is_reserved = domain == DOMAIN
        || domain.ends_with(".karpenter.sh")
        || (domain == AWS_DOMAIN && meant_label(key).is_some());
    is_reserved && key != CONTROLLER_LABEL && !is_well_known(key) && is_qualified_name(key)
}

fn help_for(key: &str) -> String {
    if key == PROVISIONER_LABEL {
        return format!("write `{NODE_POOL_LABEL}`, with the name of a NodePool");
    }
    match meant_label(key) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!(
            "select by `{NODE_POOL_LABEL}`, by `{CAPACITY_TYPE_LABEL}`, or by a label in a domain of \
             your own"
        ),
    }
}

/// Tells whether the input is for a Karpenter from before NodePools.
fn has_provisioner(store: &Store) -> bool {
    let mut files = store
        .files()
        .filter(|file| file.mentions().contains(Mentions::STACK));
    files.any(|file| file.source.text.contains("karpenter.sh/v1alpha5"))
}
