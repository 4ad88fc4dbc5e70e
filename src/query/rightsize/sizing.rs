//! Decides what each request of a matched workload should become, or why it stays.

use std::collections::BTreeMap;

use super::change::Change;
use super::constraints::{Constraints, Surroundings};
use super::dump::LiveTarget;
use super::figures::{
    Margins, amount_of, barely_rounded_up, rounded_up, written, written_difference,
};
use super::project::Project;
use super::recommended::Recommendations;
use super::row::{RequestRow, RowStatus};
use crate::check::Secrets;
use crate::deploy::UnitObject;
use crate::model::{Container, Resource, Workload};
use crate::render::helm::without_marks;
use crate::yaml::{Node, Step};

pub struct Sizer<'a> {
    project: &'a Project,
    constraints: &'a Constraints<'a>,
    margins: Margins,
    secrets: Secrets<'a>,
    rows: Vec<RequestRow>,
    changes: Vec<Change<'a>>,
}

/// A matched workload, with all that bears on its requests.
struct Pod<'a> {
    /// The object that holds the pod template, which for a Rollout may be a Deployment.
    placed: UnitObject<'a>,
    recommendations: Recommendations<'a>,
    surroundings: Surroundings<'a>,
}

impl<'a> Sizer<'a> {
    pub fn new(project: &'a Project, constraints: &'a Constraints<'a>, margins: Margins) -> Self {
        Sizer {
            project,
            constraints,
            margins,
            secrets: Secrets::new(project.store()),
            rows: Vec::new(),
            changes: Vec::new(),
        }
    }

    pub fn finish(self) -> (Vec<RequestRow>, Vec<Change<'a>>) {
        (self.rows, self.changes)
    }

    pub fn skip_workload(&mut self, target: &LiveTarget, reason: String) {
        let mut row = row_of(target);
        row.skip(reason);
        self.rows.push(row);
    }

    pub fn add_workload(&mut self, target: &LiveTarget<'a>, matched: UnitObject<'a>) {
        let workload = Workload::new(matched.object);
        let placed = match workload.referenced_deployment().and_then(Node::as_str) {
            Some(name) => self.constraints.deployment_beside(matched, name),
            None => Some(matched),
        };
        let Some(placed) = placed.filter(|own| Workload::new(own.object).template.is_some()) else {
            return self.skip_workload(target, "its pod template is out of sight".into());
        };
        let pod = Pod {
            placed,
            recommendations: Recommendations::new(target, workload.is_job()),
            surroundings: self.constraints.around(target, matched),
        };
        let blank = RequestRow {
            unit: Some(self.project.place_of(placed)),
            replicas: pod.surroundings.replicas(&workload),
            ..row_of(target)
        };
        let shown = self.secrets.hidden(placed.unit, placed.object);
        let first_change = self.changes.len();
        let mut unlisted: BTreeMap<&str, &str> = pod
            .recommendations
            .container_names()
            .map(|name| {
                (
                    name,
                    "the manifest has no such container; a webhook may inject it",
                )
            })
            .collect();
        for (container, path) in containers_with_paths(placed) {
            let name = container.title();
            let is_sidecar = container.is_sidecar();
            if !is_sidecar && path.contains(&Step::Key("initContainers".into())) {
                if let Some(reason) = unlisted.get_mut(name) {
                    *reason = "it is an init container, which the VPA does not size";
                }
                continue;
            }
            unlisted.remove(name);
            let visible = Container(shown.node.descend(&path).unwrap_or(container.0));
            for resource in Resource::ALL {
                let change = Change {
                    row: self.rows.len(),
                    placed,
                    container,
                    container_path: path.clone(),
                    resource,
                    amount: 0,
                    sections: sections_of(container, resource),
                };
                self.add_request(&pod, change, visible, blank.clone());
            }
        }
        for (name, reason) in unlisted {
            let mut row = blank.clone();
            row.container = Some(name.into());
            row.skip(reason.into());
            self.rows.push(row);
        }
        self.drop_changes_past_pod_bounds(&pod, first_change);
    }

    /// Adds the row of one request, and its change if it gets one. `visible` is the container with
    /// the values of Secrets hidden.
    fn add_request(
        &mut self,
        pod: &Pod<'a>,
        change: Change<'a>,
        visible: Container,
        mut row: RequestRow,
    ) {
        let resource = change.resource;
        let request = visible.request(resource);
        let recommended = pod.recommendations.target(change.container, resource);
        row.container = Some(without_marks(visible.title()));
        row.resource = Some(resource.name());
        row.amount = request.map_or(Some(0), amount_of);
        row.request = request.map(|node| match node.scalar_text() {
            Some(text) if row.amount.is_some() => text.into(),
            _ => "?".into(),
        });
        if let Ok(recommended) = recommended {
            let recommended = barely_rounded_up(resource, recommended);
            row.recommendation = Some(written(resource, recommended));
            if let Some(amount) = row.amount {
                row.difference = Some(written_difference(resource, amount, recommended));
                row.difference_percent = ((recommended - amount) * 100)
                    .checked_div(amount)
                    .and_then(|percent| percent.try_into().ok());
            }
        }
        match recommended.and_then(|amount| self.new_amount(pod, &change, visible, amount)) {
            Ok(None) => {}
            Ok(Some(amount)) => {
                row.status = RowStatus::Changed;
                row.new_amount = Some(amount);
                row.new_request = Some(written(resource, amount));
                row.changes_limit = change.moves_limit();
                self.changes.push(Change { amount, ..change });
            }
            Err(reason) => row.skip(reason),
        }
        self.rows.push(row);
    }

