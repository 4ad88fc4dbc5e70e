//! Reports `evictionRequirements` that can never be met, or that the updater always skips.

use std::cmp::Ordering;

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "eviction-requirements-unsatisfiable",
    severity: Warning,
    summary: "`evictionRequirements` can never hold, or is always skipped",
    why: "The updater evicts a pod only if every requirement holds. A requirement holds if it is \
          true for any one of its resources. A resource that the VPA does not control has a target \
          of zero, so `TargetHigherThanRequests` is never true for it. The opposite problem is \
          reported too: if a container lacks a cpu or a memory request, the updater skips all the \
          requirements.",
    example: &[
        VPA,
        "
   updatePolicy:
     updateMode: Recreate
     evictionRequirements:
       - {resources: [memory], changeRequirement: TargetHigherThanRequests}
-      - {resources: [memory], changeRequirement: TargetLowerThanRequests}",
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let is_known = |list: &&Node| {
        vpa.mode.updates()
            && !vpa.object.uncertain
            && !list.holds_unknown()
            && !list.items().is_empty()
    };
    let Some(list) = vpa.update_setting("evictionRequirements").filter(is_known) else {
        return;
    };
    for (container, policy) in neighbours
        .containers_with_policies(vpa)
        .filter(|(_, policy)| policy.controlled().next().is_some())
    {
        let stays_unset = |resource: &Resource| {
            policy.ignores(*resource)
                && container.request(*resource).is_none()
                && !neighbours.has_default_request(*resource)
        };
        if let Some(resource) = Resource::ALL.into_iter().find(stays_unset) {
            let message = format!(
                "these requirements are always skipped, as `{}` has no {resource} request",
                container.title()
            );
            let draft = Draft::at(list, message)
                .related_to(container.name_node(), format!("no {resource} request"));
            return out.push(draft.help(format!("give the container a {resource} request")));
        }
    }
    let mut policies: Vec<ContainerPolicy> = neighbours
        .containers_with_policies(vpa)
        .map(|(_, policy)| policy)
        .collect();
    if policies.is_empty() {
        policies = vpa.possible_policies();
    }
    policies.retain(|policy| !policy.is_off());
    if !policies.is_empty() && !policies.iter().any(|policy| can_hold(list.items(), policy)) {
        let draft = Draft::at(
            list,
            "no recommendation can meet these requirements, so the updater never changes a running pod",
        );
        out.push(draft.help(
            "remove the requirement that contradicts another, or that names only an uncontrolled resource",
        ));
    }
}

/// Tells whether all the requirements can hold at once. It tries each way in which the cpu and
/// memory targets can compare with their requests.
fn can_hold(requirements: &[Node], policy: &ContainerPolicy) -> bool {
    let directions = |resource| {
        if policy.ignores(resource) {
            &[Ordering::Less][..]
        } else {
            &[Ordering::Less, Ordering::Equal, Ordering::Greater]
        }
    };
    let holds = |requirement: &Node, cpu: Ordering, memory: Ordering| {
        let wanted = if requirement.str_at("changeRequirement") == Some("TargetHigherThanRequests")
        {
            Ordering::Greater
        } else {
            Ordering::Less
        };
        // VPA 1.0 calls the list `resource`.
        let mut names = requirement
            .items_at("resources")
            .iter()
            .chain(requirement.items_at("resource"));
        names.any(|name| {
            let is_cpu = name.as_str() == Some("cpu");
            let actual = if is_cpu { cpu } else { memory };
            actual == wanted
        })
    };
    directions(Resource::Cpu).iter().any(|&cpu| {
        directions(Resource::Memory).iter().any(|&memory| {
            requirements
                .iter()
                .all(|requirement| holds(requirement, cpu, memory))
        })
    })
}
