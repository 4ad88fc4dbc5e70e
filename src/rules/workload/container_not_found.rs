//! Reports a container policy that names a container which the target does not have.

use rustc_hash::FxHashSet;

use crate::deploy::Search;
use crate::model::is_dns_label;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "container-not-found",
    severity: Warning,
    summary: "A policy names a container that the target does not have",
    why: "The policy applies to nothing, and the container that it was meant for runs without its \
          bounds. The name could belong to an injected sidecar, which the manifests do not show. \
          The finding is therefore a warning only if the name is close to that of a real \
          container, or if no policy covers any real container. Well-known sidecars, and those \
          listed under `injected-containers`, are not reported.",
    example: &[
        VPA,
        "
   resourcePolicy:
     containerPolicies:
-      - containerName: web
+      - containerName: app
         maxAllowed: {memory: 2Gi}",
        NEXT,
        DEPLOYMENT,
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

/// The most containers that the help compares a name with or lists. A longer list would be no help.
const MOST_SUGGESTIONS: usize = 32;

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let Some(workload) = neighbours
        .workload
        .filter(|workload| workload.names_all_containers())
    else {
        return;
    };
    let existing: FxHashSet<&str> = workload
        .containers()
        .chain(workload.init_containers())
        .filter_map(|container| container.name())
        .collect();
    let is_absent =
        |name| !existing.contains(name) && is_dns_label(name) && !neighbours.is_injected(name);
    if !vpa
        .named_policies()
        .filter_map(|policy| policy.name())
        .any(is_absent)
    {
        return;
    }
    let policies = vpa.policy_table();
    let container_names = || {
        workload
            .containers()
            .filter_map(|container| container.name())
    };
    let names: Vec<&str> = container_names().take(MOST_SUGGESTIONS).collect();
    let without_policy = container_names().filter(|name| policies.named(name).is_none());
    let without_policy: Vec<&str> = neighbours
        .lookup
        .bounded(neighbours.placed, Search::Containers, without_policy)
        .collect();
    let covers_nothing = neighbours
        .containers_with_policies(vpa)
        .all(|(_, policy)| policy.is_default());
    for policy in vpa.named_policies() {
        let Some((node, name)) = policy
            .name_node()
            .zip(policy.name().filter(|name| is_absent(name)))
        else {
            continue;
        };
        let is_near_miss = nearest(name, without_policy.iter().copied()).is_some();
        if policy.is_off() && !is_near_miss {
            continue;
        }
        let mut draft = Draft::at(
            node,
            format!(
                "{} has no container `{name}`, so this policy applies to nothing",
                workload.describe()
            ),
        );
        for container in workload.containers().take(3) {
            draft = draft.related_to(container.name_node(), "its container");
        }
        out.push(
            draft
                .help(suggest_or_list(name, &names))
                .severity_if(!is_near_miss && !covers_nothing, Info),
        );
    }
}
