//! How many pods a VPA's target has, and how many the updater wants before it acts.

use crate::model::Setting;
use crate::render::{Cause, Unrendered};
use crate::rules::prelude::*;

pub struct MaxReplicas<'a> {
    pub count: i64,
    pub node: &'a Node,
    /// No manifest states the count, which often means that an autoscaler out of sight does.
    pub is_assumed: bool,
}

/// The top of the replica range.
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
        highest = highest.filter(|it| it.count >= count).or(Some(MaxReplicas {
            count,
            node,
            is_assumed: false,
        }));
    }
    highest.or_else(|| {
        let workload = neighbours
            .workload
            .filter(|_| !may_hide_a_scaler(neighbours))?;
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
    })
}

fn may_hide_a_scaler(neighbours: &Neighbours) -> bool {
    let names_one = |unrendered: &Unrendered| {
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
    places.any(|it| {
        neighbours.lookup.has_unknown_scaler(it) || it.unit.unrendered().iter().any(names_one)
    })
}

/// The fewest live pods with which the updater evicts one; `None` if that is unknown or it never does.
pub fn minimum(vpa: &Vpa, neighbours: &Neighbours) -> Option<i64> {
    let cluster = neighbours.subject.cluster;
    match (vpa.update_setting("minReplicas"), &cluster.min_replicas) {
        _ if cluster.lacks_updater => None,
        (Some(own), _) => own.as_int(),
        (None, Setting::Known(count)) => Some(*count),
        (None, Setting::Unstated) => Some(2),
        (None, Setting::Unknown) => None,
    }
}

/// The top of the replica range, and the minimum that it does not reach.
pub fn shortfall<'a>(vpa: &Vpa, neighbours: &Neighbours<'a>) -> Option<(MaxReplicas<'a>, i64)> {
    let is_exempt = vpa.mode.resizes_in_place()
        && neighbours.subject.cluster.skips_disruption_budget == Setting::Known(true);
    let minimum = minimum(vpa, neighbours).filter(|_| vpa.mode.updates() && !is_exempt)?;
    Some((
        max_replicas(neighbours).filter(|it| (1..minimum).contains(&it.count))?,
        minimum,
    ))
}
