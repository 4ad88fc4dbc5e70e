//! Lists what scales what: each autoscaled workload with its vertical and horizontal autoscalers.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use crate::check::{Checker, Context, Pass, Secrets};
use crate::deploy::UnitObject;
use crate::model::{Bound, ContainerPolicy, Kind, Resource, Scaler, Target, Trigger, Vpa};
use crate::render::helm::without_marks;
use crate::rules::{Neighbours, colliding_resources};
use crate::yaml::Node;

/// One autoscaled workload of one unit.
#[derive(Debug, Default, Serialize)]
pub struct InventoryRow {
    pub unit: String,
    /// The unit's position, which tells apart the units that have one title.
    #[serde(skip)]
    pub position: usize,
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub vertical: Vec<Vertical>,
    pub horizontal: Vec<Horizontal>,
    pub collides: bool,
    /// The resources that a VPA sets and a horizontal scaler measures against.
    pub collides_on: Vec<&'static str>,
}

/// A VerticalPodAutoscaler of a workload.
#[derive(Debug, PartialEq, Serialize)]
pub struct Vertical {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub mode: String,
    pub controlled_resources: Vec<&'static str>,
    pub bounds: Vec<Bounds>,
}

/// The least and the most of one resource that a VPA allows a container.
#[derive(Debug, PartialEq, Serialize)]
pub struct Bounds {
    pub container: String,
    pub resource: &'static str,
    pub min: Option<String>,
    pub max: Option<String>,
}

/// A HorizontalPodAutoscaler or a KEDA scaler of a workload.
#[derive(Debug, PartialEq, Serialize)]
pub struct Horizontal {
    pub kind: String,
    pub name: String,
    pub file: String,
    pub line: usize,
    pub min_replicas: Option<i64>,
    pub max_replicas: Option<i64>,
    pub metrics: Vec<String>,
}

/// Lists each autoscaled workload of every input, by unit.
pub fn inventory(checker: &Checker) -> Vec<InventoryRow> {
    checker
        .inputs
        .iter()
        .flat_map(|input| rows(&Pass::new(&checker.context, input.view())))
        .collect()
}

fn rows(pass: &Pass) -> Vec<InventoryRow> {
    let mut members = pass.members();
    members.retain(|member| !member.placed.unit.is_explored());
    let secrets = Mutex::new(Secrets::new(&pass.context.store));
    let (seen, _) = pass.map_neighbours(&members, |_, neighbours| {
        row_seen_from(pass, &secrets, neighbours)
    });
    let mut rows: BTreeMap<_, InventoryRow> = BTreeMap::new();
    for row in seen.into_iter().flatten().flatten() {
        let key = (
            row.unit.clone(),
            row.position,
            row.namespace.clone(),
            row.name.clone(),
            row.kind.to_lowercase(),
        );
        rows.entry(key).or_insert(row);
    }
    let mut rows: Vec<_> = rows.into_values().collect();
    number_repeated_titles(&mut rows);
    rows
}

/// One release can be declared for several clusters, so a title that another unit has gets a number.
/// The rows must be sorted by title and position.
fn number_repeated_titles(rows: &mut [InventoryRow]) {
    for same_title in rows.chunk_by_mut(|one, other| one.unit == other.unit) {
        let units = same_title.chunk_by_mut(|one, other| one.position == other.position);
        for (index, unit) in units.enumerate().skip(1) {
            for row in unit {
                row.unit += &format!(" #{}", index + 1);
            }
        }
    }
}

/// Builds the row of the workload that an autoscaler scales. Every autoscaler of a workload would
/// build the same row, so all but the first give `None`.
fn row_seen_from(
    pass: &Pass,
    secrets: &Mutex<Secrets>,
    neighbours: &Neighbours,
) -> Option<InventoryRow> {
    if neighbours.placed.object.kind == Kind::ScaledJob {
        let placed = neighbours.placed;
        let shown = lock(secrets).hidden(placed.unit, placed.object);
        return row_of_scaled_job(
            pass,
            UnitObject {
                object: &shown,
                ..placed
            },
        );
    }
    let context = pass.context;
    let target = neighbours.target?;
    let mut autoscalers: Vec<_> = neighbours
        .partners
        .iter()
        .copied()
        .chain([neighbours.placed])
        .collect();
    autoscalers.sort_by_key(|placed| {
        (
            placed.object.kind != Kind::Vpa,
            placed.unit.position,
            placed.order,
        )
    });
    let is_reported = pass.selection.reports(
        Some(neighbours.placed.unit),
        autoscalers.iter().map(|placed| placed.object.origin().file),
    );
    if !is_reported || !autoscalers[0].is(&neighbours.placed) {
        return None;
    }
    let vpas = autoscalers
        .iter()
        .filter_map(|placed| Vpa::of(placed.object));
    let collisions: Vec<Resource> = vpas
        .flat_map(|vpa| colliding_resources(&vpa, neighbours))
        .collect();
    let shown: Vec<_> = autoscalers
        .iter()
        .map(|placed| lock(secrets).hidden(placed.unit, placed.object))
        .collect();
    let vpas = || shown.iter().filter_map(|object| Vpa::of(object));
    let scalers = || shown.iter().filter_map(|object| Scaler::of(object));
    Some(InventoryRow {
        unit: neighbours.placed.unit.title(&context.base),
        position: neighbours.placed.unit.position,
        namespace: without_marks(
            shown
                .iter()
                .find_map(|object| object.namespace())
                .unwrap_or_default(),
        ),
        kind: target.kind.into(),
        name: without_marks(Target::of(&shown[0]).unwrap_or(target).name),
        vertical: vpas()
            .map(|vpa| vertical(context, &vpa, neighbours))
            .collect(),
        horizontal: scalers()
            .map(|scaler| horizontal(context, &scaler))
            .collect(),
        collides: !collisions.is_empty(),
        collides_on: Resource::ALL
            .into_iter()
            .filter(|resource| collisions.contains(resource))
            .map(Resource::name)
            .collect(),
    })
}

