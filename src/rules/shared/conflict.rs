//! Finds the resources that both a VPA and a horizontal scaler react to, and describes the
//! conflict.

use crate::load::Store;
use crate::model::{Metric, Scaler};
use crate::rules::prelude::*;
use crate::source::Span;
use crate::suggest::joined;

/// A scaler's metric on a resource that the VPA sets, with the container policies under which the
/// VPA sets it.
pub struct SharedMetric<'a> {
    pub metric: Metric<'a>,
    policies: Vec<ContainerPolicy<'a>>,
}

/// Gives the target's scalers that are fully known and have room to scale. An HPA that KEDA
/// generated is left out, because its ScaledObject stands for it.
pub fn active_scalers<'a>(neighbours: &Neighbours<'a>) -> impl Iterator<Item = Scaler<'a>> {
    let is_generated = |scaler: &Scaler| {
        neighbours
            .scalers()
            .any(|other| scaler.is_generated_by(&other))
    };
    neighbours.scalers().filter(move |scaler| {
        !scaler.object.uncertain && !scaler.is_pinned() && !is_generated(scaler)
    })
}

/// Gives the scaler's metrics on resources whose requests the VPA changes.
pub fn shared_metrics<'a>(
    vpa: &Vpa<'a>,
    scaler: &Scaler<'a>,
    neighbours: &Neighbours<'a>,
) -> Vec<SharedMetric<'a>> {
    if !vpa.mode.applies() {
        return Vec::new();
    }
    let workload = neighbours
        .workload
        .filter(|workload| workload.template.is_some());
    let shared = |metric: Metric<'a>| {
        let mut policies: Vec<ContainerPolicy> = match (workload, metric.container) {
            (None, None) => vpa.possible_policies(),
            (None, Some(name)) => vec![vpa.policy_for(name)],
            (Some(_), None) => neighbours
                .containers_with_policies(vpa)
                .map(|(_, policy)| policy)
                .collect(),
            (Some(workload), Some(name)) => {
                let is_init = workload
                    .init_containers()
                    .any(|container| container.name_node().text() == name.text());
                let is_absent = workload.names_all_containers()
                    && name.as_str().is_some_and(|name| {
                        !neighbours.is_injected(name)
                            && workload
                                .containers()
                                .all(|container| container.name() != Some(name))
                    });
                if is_init || is_absent {
                    Vec::new()
                } else {
                    vec![vpa.policy_for(name)]
                }
            }
        };
        policies.retain(|policy| policy.controls(metric.resource) && !policy.pins(metric.resource));
        (!policies.is_empty()).then_some(SharedMetric { metric, policies })
    };
    scaler
        .metrics(neighbours.subject.cluster.keda)
        .into_iter()
        .filter_map(shared)
        .collect()
}

/// Gives each resource that one of the metrics measures, once.
pub fn shared_resources(shared: &[SharedMetric]) -> Vec<Resource> {
    Resource::ALL
        .into_iter()
        .filter(|resource| shared.iter().any(|one| one.metric.resource == *resource))
        .collect()
}

/// Gives the resources on which the VPA conflicts with any horizontal scaler of its target.
pub fn colliding_resources<'a>(vpa: &Vpa<'a>, neighbours: &Neighbours<'a>) -> Vec<Resource> {
    let shared =
        active_scalers(neighbours).flat_map(|scaler| shared_metrics(vpa, &scaler, neighbours));
    let utilization: Vec<SharedMetric> = shared
        .filter(|shared| shared.metric.is_utilization)
        .collect();
    shared_resources(&utilization)
}

/// Names the resources for a message, such as `cpu and memory`.
pub fn resource_names(resources: &[Resource]) -> String {
    joined(resources, "and")
}

