//! Finds the PodDisruptionBudgets that select a target's pods, and tells whether one of them blocks
//! every eviction.

use super::replicas::max_replicas;
use crate::deploy::{Search, UnitObject};
use crate::model::Selector;
use crate::rules::prelude::*;

/// Gives the budgets that select the target's pods, each with its selector.
pub fn budgets<'a>(neighbours: &Neighbours<'a>) -> Vec<(UnitObject<'a>, Selector<'a>)> {
    let Some((found, workload)) = neighbours.found.zip(neighbours.workload) else {
        return Vec::new();
    };
    if workload.template.is_none() || workload.is_job() {
        return Vec::new();
    }
    let with_matching_selector = |placed: UnitObject<'a>| {
        let budget = placed.object;
        if !neighbours.lookup.are_together(neighbours.placed, placed) || budget.uncertain {
            return None;
        }
        let spec = budget
            .node
            .at("spec.selector")
            .filter(|spec| spec.is_map())?;
        let selector = Selector::from_spec(spec)?;
        // Before policy/v1, an empty selector selected nothing.
        let selects_pods = selector.matches(workload.pod_labels())
            && (!selector.is_empty() || budget.version() == "v1");
        selects_pods.then_some((placed, selector))
    };
    let selecting = neighbours
        .lookup
        .budgets_near(found, workload.pod_labels())
        .filter_map(with_matching_selector);
    neighbours
        .lookup
        .bounded(neighbours.placed, Search::Constraints, selecting)
        .collect()
}

/// Finds a budget that allows no eviction even at the target's highest replica count. Gives the
/// budget and the value that blocks evictions.
pub fn blocking_budget<'a>(neighbours: &Neighbours<'a>) -> Option<(&'a Object, &'a Node)> {
    let max_replicas = max_replicas(neighbours);
    if max_replicas
        .as_ref()
        .is_some_and(|maximum| maximum.count == 0)
    {
        return None;
    }
    budget_blocking_at(
        neighbours,
        max_replicas
            .filter(|maximum| !maximum.is_assumed)
            .map(|maximum| maximum.count),
    )
}

/// Finds a budget that allows no eviction with `replicas` pods. If `replicas` is `None`, the budget
/// must block evictions with any number of pods.
pub fn budget_blocking_at<'a>(
    neighbours: &Neighbours<'a>,
    replicas: Option<i64>,
) -> Option<(&'a Object, &'a Node)> {
    let found = neighbours.found?;
    let percent = |node: &Node| {
        node.as_str()?
            .strip_suffix('%')?
            .parse::<u8>()
            .ok()
            .map(i128::from)
    };
    budgets(neighbours)
        .into_iter()
        .find_map(|(UnitObject { object: budget, .. }, selector)| {
            if let Some(node) = budget.node.at("spec.maxUnavailable") {
                return (node.as_int() == Some(0) || percent(node) == Some(0))
                    .then_some((budget, node));
            }
            let node = budget.node.at("spec.minAvailable")?;
            let needs_every_pod = |count: i64| match percent(node) {
                Some(share) => share * i128::from(count) > 100 * (i128::from(count) - 1),
                None => node.as_int().is_some_and(|needed| needed >= count),
            };
            let selects_only_the_target = || {
                // The Deployment that lends a Rollout its template runs no pods of its own.
                let lender = neighbours
                    .workload
                    .and_then(|workload| workload.referenced_deployment()?.text());
                neighbours
                    .lookup
                    .selected_by(found, &selector, true)
                    .all(|selected| Some(selected.object.name()) == lender)
            };
            (percent(node) == Some(100)
                || (replicas.is_some_and(needs_every_pod) && selects_only_the_target()))
            .then_some((budget, node))
        })
}
