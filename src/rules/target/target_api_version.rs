use super::target_mismatch::mismatch;
use crate::model::{group_of, is_built_in_group};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "target-api-version",
    severity: Error,
    summary: "The target's `apiVersion` does not lead to the target's kind",
    why: "A custom kind is found through its API group, so a missing or wrong group leaves the autoscaler \
          without a target. The version is never read. A VPA ignores the whole field for a built-in kind, \
          where a stale value is only info. An HPA or a ScaledObject needs the right group there too: \
          `apps/v1beta2` scales, and `extensions/v1beta1` does not.",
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
        .filter(|it| neighbours.miscased(it).is_none())
    else {
        return;
    };
    if ["apiVersion", "kind"]
        .iter()
        .any(|key| target.node.get(key).is_some_and(|it| it.unknown))
    {
        return;
    }
    let draft = |message| Draft::lacking(target.node, "apiVersion", message);
    let (noun, is_vpa) = (
        neighbours.noun(),
        neighbours.placed.object.kind == Kind::Vpa,
    );
    if let Some(current) = target.built_in().filter(|_| !is_vpa) {
        let is_wrong = |group: &str| is_built_in_group(group) && group != group_of(current);
        if let Some(written) = target.api_version().filter(|it| is_wrong(group_of(it))) {
            let message = format!("this {noun} finds no {} in `{written}`", target.kind);
            let repair = target
                .node
                .get("apiVersion")
                .and_then(|it| Repair::respell(neighbours.subject.store, it, current));
            out.push(
                draft(message)
                    .help(format!("write `{current}`"))
                    .repair(repair.map(Repair::risky)),
            );
        }
        return;
    }
    if let Some(current) = target.built_in() {
        if let Some(written) = target.api_version().filter(|it| *it != current) {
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
        .map(|it| it.object)
        .filter(|it| it.kind_name() == target.kind);
    let defined = neighbours
        .lookup
        .custom_kinds
        .crds_of(target.kind)
        .iter()
        .map(|crd| (crd.group(), crd.object));
    let groups: Vec<(&str, &Object)> = named
        .map(|it| (it.group(), it))
        .chain(defined)
        .filter(|(group, _)| !group.is_empty())
        .collect();
    let is_well_formed = target
        .api_version()
        .is_some_and(|it| it.matches('/').count() == 1 && !it.starts_with('/'));
    // Kubernetes' own groups hold no custom kind. A slip in a built-in kind is target-mismatch's to report.
    let may_hold_it = is_vpa
        || target.group().is_some_and(|it| it.contains('.'))
        || mismatch(neighbours).is_some();
    if is_well_formed
        && ((groups.is_empty() && may_hold_it)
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
            .also(object.name_node(), format!("this is in {group}"))
            .help(format!("write `{group}/<version>`")),
        None => draft.help("write the kind's `group/version`"),
    });
}
