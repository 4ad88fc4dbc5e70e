//! Reports a VPA setting that nothing reads, and an HPA whose target is scaled to zero.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "ineffective-setting",
    severity: Info,
    summary: "A setting has no effect in this autoscaler",
    why: "A bound has no effect on a resource that its policy does not control. `minReplicas`, \
          `evictionRequirements` and `evictAfterOOMSeconds` are read only by the updater, which \
          evicts no pod of a VPA whose mode is Off or Initial. An HPA does nothing while its target has \
          `replicas: 0`.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - containerName: "*"
         controlledResources: [memory]
-        maxAllowed: {cpu: 2, memory: 2Gi}
+        maxAllowed: {memory: 2Gi}"#,
    ],
    checks: &[
        Check::VpaAlone(check),
        Check::WithNeighbours(&[Kind::Hpa], |neighbours, out| {
            out.extend(stopped_target(neighbours))
        }),
    ],
};

fn check(vpa: &Vpa, _: &Subject, out: &mut Drafts) {
    for policy in vpa.policies() {
        for (bound, node) in policy.bounds().filter(|(_, entry)| {
            Resource::named(&entry.key).is_some_and(|resource| policy.ignores(resource))
        }) {
            let message = format!(
                "`{}.{1}` has no effect, as this policy does not control {1}",
                bound.field(),
                node.key
            );
            out.push(Draft::at_key(node, message).help("remove it"));
        }
    }
    if matches!(vpa.mode, UpdateMode::Off | UpdateMode::Initial) {
        let is_read = |key: &str| key == "minReplicas" && vpa.boosts().next().is_some();
        let keys = [
            "minReplicas",
            "evictionRequirements",
            "evictAfterOOMSeconds",
        ]
        .into_iter()
        .filter(|key| !is_read(key));
        for node in keys
            .filter_map(|key| vpa.update_setting(key))
            .filter(|setting| !setting.is_masked())
        {
            out.push(
                Draft::at_key(
                    node,
                    format!("`{}` has no effect, as this mode evicts no pod", node.key),
                )
                .help("remove it"),
            );
        }
    }
}

fn stopped_target(neighbours: &Neighbours) -> Option<Draft> {
    let replicas = neighbours
        .workload?
        .replicas()
        .filter(|replicas| replicas.as_int() == Some(0))?;
    let scaler = neighbours.first_scaler()?;
    if !scaler.is_stopped_by_zero() || scaler.min_replicas().is_none() {
        return None;
    }
    let message = format!(
        "this HPA does nothing while {} has no replicas",
        neighbours.target_title()
    );
    let draft = Draft::at(neighbours.target?.name_node, message)
        .related_to(replicas, "this switches scaling off");
    Some(draft.help("remove `replicas` to let the HPA scale"))
}
