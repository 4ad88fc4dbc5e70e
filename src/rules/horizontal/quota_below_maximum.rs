//! Finds ResourceQuotas that have no room for as many pods as a scaler may ask for.

use crate::deploy::Search;
use crate::model::{Container, Workload};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "quota-below-maximum",
    severity: Warning,
    summary: "A ResourceQuota cannot hold the scaler's maximum",
    why: "The API server refuses the pods that exceed the quota, just when the load is highest. The rule \
          counts only this workload's pods, so the real room is smaller still. It ignores quotas that have \
          scopes, and requests and limits that a VPA rewrites.",
    example: &[
        HPA,
        NEXT,
        DEPLOYMENT,
        "
           resources: {requests: {cpu: 500m}}",
        NEXT,
        "
 apiVersion: v1
 kind: ResourceQuota
 metadata: {name: compute}
 spec:
-  hard: {requests.cpu: 2}
+  hard: {requests.cpu: 5}",
    ],
    checks: &[Check::WithNeighbours(SCALERS, |neighbours, out| {
        out.extend(check(neighbours))
    })],
};

fn check(neighbours: &Neighbours) -> Option<Draft> {
    let scaler = neighbours.first_scaler()?;
    let workload = neighbours.workload?;
    let found = neighbours.found?;
    let (node, maximum) = scaler.max_replicas_node().zip(scaler.max_replicas())?;
    let is_resized = neighbours
        .partners
        .iter()
        .any(|partner| Vpa::of(partner.object).is_some_and(|vpa| vpa.mode != UpdateMode::Off));
    let is_unscoped = |quota: &Object| {
        let root = &quota.node;
        !quota.uncertain
            && root.items_at("spec.scopes").is_empty()
            && root.at("spec.scopeSelector").is_none()
    };
    let quotas = neighbours
        .lookup
        .of_kind(found, Kind::Quota, |quota| is_unscoped(quota.object));
    let quotas = neighbours
        .lookup
        .bounded(neighbours.placed, Search::Constraints, quotas);
    let quotas = quotas.filter(|&quota| neighbours.lookup.are_together(neighbours.placed, quota));
    let room = |hard: &Node| {
        let is_count = matches!(hard.key.as_str(), "pods" | "count/pods");
        let per_pod = if is_count {
            1000
        } else {
            use_of_one_pod(&workload, &hard.key).filter(|_| !is_resized)?
        };
        Quantity::of(hard)?.millis()?.checked_div(per_pod)
    };
    let entries = quotas.flat_map(|quota| quota.object.node.entries_at("spec.hard"));
    let (hard, pods) = entries
        .filter_map(|hard| Some((hard, room(hard)?)))
        .min_by_key(|(_, pods)| *pods)?;
    if pods >= i128::from(maximum) {
        return None;
    }
    let message = format!(
        "the quota on `{}` holds {} of {}, and {} may ask for {maximum}",
        hard.key,
        counted(pods.max(0) as usize, "pod"),
        workload.describe(),
        scaler.describe()
    );
    let draft = Draft::at(node, message).related_to(hard, "the quota");
    Some(draft.help("raise the quota, or lower the maximum"))
}

/// Gives how much of the quota entry `key` one pod uses, in thousandths. An amount that is unknown
/// or left to a default counts as zero, so this is a lower bound.
fn use_of_one_pod<'a>(workload: &Workload<'a>, key: &str) -> Option<i128> {
    let (side, name) = key.split_once('.').unwrap_or(("requests", key));
    let resource = Resource::named(name).filter(|_| matches!(side, "requests" | "limits"))?;
    let amount = |container: Container| {
        let node = if side == "limits" {
            container.limit(resource)
        } else {
            container.request(resource)
        };
        node.and_then(Quantity::of)
            .and_then(|quantity| quantity.millis())
            .unwrap_or(0)
            .max(0)
    };
    let running = workload
        .running_containers()
        .map(amount)
        .fold(0, i128::saturating_add);
    workload
        .init_containers()
        .map(amount)
        .chain([running])
        .max()
}
