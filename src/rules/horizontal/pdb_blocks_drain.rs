//! Finds PodDisruptionBudgets that allow no eviction while a scaled workload is at its minimum.

use crate::rules::prelude::*;
use crate::rules::shared::budgets::budget_blocking_at;

pub static RULE: Rule = Rule {
    id: "pdb-blocks-drain",
    severity: Warning,
    summary: "A PodDisruptionBudget allows no eviction at the scaler's minimum",
    why: "While the workload is at its minimum, no node that runs one of its pods can be drained. Upgrades \
          hang, and node autoscalers cannot remove the node. The rule is quiet if the budget also counts \
          the pods of another workload, or if pdb-blocks-eviction reports the same budget.",
    example: &[
        HPA,
        "
   minReplicas: 2",
        NEXT,
        DEPLOYMENT,
        "
           resources: {requests: {cpu: 100m}}",
        NEXT,
        "
 apiVersion: policy/v1
 kind: PodDisruptionBudget
 metadata: {name: web}
 spec:
   selector: {matchLabels: {app: web}}
-  minAvailable: 2
+  minAvailable: 1",
    ],
    checks: &[Check::WithNeighbours(SCALERS, |neighbours, out| {
        out.extend(check(neighbours))
    })],
};

fn check(neighbours: &Neighbours) -> Option<Draft> {
    let scaler = neighbours
        .first_scaler()
        .filter(|scaler| scaler.pause().is_none())?;
    let minimum = scaler
        .min_replicas()
        .filter(|_| neighbours.scalers().next().is_none())?;
    let (budget, node) = budget_blocking_at(neighbours, Some(minimum))?;
    let mut vpas = neighbours
        .partners
        .iter()
        .filter_map(|partner| Vpa::of(partner.object));
    // The rule pdb-blocks-eviction reports this case.
    if vpas.any(|vpa| vpa.mode == UpdateMode::Recreate)
        && budget_blocking_at(neighbours, scaler.max_replicas()).is_some()
    {
        return None;
    }
    let message = format!(
        "PodDisruptionBudget \"{}\" allows no eviction while {} rests at {}, so its nodes cannot be drained",
        budget.name(),
        neighbours.target_title(),
        counted(minimum as usize, "pod")
    );
    let floor = scaler
        .min_replicas_node()
        .unwrap_or(scaler.object.name_node());
    let draft = Draft::at(node, message).related_to(
        floor,
        format!("{} has a minimum of {minimum}", scaler.describe()),
    );
    Some(draft.help("give the budget `maxUnavailable: 1` instead, or raise the scaler's minimum"))
}
