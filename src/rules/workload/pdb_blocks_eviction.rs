//! Reports a VPA whose updater can evict no pod because of PodDisruptionBudgets.

use crate::deploy::UnitObject;
use crate::rules::prelude::*;
use crate::rules::shared::budgets::{blocking_budget, budgets};
use crate::rules::shared::replicas::{max_replicas, shortfall};

pub static RULE: Rule = Rule {
    id: "pdb-blocks-eviction",
    severity: Warning,
    summary: "A PodDisruptionBudget lets the updater evict no pod",
    why: "The updater uses the eviction API, which honours PodDisruptionBudgets and also refuses \
          to evict any pod that two budgets select. Running pods then keep their old requests. \
          With `InPlaceOrRecreate`, which evicts only as a fallback, the finding is info.",
    example: &[
        VPA,
        NEXT,
        DEPLOYMENT,
        NEXT,
        "
 apiVersion: policy/v1
 kind: PodDisruptionBudget
 metadata: {name: web}
 spec:
   selector: {matchLabels: {app: web}}
-  minAvailable: 3
+  maxUnavailable: 1",
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let evicts = matches!(
        vpa.mode,
        UpdateMode::Recreate | UpdateMode::InPlaceOrRecreate
    ) && !neighbours.subject.cluster.lacks_updater;
    if !evicts {
        return;
    }
    let budgets = budgets(neighbours);
    if budgets.is_empty()
        || max_replicas(neighbours).is_some_and(|maximum| maximum.count == 0)
        || shortfall(vpa, neighbours).is_some_and(|(max_replicas, _)| !max_replicas.is_assumed)
    {
        return;
    }
    let draft = |why: String| {
        Draft::at(
            vpa.anchor(),
            format!(
                "no pod of {} can be evicted: {why}",
                neighbours.target_title()
            ),
        )
    };
    let (first, _) = budgets[0];
    let is_second = |&other: &UnitObject| {
        other.object.name() != first.object.name() && neighbours.lookup.are_together(first, other)
    };
    let draft = match (
        blocking_budget(neighbours),
        budgets.iter().map(|(budget, _)| *budget).find(is_second),
    ) {
        (Some((budget, node)), _) => draft(format!(
            "PodDisruptionBudget \"{}\" allows no disruption",
            budget.name()
        ))
        .related_to(node, "this leaves no room")
        .help("give the budget `maxUnavailable: 1`"),
        (None, Some(second)) => draft("two PodDisruptionBudgets select them".into())
            .related_to(first.object.name_node(), "this one")
            .related_to(second.object.name_node(), "and this one")
            .help("let only one budget select these pods"),
        (None, None) => return,
    };
    out.push(draft.severity_if(vpa.mode == UpdateMode::InPlaceOrRecreate, Info));
}