    /// Gives the figure to write, or `None` if the request is near enough already.
    fn new_amount(
        &self,
        pod: &Pod,
        change: &Change,
        visible: Container,
        recommended: i128,
    ) -> Result<Option<i128>, String> {
        let resource = change.resource;
        let read = |noun, node: Option<&Node>| {
            node.map(|node| amount_of(node).ok_or_else(|| why_unreadable(noun, node)))
                .transpose()
        };
        let request = read("request", visible.request(resource))?;
        let wanted = self.margins.with_headroom(recommended);
        if request.is_some_and(|request| self.margins.leaves_alone(resource, request, wanted)) {
            return Ok(None);
        }
        let surroundings = &pod.surroundings;
        if let Some(reason) = surroundings.scaler_against(change.container.title(), resource) {
            return Err(reason);
        }
        let object = pod.placed.object;
        if object.uncertain && (!object.is_from_chart || request.is_none()) {
            return Err("a patch, a plugin or values that are out of sight may set it".into());
        }
        let limit = read("limit", visible.limit(resource))?;
        let obstacle = |amount: i128| {
            let limit = limit.map(|old| if change.moves_limit() { amount } else { old });
            match limit {
                Some(limit) if amount > limit => Some(format!(
                    "{} would pass its limit of {}",
                    written(resource, amount),
                    written(resource, limit)
                )),
                _ => surroundings.limit_range_against("Container", resource, amount, limit),
            }
        };
        // The rounding alone must not be what passes a bound.
        let rounded = rounded_up(resource, wanted);
        let Some(reason) = obstacle(rounded) else {
            return Ok(Some(rounded));
        };
        let tight = barely_rounded_up(resource, wanted);
        obstacle(tight).map_or(Ok(Some(tight)), |_| Err(reason))
    }

    /// Takes back the workload's changes to a resource if their sum would pass a bound on the pod.
    fn drop_changes_past_pod_bounds(&mut self, pod: &Pod, first_change: usize) {
        let mut changes = self.changes.split_off(first_change);
        for resource in Resource::ALL {
            if let Some(reason) = pod_bound_against(pod, &changes, resource) {
                for change in changes.extract_if(.., |change| change.resource == resource) {
                    self.rows[change.row].skip(reason.clone());
                }
            }
        }
        self.changes.append(&mut changes);
    }
}

fn row_of(target: &LiveTarget) -> RequestRow {
    RequestRow {
        namespace: target.namespace.into(),
        kind: target.kind.into(),
        name: target.name.into(),
        ..RequestRow::default()
    }
}

fn containers_with_paths<'a>(placed: UnitObject<'a>) -> Vec<(Container<'a>, Vec<Step>)> {
    let workload = Workload::new(placed.object);
    let to_pod = match workload.kind() {
        "CronJob" => "spec.jobTemplate.spec.template.spec",
        _ => "spec.template.spec",
    };
    let mut found = Vec::new();
    for list in ["containers", "initContainers"] {
        let keys = to_pod.split('.').chain([list]);
        let to_list: Vec<Step> = keys.map(|key| Step::Key(key.into())).collect();
        let items = workload.pod_field(list).map_or(&[][..], Node::children);
        for (index, item) in items.iter().enumerate() {
            let path = [&to_list[..], &[Step::Index(index)]].concat();
            found.push((Container(item), path));
        }
    }
    found
}

/// A request that equals its limit keeps that, since the pod's QoS class may rest on it. Kubernetes
/// copies a missing request from the limit, but such a limit is mostly meant as a ceiling. So it
/// moves only if the container would otherwise lose the class `Guaranteed`.
fn sections_of(container: Container, resource: Resource) -> &'static [&'static str] {
    let requests = container.0.at("resources.requests");
    let request = requests.and_then(|requests| requests.get(resource.name()));
    let is_guaranteed = Resource::ALL.into_iter().all(|each| {
        let amounts = container.request_and_limit(each);
        amounts.is_some_and(|(request, limit)| request == limit)
    });
    match (request, container.limit(resource)) {
        (None, Some(_)) if is_guaranteed => &["limits"],
        (Some(request), Some(limit)) if amount_of(request) == amount_of(limit) => {
            &["requests", "limits"]
        }
        _ => &["requests"],
    }
}

fn why_unreadable(noun: &str, node: &Node) -> String {
    if node.unknown {
        format!("its {noun} is a placeholder, or depends on values that are out of sight")
    } else {
        format!("its {noun} comes from a Secret, or is no quantity")
    }
}

/// Holds the sum of the pod's requests against its own `resources` and each LimitRange for pods.
fn pod_bound_against(pod: &Pod, changes: &[Change], resource: Resource) -> Option<String> {
    let workload = Workload::new(pod.placed.object);
    let mut requests = 0;
    let mut limits = 0;
    for container in workload.running_containers() {
        requests += container.request(resource).and_then(amount_of).unwrap_or(0);
        limits += container.limit(resource).and_then(amount_of).unwrap_or(0);
    }
    for change in changes.iter().filter(|change| change.resource == resource) {
        let old = change.container.request(resource).and_then(amount_of);
        let growth = change.amount - old.unwrap_or(0);
        requests += growth;
        if change.moves_limit() {
            limits += growth;
        }
    }
    let own = workload.pod_field("resources").and_then(|resources| {
        let stated = |section| resources.get(section)?.get(resource.name());
        stated("requests").or(stated("limits"))
    });
    if own.is_some_and(|bound| amount_of(bound).is_none_or(|bound| requests > bound)) {
        let sum = written(resource, requests);
        return Some(format!("{sum} in all would pass the pod's own `resources`"));
    }
    let limits = (limits > 0).then_some(limits);
    pod.surroundings
        .limit_range_against("Pod", resource, requests, limits)
}
