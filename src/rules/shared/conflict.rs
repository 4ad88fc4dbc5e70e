//! A VPA and a horizontal scaler that react to the same resource.

use crate::model::{Metric, Scaler};
use crate::rules::prelude::*;

/// A metric on a resource that the VPA sets, with the policies under which it does.
pub struct Shared<'a> {
    pub metric: Metric<'a>,
    policies: Vec<Policy<'a>>,
}

/// The scalers that are certain and free to act. An HPA that KEDA made counts as its ScaledObject.
pub fn active_scalers<'a>(neighbours: &Neighbours<'a>) -> impl Iterator<Item = Scaler<'a>> {
    let is_generated = |scaler: &Scaler| {
        neighbours
            .scalers()
            .any(|other| scaler.is_generated_by(&other))
    };
    neighbours
        .scalers()
        .filter(move |it| !it.object.uncertain && !it.is_pinned() && !is_generated(it))
}

pub fn shared_metrics<'a>(
    vpa: &Vpa<'a>,
    scaler: &Scaler<'a>,
    neighbours: &Neighbours<'a>,
) -> Vec<Shared<'a>> {
    if !vpa.mode.applies() {
        return Vec::new();
    }
    let workload = neighbours
        .workload
        .filter(|workload| workload.template.is_some());
    let shared = |metric: Metric<'a>| {
        let mut policies: Vec<Policy> = match (workload, metric.container) {
            (None, None) => vpa.possible_policies(),
            (None, Some(name)) => vec![vpa.policy_for(name)],
            (Some(_), None) => neighbours.governed(vpa).map(|(_, policy)| policy).collect(),
            (Some(workload), Some(name)) => {
                let is_init = workload
                    .init_containers()
                    .any(|it| it.name_node().text() == name.text());
                let is_absent = workload.names_all_containers()
                    && name.as_str().is_some_and(|name| {
                        !neighbours.is_injected(name)
                            && workload.containers().all(|it| it.name() != Some(name))
                    });
                if is_init || is_absent {
                    Vec::new()
                } else {
                    vec![vpa.policy_for(name)]
                }
            }
        };
        policies.retain(|policy| policy.controls(metric.resource) && !policy.pins(metric.resource));
        (!policies.is_empty()).then_some(Shared { metric, policies })
    };
    scaler
        .metrics(neighbours.subject.cluster.keda)
        .into_iter()
        .filter_map(shared)
        .collect()
}

pub fn resources(shared: &[Shared]) -> Vec<Resource> {
    Resource::ALL
        .into_iter()
        .filter(|it| shared.iter().any(|one| one.metric.resource == *it))
        .collect()
}

/// The resources on which the VPA fights any horizontal scaler of its target.
pub fn colliding_resources<'a>(vpa: &Vpa<'a>, neighbours: &Neighbours<'a>) -> Vec<Resource> {
    let shared =
        active_scalers(neighbours).flat_map(|scaler| shared_metrics(vpa, &scaler, neighbours));
    resources(
        &shared
            .filter(|it| it.metric.is_utilization)
            .collect::<Vec<_>>(),
    )
}

/// `cpu and memory`
pub fn names(resources: &[Resource]) -> String {
    resources
        .iter()
        .map(|it| it.name())
        .collect::<Vec<_>>()
        .join(" and ")
}

/// The finding for a pair that shares a utilization metric.
pub fn feedback<'a>(
    vpa: &Vpa<'a>,
    scaler: &Scaler<'a>,
    neighbours: &Neighbours<'a>,
) -> Option<Draft> {
    let mut shared = shared_metrics(vpa, scaler, neighbours);
    shared.retain(|it| it.metric.is_utilization);
    let resources = Some(resources(&shared)).filter(|it| !it.is_empty())?;
    let names = names(&resources);
    let message = format!(
        "this VPA and {} both react to {names} of {}",
        scaler.describe(),
        neighbours.target_title()
    );
    let label = match vpa.mode_node() {
        Some(_) => format!("the VPA rewrites {names} requests"),
        None => format!("with no `updateMode`, the VPA rewrites {names} requests"),
    };
    let draft = Draft::at(vpa.anchor(), message)
        .label(label)
        .paired_with(scaler.object);
    let draft = shared.iter().fold(draft, |draft, Shared { metric, .. }| {
        let label = match (metric.is_default, scaler.is_keda()) {
            (true, _) => "with no metric, the HPA divides cpu usage by those requests",
            (_, true) => "KEDA's HPA divides usage by those requests",
            _ => "the HPA divides usage by those requests",
        };
        draft.also(metric.node, label)
    });
    let [taken] = resources[..] else {
        return Some(draft.help(
            "scale horizontally on only one of them and give the VPA the other, or set `updateMode: \"Off\"`",
        ));
    };
    let mut policies: Vec<Policy> = shared
        .iter()
        .flat_map(|it| it.policies.iter().copied())
        .collect();
    policies.sort_by_key(|policy| policy.0.span.start);
    policies.dedup_by_key(|policy| policy.0.address());
    let setting = format!("`controlledResources: [{}]`", taken.other());
    let advice = match (
        vpa.policies().next(),
        policies.iter().any(Policy::is_default),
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

/// Narrows each policy to the other resource, unless that would leave it none.
fn leave_out(taken: Resource, policies: &[Policy], vpa: &Vpa, subject: &Subject) -> Option<Repair> {
    let store = subject.store;
    let setting = format!("controlledResources: [{}]", taken.other());
    let narrow = |policy: &Policy| match policy.0.get("controlledResources") {
        _ if policy.is_default() => {
            let next = vpa.update_policy.or(vpa.object.node.at("spec.targetRef"))?;
            let indented = format!("      {setting}");
            let lines = [
                "resourcePolicy:",
                "  containerPolicies:",
                "    - containerName: \"*\"",
                &indented,
            ];
            Repair::insert(store, next, &lines).filter(|_| {
                vpa.object
                    .node
                    .at("spec")
                    .is_some_and(|it| it.entry("resourcePolicy").is_none())
            })
        }
        None if policy.0.entry("controlledResources").is_some() => None,
        None => Repair::insert(
            store,
            policy.0.children().get(1).or(policy.name_node())?,
            &[&setting],
        ),
        Some(list) => {
            let [first, second] = list.items() else {
                return None;
            };
            let is_first = first.as_str() == Some(taken.name());
            let kept = if is_first { second } else { first };
            let span = crate::source::Span {
                end: second.span.end,
                ..first.span
            };
            let is_plain = first.span.file == second.span.file
                && list.span.start <= span.start
                && span.start < span.end
                && !store.text(list.span).contains(['#', '&', '*'])
                && Repair::respell(store, kept, "").is_some();
            (is_plain && policy.controls(taken.other()))
                .then(|| Repair::replace(span, store.text(kept.span).into()))
        }
    };
    let edits: Vec<Repair> = policies.iter().map(narrow).collect::<Option<_>>()?;
    let title = format!("Leave {taken} out of `controlledResources`");
    Some(Repair {
        title,
        is_safe: false,
        edits: edits.into_iter().flat_map(|it| it.edits).collect(),
    })
}
