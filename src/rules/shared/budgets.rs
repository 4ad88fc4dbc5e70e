//! The disruption budgets that select a target's pods.

use super::replicas::max_replicas;
use crate::deploy::{Search, UnitObject};
use crate::model::Selector;
use crate::rules::prelude::*;

/// The budgets that select the target's pods, each with its selector.
pub fn budgets<'a>(neighbours: &Neighbours<'a>) -> Vec<(UnitObject<'a>, Selector<'a>)> {
    let Some((found, workload)) = neighbours.found.zip(
        neighbours
            .workload
            .filter(|it| it.template.is_some() && !it.is_job()),
    ) else {
        return Vec::new();
    };
    let selecting = |placed: UnitObject<'a>| {
        let budget = Some(placed.object)
            .filter(|_| neighbours.lookup.are_together(neighbours.placed, placed))?;
        let selector = Selector::from_spec(
            budget
                .node
                .at("spec.selector")
                .filter(|it| it.is_map() && !budget.uncertain)?,
        )?;
        // Before policy/v1, an empty selector selected nothing.
        (selector.matches(workload.pod_labels())
            && (!selector.is_empty() || budget.version() == "v1"))
            .then_some((placed, selector))
    };
    let selecting = neighbours
        .lookup
        .budgets_near(found, workload.pod_labels())
        .filter_map(selecting);
    neighbours
        .lookup
        .bounded(neighbours.placed, Search::Constraints, selecting)
        .collect()
}

/// A budget that allows nothing at the top of the replica range, with the value that says so.
pub fn blocking_budget<'a>(neighbours: &Neighbours<'a>) -> Option<(&'a Object, &'a Node)> {
    let max_replicas = max_replicas(neighbours);
    if max_replicas.as_ref().is_some_and(|it| it.count == 0) {
        return None;
    }
    budget_blocking_at(
        neighbours,
        max_replicas.filter(|it| !it.is_assumed).map(|it| it.count),
    )
}

/// A budget that allows nothing with this many pods, or with any number if that is unknown.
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
            let needs_all = |count: i64| match percent(node) {
                Some(share) => share * i128::from(count) > 100 * (i128::from(count) - 1),
                None => node.as_int().is_some_and(|needed| needed >= count),
            };
            let is_alone = || {
                // The Deployment that lends a Rollout its template runs no pods of its own.
                let lender = neighbours
                    .workload
                    .and_then(|it| it.borrowed_from()?.text());
                neighbours
                    .lookup
                    .selected_by(found, &selector, true)
                    .all(|it| Some(it.object.name()) == lender)
            };
            (percent(node) == Some(100) || (replicas.is_some_and(needs_all) && is_alone()))
                .then_some((budget, node))
        })
}
