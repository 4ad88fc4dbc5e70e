//! Works out how many pods a VPA's target can have, and how many the updater needs before it acts.

use super::http_scalers::http_scalers;
use crate::model::Setting;
use crate::render::{Cause, Unrendered};
use crate::rules::prelude::*;

pub struct MaxReplicas<'a> {
    pub count: i64,
    pub node: &'a Node,
    /// Set if no manifest states the count. That often means that an autoscaler outside the input
    /// sets it.
    pub is_assumed: bool,
}

/// Gives the most replicas that the target can have. That is the highest maximum of its horizontal
/// scalers or, if it has none, its own `replicas`.
pub fn max_replicas<'a>(neighbours: &Neighbours<'a>) -> Option<MaxReplicas<'a>> {
    if neighbours
        .workload
        .is_some_and(|workload| !workload.has_replicas())
    {
        return None;
    }
    let mut highest: Option<MaxReplicas> = None;
    for scaler in neighbours.scalers() {
        let count = scaler.max_replicas().filter(|_| !scaler.object.uncertain)?;
        let node = scaler
            .max_replicas_node()
            .unwrap_or(scaler.object.name_node());
        if highest.as_ref().is_none_or(|highest| highest.count < count) {
            highest = Some(MaxReplicas {
                count,
                node,
                is_assumed: false,
            });
        }
    }
    if highest.is_some() {
        return highest;
    }
    let workload = neighbours.workload?;
    if may_hide_a_scaler(neighbours) || !http_scalers(neighbours).is_empty() {
        return None;
    }
    Some(match workload.replicas() {
        Some(node) => MaxReplicas {
            count: node.as_int()?,
            node,
            is_assumed: false,
        },
        None => MaxReplicas {
            count: 1,
            node: workload.object.name_node(),
            is_assumed: true,
        },
    })
}

/// Tells whether something unknown or unrendered near the VPA or its target may be a horizontal
/// scaler.
fn may_hide_a_scaler(neighbours: &Neighbours) -> bool {
    let names_a_scaler = |unrendered: &Unrendered| {
        let text = &neighbours
            .subject
            .store
            .file(unrendered.span.file)
            .source
            .text;
        matches!(
            unrendered.cause,
            Cause::Template
                | Cause::Malformed
                | Cause::MalformedTemplate
                | Cause::UnknownAutoscaler
        ) && ["HorizontalPodAutoscaler", "ScaledObject"]
            .iter()
            .any(|kind| text.contains(kind))
    };
    let mut places = neighbours.found.into_iter().chain([neighbours.placed]);
    places.any(|place| {
        neighbours.lookup.has_unknown_scaler(place)
            || place.unit.unrendered().iter().any(names_a_scaler)
    })
}

/// Gives the fewest live pods that the updater needs before it evicts one. Gives `None` if that
/// number is unknown, or if the cluster has no updater.
pub fn updater_minimum(vpa: &Vpa, neighbours: &Neighbours) -> Option<i64> {
    let cluster = neighbours.subject.cluster;
    match (vpa.update_setting("minReplicas"), &cluster.min_replicas) {
        _ if cluster.lacks_updater => None,
        (Some(own), _) => own.as_int(),
        (None, Setting::Known(count)) => Some(*count),
        (None, Setting::Unstated) => Some(2),
        (None, Setting::Unknown) => None,
    }
}

/// Gives the target's highest replica count and the updater's minimum, if the count is too low for
/// the updater ever to act.
pub fn shortfall<'a>(vpa: &Vpa, neighbours: &Neighbours<'a>) -> Option<(MaxReplicas<'a>, i64)> {
    let is_exempt = vpa.mode.resizes_in_place()
        && neighbours.subject.cluster.skips_disruption_budget == Setting::Known(true);
    if !vpa.mode.updates() || is_exempt {
        return None;
    }
    let minimum = updater_minimum(vpa, neighbours)?;
    let maximum = max_replicas(neighbours)?;
    (1..minimum)
        .contains(&maximum.count)
        .then_some((maximum, minimum))
}
