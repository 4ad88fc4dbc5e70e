//! How many pods a VPA's target has, and how many the updater wants before it acts.

use crate::deploy::{Cause, Gap};
use crate::rules::prelude::*;

pub struct Ceiling<'a> {
    pub count: i64,
    pub node: &'a Node,
    /// No manifest states it, which often means that an autoscaler out of sight does.
    pub is_assumed: bool,
}

/// The top of the replica range.
pub fn ceiling<'a>(around: &Around<'a>) -> Option<Ceiling<'a>> {
    if around.workload.is_some_and(|workload| !workload.has_replicas()) {
        return None;
    }
    let mut highest: Option<Ceiling> = None;
    for scaler in around.scalers() {
        let count = scaler.max_replicas().filter(|_| !scaler.object.uncertain)?;
        let node = scaler.max_replicas_node().unwrap_or(scaler.object.name_node());
        highest = highest.filter(|it| it.count >= count).or(Some(Ceiling { count, node, is_assumed: false }));
    }
    highest.or_else(|| {
        let workload = around.workload.filter(|_| !may_hide_a_scaler(around))?;
        Some(match workload.replicas() {
            Some(node) => Ceiling { count: node.as_int()?, node, is_assumed: false },
            None => Ceiling { count: 1, node: workload.object.name_node(), is_assumed: true },
        })
    })
}

fn may_hide_a_scaler(around: &Around) -> bool {
    let names_one = |gap: &Gap| {
        let text = &around.subject.store.file(gap.span.file).source.text;
        matches!(gap.cause, Cause::Template | Cause::Malformed)
            && ["HorizontalPodAutoscaler", "ScaledObject"].iter().any(|kind| text.contains(kind))
    };
    let mut places = around.found.into_iter().chain([around.placed]);
    places.any(|it| around.scene.has_unknown_scaler(it) || it.unit.gaps().iter().any(names_one))
}

/// The fewest live pods with which the updater evicts one; `None` if that is unknown or it never does.
pub fn minimum(vpa: &Vpa, around: &Around) -> Option<i64> {
    use crate::model::Setting;
    let cluster = around.subject.cluster;
    match (vpa.update_setting("minReplicas"), &cluster.min_replicas) {
        _ if cluster.lacks_updater => None,
        (Some(own), _) => own.as_int(),
        (None, Setting::Known(count)) => Some(*count),
        (None, Setting::Unstated) => Some(2),
        (None, Setting::Unknown) => None,
    }
}