fn lock<'m, 's>(secrets: &'m Mutex<Secrets<'s>>) -> MutexGuard<'m, Secrets<'s>> {
    secrets.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Builds the row of a ScaledJob. It makes its own Jobs, and so is the only autoscaler of its row.
fn row_of_scaled_job(pass: &Pass, placed: UnitObject) -> Option<InventoryRow> {
    let object = placed.object;
    let location = pass.context.locate(object.origin());
    let count = |path, default| object.node.at(path).map_or(Some(default), Node::as_int);
    let scaler = Horizontal {
        kind: object.kind_name().into(),
        name: without_marks(object.name()),
        file: location.file,
        line: location.line,
        min_replicas: count("spec.minReplicaCount", 0),
        max_replicas: count("spec.maxReplicaCount", 100),
        metrics: Trigger::all_in(object)
            .map(|trigger| trigger.type_name().unwrap_or("?").into())
            .collect(),
    };
    if !pass
        .selection
        .reports(Some(placed.unit), [object.origin().file].into_iter())
    {
        return None;
    }
    Some(InventoryRow {
        unit: placed.unit.title(&pass.context.base),
        position: placed.unit.position,
        namespace: without_marks(object.namespace().unwrap_or_default()),
        kind: object.kind_name().into(),
        name: without_marks(object.name()),
        horizontal: vec![scaler],
        ..InventoryRow::default()
    })
}

fn vertical<'a>(context: &Context, vpa: &Vpa<'a>, neighbours: &Neighbours) -> Vertical {
    // A value with an error is unknown to the rules, but its text can still be shown.
    let shown = move |node: &Node| {
        node.scalar_text()
            .map_or_else(|| context.store.text(node.span).into(), String::from)
    };
    let mut policies: Vec<ContainerPolicy> = neighbours
        .containers_with_policies(vpa)
        .map(|(_, policy)| policy)
        .collect();
    if policies.is_empty() {
        policies = vpa.possible_policies();
    }
    let is_controlled =
        |resource: &Resource| policies.iter().any(|policy| policy.controls(*resource));
    let bounds_of = |policy: ContainerPolicy<'a>| {
        Resource::ALL.into_iter().filter_map(move |resource| {
            let [min, max] = [Bound::Min, Bound::Max]
                .map(|bound| policy.0.get(bound.field())?.get(resource.name()).map(shown));
            let container = shown(policy.name_node()?);
            (min.is_some() || max.is_some()).then(|| Bounds {
                container,
                resource: resource.name(),
                min,
                max,
            })
        })
    };
    let location = context.locate(vpa.object.origin());
    Vertical {
        name: without_marks(vpa.object.name()),
        file: location.file,
        line: location.line,
        mode: vpa.mode_node().map_or("Recreate".into(), shown),
        controlled_resources: Resource::ALL
            .into_iter()
            .filter(is_controlled)
            .map(Resource::name)
            .collect(),
        bounds: vpa.policies().flat_map(bounds_of).collect(),
    }
}

fn horizontal(context: &Context, scaler: &Scaler) -> Horizontal {
    let location = context.locate(scaler.object.origin());
    Horizontal {
        kind: scaler.object.kind_name().into(),
        name: without_marks(scaler.object.name()),
        file: location.file,
        line: location.line,
        min_replicas: scaler.idle_replicas(),
        max_replicas: scaler.max_replicas(),
        metrics: scaler
            .metric_names()
            .map(|name| name.unwrap_or("?").into())
            .collect(),
    }
}