/// Gives the finding for a VPA and a scaler that share a utilization metric.
pub fn feedback_loop<'a>(
    vpa: &Vpa<'a>,
    scaler: &Scaler<'a>,
    neighbours: &Neighbours<'a>,
) -> Option<Draft> {
    let mut shared = shared_metrics(vpa, scaler, neighbours);
    shared.retain(|shared| shared.metric.is_utilization);
    let resources = shared_resources(&shared);
    if resources.is_empty() {
        return None;
    }
    let names = resource_names(&resources);
    let message = format!(
        "this VPA and {} both react to {names} of {}",
        scaler.describe(),
        neighbours.target_title()
    );
    let label = match vpa.mode_node() {
        Some(_) => format!("the VPA rewrites {names} requests"),
        None => format!("with no `updateMode`, the VPA rewrites {names} requests"),
    };
    let mut draft = Draft::at(vpa.anchor(), message)
        .label(label)
        .paired_with(scaler.object);
    for SharedMetric { metric, .. } in &shared {
        let label = match (metric.is_default, scaler.is_keda()) {
            (true, _) => "with no metric, the HPA divides cpu usage by those requests",
            (_, true) => "KEDA's HPA divides usage by those requests",
            _ => "the HPA divides usage by those requests",
        };
        draft = draft.related_to(metric.node, label);
    }
    let [taken] = resources[..] else {
        return Some(draft.help(
            "scale horizontally on only one of them and give the VPA the other, or set `updateMode: \"Off\"`",
        ));
    };
    let mut policies: Vec<ContainerPolicy> = shared
        .iter()
        .flat_map(|shared| shared.policies.iter().copied())
        .collect();
    policies.sort_by_key(|policy| policy.0.span.start);
    policies.dedup_by_key(|policy| policy.0.address());
    let setting = format!("`controlledResources: [{}]`", taken.other());
    let advice = match (
        vpa.policies().next(),
        policies.iter().any(ContainerPolicy::is_default),
    ) {
        (None, _) => format!("give the VPA {setting}"),
        (Some(_), true) => format!(
            "add a `*` policy for the containers that are not listed, and give every policy {setting}"
        ),
        (Some(_), false) => format!("give every container policy {setting}"),
    };
    let repair = leave_out(taken, &policies, vpa, &neighbours.subject);
    Some(
        draft
            .help(format!("{advice}, or set `updateMode: \"Off\"`"))
            .repair(repair),
    )
}

/// Gives a repair that narrows each policy to the resource other than `taken`. Gives `None` if a
/// policy cannot be edited, or would be left with no resource.
fn leave_out(
    taken: Resource,
    policies: &[ContainerPolicy],
    vpa: &Vpa,
    subject: &Subject,
) -> Option<Repair> {
    let store = subject.store;
    let setting = format!("controlledResources: [{}]", taken.other());
    let mut edits = Vec::new();
    for policy in policies {
        let repair = if policy.is_default() {
            add_wildcard_policy(store, vpa, &setting)
        } else {
            narrow_policy(store, policy, taken, &setting)
        }?;
        if !repair.is_possible() {
            return Some(repair);
        }
        edits.extend(repair.edits);
    }
    let title = format!("Leave {taken} out of `controlledResources`");
    Some(Repair::new(title, edits).risky())
}

/// Adds a `resourcePolicy` whose `*` policy has `setting`. Gives `None` if the VPA already has a
/// `resourcePolicy`.
fn add_wildcard_policy(store: &Store, vpa: &Vpa, setting: &str) -> Option<Repair> {
    let spec = vpa.object.node.at("spec")?;
    if spec.entry("resourcePolicy").is_some() {
        return None;
    }
    let next = vpa.update_policy.or(vpa.object.node.at("spec.targetRef"))?;
    let indented = format!("      {setting}");
    let lines = [
        "resourcePolicy:",
        "  containerPolicies:",
        "    - containerName: \"*\"",
        &indented,
    ];
    Some(Repair::insert(store, next, &lines))
}

/// Removes `taken` from the policy's `controlledResources`, or adds `setting` if the policy has no
/// such field.
fn narrow_policy(
    store: &Store,
    policy: &ContainerPolicy,
    taken: Resource,
    setting: &str,
) -> Option<Repair> {
    let Some(list) = policy.0.get("controlledResources") else {
        if policy.0.entry("controlledResources").is_some() {
            return None;
        }
        let next = policy.0.children().get(1).or(policy.name_node())?;
        return Some(Repair::insert(store, next, &[setting]));
    };
    let [first, second] = list.items() else {
        return None;
    };
    let is_first = first.as_str() == Some(taken.name());
    let kept = if is_first { second } else { first };
    let span = Span {
        end: second.span.end,
        ..first.span
    };
    // The list is edited only if it is written out in place, with no comment, anchor or alias.
    let is_plain = first.span.file == second.span.file
        && list.span.start <= span.start
        && span.start < span.end
        && !store.text(list.span).contains(['#', '&', '*'])
        && Repair::respell(store, kept, "").is_possible();
    (is_plain && policy.controls(taken.other()))
        .then(|| Repair::replace(span, store.text(kept.span).into()))
}
