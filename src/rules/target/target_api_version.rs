//! Reports a target reference whose `apiVersion` is missing, stale or in the wrong API group.

use super::target_mismatch::find_mismatch;
use crate::model::{group_of, is_built_in_group};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "target-api-version",
    severity: Error,
    summary: "The target's `apiVersion` does not lead to the target's kind",
    why: "A custom kind is looked up through its API group, so a missing or wrong group leaves the \
          autoscaler without a target. A VPA and an HPA never read the version after the group, but \
          KEDA needs one that the cluster serves, except for a Deployment or a StatefulSet. For a built-in \
          kind, a VPA ignores the whole field, so a stale value is only info. An HPA or a \
          ScaledObject needs the right group even for a built-in kind: it finds a Deployment under \
          `apps/v1beta2`, but not under `extensions/v1beta1`.",
    example: &["
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: web}
 spec:
-  targetRef: {kind: Rollout, name: web}
+  targetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web}"],
    checks: &[Check::WithNeighbours(WITH_TARGET, check)],
};

fn check(neighbours: &Neighbours, out: &mut Drafts) {
    let Some(target) = neighbours
        .target
        .filter(|target| neighbours.miscased(target).is_none())
    else {
        return;
    };
    if ["apiVersion", "kind"]
        .iter()
        .any(|key| target.node.get(key).is_some_and(|field| field.unknown))
    {
        return;
    }
    let draft = |message| Draft::lacking(target.node, "apiVersion", message);
    let noun = neighbours.noun();
    let is_vpa = neighbours.placed.object.kind == Kind::Vpa;
    if let Some(current) = target.built_in().filter(|_| !is_vpa) {
        let is_wrong = |group: &str| is_built_in_group(group) && group != group_of(current);
        if let Some(written) = target
            .api_version()
            .filter(|written| is_wrong(group_of(written)))
        {
            let message = format!("this {noun} finds no {} in `{written}`", target.kind);
            let repair = target
                .node
                .get("apiVersion")
                .map(|node| Repair::respell(neighbours.subject.store, node, current));
            out.push(
                draft(message)
                    .help(format!("write `{current}`"))
                    .repair(repair.map(Repair::risky)),
            );
        }
        return;
    }
    if let Some(current) = target.built_in() {
        if let Some(written) = target.api_version().filter(|written| *written != current) {
            let message = format!(
                "a {} is in {current}, not {written}; the VPA ignores the field",
                target.kind
            );
            out.push(
                draft(message)
                    .help(format!("write `{current}`"))
                    .severity(Info),
            );
        }
        return;
    }
    let named = neighbours
        .lookup
        .named(neighbours.placed, target.name)
        .map(|named| named.object)
        .filter(|object| object.kind_name() == target.kind);
    let defined = neighbours
        .lookup
        .custom_kinds
        .crds_of(target.kind)
        .iter()
        .map(|crd| (crd.group(), crd.object));
    let groups: Vec<(&str, &Object)> = named
        .map(|object| (object.group(), object))
        .chain(defined)
        .filter(|(group, _)| !group.is_empty())
        .collect();
    let is_well_formed = target
        .api_version()
        .is_some_and(|written| written.matches('/').count() == 1 && !written.starts_with('/'));
    // The API groups of Kubernetes itself hold no custom kind. A mistake in a built-in kind is left
    // for `target-mismatch` to report.
    let is_plausible_group = is_vpa
        || target.group().is_some_and(|group| group.contains('.'))
        || find_mismatch(neighbours).is_some();
    if is_well_formed
        && ((groups.is_empty() && is_plausible_group)
            || groups
                .iter()
                .any(|(group, _)| Some(*group) == target.group()))
    {
        return;
    }
    let draft = draft(match target.api_version() {
        Some(written) => format!("the {noun} finds no {} in `{written}`", target.kind),
        None => format!(
            "the {noun} cannot find a {} without its `apiVersion`",
            target.kind
        ),
    });
    out.push(match groups.first() {
        Some((group, object)) => draft
            .related_to(object.name_node(), format!("this is in {group}"))
            .help(format!("write `{group}/<version>`")),
        None => draft.help("write the kind's `group/version`"),
    });
}
