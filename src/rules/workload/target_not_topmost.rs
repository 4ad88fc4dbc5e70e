use crate::model::{built_in_workloads, group_of};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "target-not-topmost",
    severity: Error,
    summary: "The target belongs to another controller",
    why: "Pods are matched to their topmost scalable owner, so a VPA on a Deployment's ReplicaSet or a \
          CronJob's Job is rejected by the recommender. It is a warning where only the target's name \
          suggests an owner.",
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
        out.extend(owned(neighbours).or_else(|| named_like_a_child(neighbours)))
    })],
};

fn draft(neighbours: &Neighbours, verb: &str, kind: &str, name: &str) -> Option<Draft> {
    let message = format!(
        "{} {verb} {kind} `{name}`, and a VPA works only on the topmost controller",
        neighbours.target_title()
    );
    Some(Draft::at(neighbours.target?.name_node, message).help(format!("target the {kind}")))
}

fn owned(neighbours: &Neighbours) -> Option<Draft> {
    let owner = neighbours
        .found?
        .object
        .node
        .items_at("metadata.ownerReferences")
        .iter()
        .find(|it| it.is_true_at("controller"))?;
    let (kind, group) = (owner.str_at("kind")?, group_of(owner.str_at("apiVersion")?));
    let is_scalable = built_in_workloads().any(|it| it.name == kind)
        || (group, kind) == ("argoproj.io", "Rollout")
        || neighbours
            .lookup
            .custom_kinds
            .crds_of(kind)
            .iter()
            .any(|crd| crd.group() == group && crd.scales().next().is_some());
    Some(
        draft(
            neighbours,
            "belongs to",
            kind,
            owner.str_at("name").filter(|_| is_scalable)?,
        )?
        .also(owner, "its controller"),
    )
}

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
        .find(|it| it.object.kind_name() == kind)?;
    let name = owner.object.name();
    Some(
        draft(neighbours, "seems to belong to", kind, name)?
            .also(owner.object.name_node(), "its likely owner")
            .severity(Warning),
    )
}
