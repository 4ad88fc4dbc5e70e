//! Reports a target of a kind that the autoscaler cannot scale.

use crate::model::{Target, built_in_workloads, group_of, is_built_in_group};
use crate::rules::prelude::*;
use crate::schema::bundled_versions;

pub static RULE: Rule = Rule {
    id: "target-kind-unsupported",
    severity: Error,
    summary: "The target is of a kind that the autoscaler cannot scale",
    why: "The VPA knows seven built-in controllers by name. Any other kind needs a scale \
          subresource with a label selector. If a custom kind has the name of a built-in one, as \
          Kruise's StatefulSet does, the VPA looks for the built-in one. An HPA or a ScaledObject \
          needs the scale subresource whatever the kind, so it cannot scale a DaemonSet, a Job or \
          a CronJob, which have none.",
    example: &["
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: web}
 spec:
-  targetRef: {apiVersion: v1, kind: Pod, name: web}
+  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}"],
    checks: &[
        Check::Alone(WITH_TARGET, check_built_in_kind),
        Check::WithNeighbours(WITH_TARGET, check_custom_kind),
    ],
};

const HELP: &str = "target the workload that owns the pods";

fn check_built_in_kind(subject: &Subject, out: &mut Drafts) {
    let object = subject.object;
    let noun = object.short_kind_name();
    let Some(target) = Target::of(object).filter(|_| !object.uncertain) else {
        return;
    };
    let Some(node) = target.node.get("kind") else {
        return;
    };
    if built_in_workloads().any(|built_in| built_in.name.eq_ignore_ascii_case(target.kind)) {
        let lacks_scale = matches!(target.kind, "DaemonSet" | "Job" | "CronJob")
            && target.node.get("apiVersion").is_none_or(|api_version| {
                api_version
                    .as_str()
                    .map(group_of)
                    .is_some_and(is_built_in_group)
            });
        if lacks_scale && object.kind != Kind::Vpa {
            let help = if target.kind == "DaemonSet" {
                "a VPA can size its pods"
            } else {
                "KEDA's ScaledJob starts Jobs on demand"
            };
            let message = format!(
                "a {} has no scale subresource, so this {noun} does nothing",
                target.kind
            );
            out.push(Draft::at(node, message).help(format!("remove the {noun}; {help}")));
        }
        return;
    }
    if target.kind.is_empty() && !node.unknown {
        let message = format!("the target's `kind` is empty, so this {noun} does nothing");
        return out.push(Draft::at(node, message).help(HELP));
    }
    let is_meant = |api_version: &String| {
        target
            .group()
            .is_none_or(|group| is_built_in_group(group) || group == group_of(api_version))
    };
    if bundled_versions(target.kind).iter().any(is_meant) {
        out.push(
            Draft::at(
                node,
                format!(
                    "a {} controls no pods, so this {noun} does nothing",
                    target.kind
                ),
            )
            .help(HELP),
        );
    }
}

fn check_custom_kind(neighbours: &Neighbours, out: &mut Drafts) {
    let Some(target) = neighbours.target else {
        return;
    };
    let Some((node, group)) = target.node.get("kind").zip(target.group()) else {
        return;
    };
    let mut crds = neighbours
        .lookup
        .custom_kinds
        .crds_of(target.kind)
        .iter()
        .filter(|crd| crd.group() == group);
    if target.built_in().is_some() && neighbours.placed.object.kind == Kind::Vpa {
        if !is_built_in_group(group) && !neighbours.finds_target {
            let message = format!(
                "the VPA looks for a built-in {}, and never for that of {group}",
                target.kind
            );
            out.push(
                Draft::at(node, message).help(
                    "a VPA cannot target this kind; size it by hand, or use the built-in one",
                ),
            );
        }
    } else if let Some(first) = crds.clone().next()
        && !crds.any(|crd| {
            crd.object.uncertain
                || crd
                    .scales()
                    .any(|scale| !scale.is_blank_at("labelSelectorPath"))
        })
    {
        let draft = Draft::at(
            node,
            format!(
                "a {} has no scale subresource with a selector, so the {} finds no pods",
                target.kind,
                neighbours.noun()
            ),
        );
        out.push(
            draft
                .related_to(
                    first.object.name_node(),
                    "its CRD has no `subresources.scale.labelSelectorPath`",
                )
                .help(HELP),
        );
    }
}
