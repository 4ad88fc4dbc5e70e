use super::replicas_below_min::shortfall;
use crate::deploy::Placed;
use crate::model::Selector;
use crate::rules::prelude::*;
use crate::rules::shared::replicas::ceiling;

pub static RULE: Rule = Rule {
    id: "pdb-blocks-eviction",
    severity: Warning,
    summary: "A PodDisruptionBudget lets the updater evict no pod",
    why: "The updater evicts through the eviction API, which honours budgets and refuses any pod that two \
          of them select. Running pods then keep their old requests. It is info for `InPlaceOrRecreate`, \
          which evicts only as a fallback.",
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
    checks: &[Check::VpaAround(check)],
};

fn check(vpa: &Vpa, around: &Around, out: &mut Drafts) {
    let evicts =
        matches!(vpa.mode, Mode::Recreate | Mode::InPlaceOrRecreate) && !around.subject.cluster.lacks_updater;
    let budgets = if evicts { budgets(around) } else { return };
    if budgets.is_empty()
        || ceiling(around).is_some_and(|it| it.count == 0)
        || shortfall(vpa, around).is_some_and(|(ceiling, _)| !ceiling.is_assumed)
    {
        return;
    }
    let draft = |why: String| {
        Draft::at(vpa.anchor(), format!("no pod of {} can be evicted: {why}", around.target_title()))
    };
    let (first, _) = budgets[0];
    let is_second = |&other: &Placed| {
        other.object.name() != first.object.name() && around.scene.are_together(first, other)
    };
    let draft = match (blocking_budget(around), budgets.iter().map(|(it, _)| *it).find(is_second)) {
        (Some((budget, node)), _) => {
            draft(format!("PodDisruptionBudget \"{}\" allows no disruption", budget.name()))
                .also(node, "this leaves no room")
                .help("give the budget `maxUnavailable: 1`")
        }
        (None, Some(second)) => draft("two PodDisruptionBudgets select them".into())
            .also(first.object.name_node(), "this one")
            .also(second.object.name_node(), "and this one")
            .help("let only one budget select these pods"),
        (None, None) => return,
    };
    out.push(draft.severity_if(vpa.mode == Mode::InPlaceOrRecreate, Info));
}

/// Those that select the target's pods.
fn budgets<'a>(around: &Around<'a>) -> Vec<(Placed<'a>, Selector<'a>)> {
    let Some((found, workload)) =
        around.found.zip(around.workload.filter(|it| it.template.is_some() && !it.is_job()))
    else {
        return Vec::new();
    };
    let selecting = |placed: Placed<'a>| {
        let budget = Some(placed.object).filter(|_| around.scene.are_together(around.placed, placed))?;
        let selector = Selector::from_spec(
            budget.node.at("spec.selector").filter(|it| it.is_map() && !budget.uncertain)?,
        )?;
        // Before policy/v1, an empty selector selected nothing.
        (selector.matches(workload.pod_labels()) && (!selector.is_empty() || budget.version() == "v1"))
            .then_some((placed, selector))
    };
    around.scene.budgets_near(found, workload.pod_labels()).filter_map(selecting).take(4).collect()
}

/// A budget that allows nothing at the top of the replica range, with the value that says so.
pub fn blocking_budget<'a>(around: &Around<'a>) -> Option<(&'a Object, &'a Node)> {
    let (found, ceiling) = (around.found?, ceiling(around));
    if ceiling.as_ref().is_some_and(|it| it.count == 0) {
        return None;
    }
    let replicas = ceiling.filter(|it| !it.is_assumed).map(|it| it.count);
    let percent = |node: &Node| node.as_str()?.strip_suffix('%')?.parse::<u8>().ok().map(i128::from);
    budgets(around).into_iter().find_map(|(Placed { object: budget, .. }, selector)| {
        if let Some(node) = budget.node.at("spec.maxUnavailable") {
            return (node.as_int() == Some(0) || percent(node) == Some(0)).then_some((budget, node));
        }
        let node = budget.node.at("spec.minAvailable")?;
        let needs_all = |count: i64| match percent(node) {
            Some(share) => share * i128::from(count) > 100 * (i128::from(count) - 1),
            None => node.as_int().is_some_and(|needed| needed >= count),
        };
        let is_alone = || {
            // The Deployment that lends a Rollout its template runs no pods of its own.
            let lender = around.workload.and_then(|it| it.borrowed_from()?.text());
            around.scene.selected_by(found, &selector, true).all(|it| Some(it.object.name()) == lender)
        };
        (percent(node) == Some(100) || (replicas.is_some_and(needs_all) && is_alone()))
            .then_some((budget, node))
    })
}
