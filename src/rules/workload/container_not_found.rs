use rustc_hash::FxHashSet;

use crate::deploy::Search;
use crate::model::is_dns_label;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "container-not-found",
    severity: Warning,
    summary: "A policy names a container that the target does not have",
    why: "The policy applies to nothing, and the real container runs without its bounds. Sidecars are \
          injected out of sight, so it is a warning only when the name is a near miss or no policy covers \
          any real container. Well-known sidecars and those under `injected-containers` are quiet.",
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

/// A name is compared with no more containers than this.
/// A longer list of names is no help.
const MOST_SUGGESTIONS: usize = 32;

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let Some(workload) = neighbours.workload.filter(|it| it.names_all_containers()) else {
        return;
    };
    let existing: FxHashSet<&str> = workload
        .containers()
        .chain(workload.init_containers())
        .filter_map(|it| it.name())
        .collect();
    let is_absent =
        |name| !existing.contains(name) && is_dns_label(name) && !neighbours.is_injected(name);
    if !vpa
        .named_policies()
        .filter_map(|it| it.name())
        .any(is_absent)
    {
        return;
    }
    let (policies, all) = (vpa.policy_table(), || {
        workload.containers().filter_map(|it| it.name())
    });
    let names: Vec<&str> = all().take(MOST_SUGGESTIONS).collect();
    let unclaimed = all().filter(|it| policies.named(it).is_none());
    let unclaimed: Vec<&str> = neighbours
        .lookup
        .bounded(neighbours.placed, Search::Containers, unclaimed)
        .collect();
    let covers_nothing = neighbours
        .governed(vpa)
        .all(|(_, policy)| policy.is_default());
    for policy in vpa.named_policies() {
        let Some((node, name)) = policy
            .name_node()
            .zip(policy.name().filter(|it| is_absent(it)))
        else {
            continue;
        };
        let is_near_miss = nearest(name, unclaimed.iter().copied()).is_some();
        if policy.is_off() && !is_near_miss {
            continue;
        }
        let draft = Draft::at(
            node,
            format!(
                "{} has no container `{name}`, so this policy applies to nothing",
                workload.describe()
            ),
        );
        let draft = workload.containers().take(3).fold(draft, |draft, it| {
            draft.also(it.name_node(), "its container")
        });
        out.push(
            draft
                .help(choice(name, &names))
                .severity_if(!is_near_miss && !covers_nothing, Info),
        );
    }
}
