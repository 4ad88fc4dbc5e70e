//! Reports a VPA whose target sets pod-level `resources` for a resource that the VPA controls.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "pod-level-resources",
    severity: Warning,
    summary: "The target sets pod-level `resources`, which the VPA does not know of",
    why: "The VPA resizes the containers and leaves the pod-level `resources` as they are. Once \
          the containers together outgrow that total, new pods are refused.",
    example: &[
        VPA,
        NEXT,
        DEPLOYMENT,
        "
-      resources: {limits: {memory: 1Gi}}",
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let Some(totals) = neighbours
        .workload
        .and_then(|workload| workload.pod_field("resources"))
        .filter(|_| vpa.mode.applies())
    else {
        return;
    };
    let is_controlled = |resource| {
        neighbours
            .containers_with_policies(vpa)
            .any(|(_, policy)| policy.controls(resource))
    };
    if let Some(total) = totals
        .entries()
        .flat_map(Node::entries)
        .find(|total| Resource::named(&total.key).is_some_and(is_controlled))
    {
        let message = format!(
            "resized containers can outgrow the pod-level {} of {}",
            total.key,
            neighbours.target_title()
        );
        let draft =
            Draft::at(vpa.anchor(), message).related_to(total, "the VPA leaves this as it is");
        out.push(draft.help("remove the pod-level `resources`, or set `updateMode: \"Off\"`"));
    }
}
