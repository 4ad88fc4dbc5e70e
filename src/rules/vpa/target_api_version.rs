use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "target-api-version",
    severity: Error,
    summary: "`targetRef.apiVersion` does not lead to the target's kind",
    why: "A custom kind is found through its API group, so a missing or wrong group leaves the VPA without \
          a target. The version is never read, and nor is the whole field for a built-in kind, where a \
          stale value is only info.",
    example: &["
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: web}
 spec:
-  targetRef: {kind: Rollout, name: web}
+  targetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: web}"],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(_: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let Some(target) = neighbours.target.filter(|it| neighbours.miscased(it).is_none()) else { return };
    if ["apiVersion", "kind"].iter().any(|key| target.node.get(key).is_some_and(|it| it.unknown)) {
        return;
    }
    let draft = |message| Draft::lacking(target.node, "apiVersion", message);
    if let Some(current) = target.built_in() {
        if let Some(written) = target.api_version().filter(|it| *it != current) {
            let message =
                format!("a {} is in {current}, not {written}; the VPA ignores the field", target.kind);
            out.push(draft(message).help(format!("write `{current}`")).severity(Info));
        }
        return;
    }
    let named = neighbours
        .lookup
        .named(neighbours.placed, target.name)
        .map(|it| it.object)
        .filter(|it| it.kind_name() == target.kind);
    let defined = neighbours.lookup.crds_of(target.kind).iter().map(|crd| (crd.group(), crd.object));
    let groups: Vec<(&str, &Object)> =
        named.map(|it| (it.group(), it)).chain(defined).filter(|(group, _)| !group.is_empty()).collect();
    let is_well_formed =
        target.api_version().is_some_and(|it| it.matches('/').count() == 1 && !it.starts_with('/'));
    if is_well_formed && (groups.is_empty() || groups.iter().any(|(group, _)| Some(*group) == target.group()))
    {
        return;
    }
    let draft = draft(match target.api_version() {
        Some(written) => format!("the VPA finds no {} in `{written}`", target.kind),
        None => format!("the VPA cannot find a {} without its `apiVersion`", target.kind),
    });
    out.push(match groups.first() {
        Some((group, object)) => draft
            .also(object.name_node(), format!("this is in {group}"))
            .help(format!("write `{group}/<version>`")),
        None => draft.help("write the kind's `group/version`"),
    });
}
