//! Reports a VPA whose target is owned by another controller, such as a Deployment's ReplicaSet.

use crate::model::{built_in_workloads, group_of};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "target-not-topmost",
    severity: Error,
    summary: "The target belongs to another controller",
    why: "The VPA matches each pod to its topmost scalable owner. The recommender therefore \
          rejects a VPA that targets a Deployment's ReplicaSet or a CronJob's Job. If only the \
          target's name suggests an owner, as `web-7d4b9c8f6` does beside a Deployment `web`, the \
          finding is a warning.",
    example: &[
        "
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: web}
 spec:
-  targetRef: {apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c8f6}
+  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}",
        NEXT,
        DEPLOYMENT,
    ],
    checks: &[Check::VpaWithNeighbours(|_, neighbours, out| {
        out.extend(owned_by_a_controller(neighbours).or_else(|| named_like_a_child(neighbours)))
    })],
};

fn draft(neighbours: &Neighbours, verb: &str, kind: &str, name: &str) -> Option<Draft> {
    let message = format!(
        "{} {verb} {kind} `{name}`, and a VPA works only on the topmost controller",
        neighbours.target_title()
    );
    Some(Draft::at(neighbours.target?.name_node, message).help(format!("target the {kind}")))
}

fn owned_by_a_controller(neighbours: &Neighbours) -> Option<Draft> {
    let owner = neighbours.found?.object.controller()?;
    let kind = owner.str_at("kind")?;
    let group = group_of(owner.str_at("apiVersion")?);
    let is_scalable = built_in_workloads().any(|built_in| built_in.name == kind)
        || (group, kind) == ("argoproj.io", "Rollout")
        || neighbours
            .lookup
            .custom_kinds
            .crds_of(kind)
            .iter()
            .any(|crd| crd.group() == group && crd.scales().next().is_some());
    if !is_scalable {
        return None;
    }
    let draft = draft(neighbours, "belongs to", kind, owner.str_at("name")?)?;
    Some(draft.related_to(owner, "its controller"))
}

/// Reports a missing ReplicaSet or Job whose name starts with that of a Deployment or a CronJob in
/// the input.
fn named_like_a_child(neighbours: &Neighbours) -> Option<Draft> {
    let target = neighbours.target.filter(|_| !neighbours.finds_target)?;
    let (_, kind) = [("ReplicaSet", "Deployment"), ("Job", "CronJob")]
        .into_iter()
        .find(|(child, _)| *child == target.kind)?;
    let stems = target
        .name
        .rmatch_indices('-')
        .take(2)
        .map(|(end, _)| &target.name[..end]);
    let owner = stems
        .flat_map(|stem| neighbours.lookup.named(neighbours.placed, stem))
        .find(|candidate| candidate.object.kind_name() == kind)?;
    let name = owner.object.name();
    Some(
        draft(neighbours, "seems to belong to", kind, name)?
            .related_to(owner.object.name_node(), "its likely owner")
            .severity(Warning),
    )
}
