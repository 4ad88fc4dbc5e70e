//! Lists what scales what: each workload with its vertical and horizontal autoscalers.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::scaling::{Scaling, cluster_names, exact_quantity, replica_range, workload_title};
use super::survey::{Coverage, survey};
use crate::check::{Checker, Context};
use crate::deploy::{ClusterPaths, Unit, UnitInput};
use crate::model::{Bound, ContainerPolicy, Object, Resource, Scaler, Trigger, Vpa};
use crate::render::helm::{Layer, without_marks};
use crate::source::paths;
use crate::yaml::{Node, Value};

/// One workload of one unit.
#[derive(Debug, Default, Serialize)]
pub struct InventoryRow {
    pub unit: String,
    /// The unit's position, which tells apart the units that have one title.
    #[serde(skip)]
    pub position: usize,
    /// The name of a file that may tell the unit from the others with its title.
    #[serde(skip)]
    pub own_file: Option<String>,
    pub clusters: Vec<String>,
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub vertical: Vec<Vertical>,
    pub horizontal: Vec<Horizontal>,
    pub collides: bool,
    /// The resources that a VPA sets and a horizontal scaler measures against.
    pub collides_on: Vec<&'static str>,
    /// The count in the workload's own manifest.
    pub replicas: Option<i64>,
    pub requests: Requests,
}

/// What one pod requests. An amount that is not known is `None`.
#[derive(Debug, Default, Serialize)]
pub struct Requests {
    pub cpu: Option<String>,
    pub memory: Option<String>,
}

/// How many of the listed workloads have an autoscaler.
#[derive(Serialize)]
pub struct CoverageCounts {
    pub workloads: usize,
    pub autoscaled: usize,
    pub vertical: usize,
    pub horizontal: usize,
}

impl CoverageCounts {
    pub fn of(rows: &[InventoryRow]) -> CoverageCounts {
        let count = |holds: fn(&&InventoryRow) -> bool| rows.iter().filter(holds).count();
        CoverageCounts {
            workloads: rows.len(),
            autoscaled: count(|row| !row.vertical.is_empty() || !row.horizontal.is_empty()),
            vertical: count(|row| !row.vertical.is_empty()),
            horizontal: count(|row| !row.horizontal.is_empty()),
        }
    }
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

/// Lists the workloads of every input, by unit.
pub fn inventory(checker: &Checker, coverage: Coverage) -> Vec<InventoryRow> {
    let context = &checker.context;
    let clusters = ClusterPaths::new(&context.store, &context.config);
    let mut all = Vec::new();
    for survey in survey(checker, coverage) {
        let row = |scaling| row_of(context, &clusters, scaling);
        let mut rows: Vec<InventoryRow> = survey.workloads.iter().map(row).collect();
        rows.sort_by(|one, other| one.order().cmp(&other.order()));
        tell_titles_apart(&mut rows);
        all.append(&mut rows);
    }
    all
}

impl InventoryRow {
    pub fn title(&self) -> String {
        workload_title(&self.kind, &self.namespace, &self.name)
    }

    fn order(&self) -> impl Ord {
        (
            &self.unit,
            self.position,
            &self.namespace,
            &self.name,
            &self.kind,
        )
    }
}

/// One release can be declared for several clusters. Units that share a title get the names of
/// their own files if those all differ, and else numbers. The rows must be sorted by title and
/// position.
fn tell_titles_apart(rows: &mut [InventoryRow]) {
    for same_title in rows.chunk_by_mut(|one, other| one.unit == other.unit) {
        let units: Vec<_> = same_title
            .chunk_by_mut(|one, other| one.position == other.position)
            .collect();
        let files: FxHashSet<_> = units.iter().flat_map(|unit| &unit[0].own_file).collect();
        let uses_files = units.len() > 1 && files.len() == units.len();
        for (index, unit) in units.into_iter().enumerate() {
            for row in unit {
                match &row.own_file {
                    Some(file) if uses_files => row.unit += &format!(" with {file}"),
                    _ if index > 0 => row.unit += &format!(" #{}", index + 1),
                    _ => {}
                }
            }
        }
    }
}

/// Gives the name of a release's last values file, or of the only file of a unit.
fn own_file(context: &Context, unit: &Unit) -> Option<String> {
    let file = match &unit.input {
        UnitInput::Release(deployed) => {
            let mut layers = deployed.release.layers.iter();
            layers
                .rfind(|layer| matches!(layer, Layer::File(_)))?
                .file()
        }
        UnitInput::Files(plain) if plain.files.len() == 1 => plain.files[0],
        _ => return None,
    };
    let name = paths::name_of(context.store.path(file));
    Some(String::from_utf8_lossy(name).into_owned())
}

fn row_of(context: &Context, clusters: &ClusterPaths, scaling: &Scaling) -> InventoryRow {
    let [cpu, memory] = Resource::ALL
        .map(|resource| Some(exact_quantity(resource, scaling.pod_request(resource)?)));
    let vpas = scaling.vpas().map(|vpa| vertical(context, &vpa, scaling));
    let scalers = scaling
        .horizontal()
        .map(|scaler| horizontal(context, scaler));
    InventoryRow {
        unit: scaling.unit.title(&context.base),
        position: scaling.unit.position,
        own_file: own_file(context, scaling.unit),
        clusters: cluster_names(clusters, scaling.unit),
        namespace: scaling.namespace.clone(),
        kind: scaling.kind.clone(),
        name: scaling.name.clone(),
        vertical: vpas.collect(),
        horizontal: scalers.collect(),
        collides: !scaling.collides_on.is_empty(),
        collides_on: scaling
            .collides_on
            .iter()
            .map(|resource| resource.name())
            .collect(),
        replicas: scaling.stated_replicas(),
        requests: Requests { cpu, memory },
    }
}

/// Gives a value as the user wrote it. YAML reads a bare `Off` as a boolean, which keeps its
/// spelling here.
pub(super) fn written(node: &Node) -> String {
    match &node.value {
        Value::Bool(_, spelling) => spelling.to_string(),
        _ => node
            .scalar_text()
            .map_or("?".into(), |text| without_marks(&text)),
    }
}

pub(super) fn vertical<'a>(context: &Context, vpa: &Vpa<'a>, scaling: &Scaling) -> Vertical {
    let table = vpa.policy_table();
    let containers = scaling
        .workload()
        .into_iter()
        .flat_map(|workload| workload.containers());
    let mut policies: Vec<ContainerPolicy> = containers
        .map(|container| table.policy_for(container.name_node()))
        .collect();
    if policies.is_empty() {
        policies = vpa.possible_policies();
    }
    let is_controlled =
        |resource: &Resource| policies.iter().any(|policy| policy.controls(*resource));
    let bounds_of = |policy: ContainerPolicy<'a>| {
        Resource::ALL.into_iter().filter_map(move |resource| {
            let [min, max] = [Bound::Min, Bound::Max].map(|bound| {
                policy
                    .0
                    .get(bound.field())?
                    .get(resource.name())
                    .map(written)
            });
            let container = written(policy.name_node()?);
            (min.is_some() || max.is_some()).then(|| Bounds {
                container,
                resource: resource.name(),
                min,
                max,
            })
        })
    };
    // Of several policies for one container, the VPA ignores all but one.
    let wildcard = vpa.wildcard();
    let is_in_effect = |policy: &ContainerPolicy| {
        let used = match policy.name() {
            Some("*") => wildcard,
            Some(name) => table.named(name),
            None => None,
        };
        used.is_none_or(|used| used.0.address() == policy.0.address())
    };
    let location = context.locate(vpa.object.origin());
    Vertical {
        name: without_marks(vpa.object.name()),
        file: location.file,
        line: location.line,
        mode: vpa.mode_node().map_or("Recreate".into(), written),
        controlled_resources: Resource::ALL
            .into_iter()
            .filter(is_controlled)
            .map(Resource::name)
            .collect(),
        bounds: vpa
            .policies()
            .filter(is_in_effect)
            .flat_map(bounds_of)
            .collect(),
    }
}

fn horizontal(context: &Context, object: &Object) -> Horizontal {
    let location = context.locate(object.origin());
    let [min_replicas, max_replicas] = replica_range(object);
    let metrics: Vec<Option<&str>> = match Scaler::of(object) {
        Some(scaler) => scaler.metric_names().collect(),
        None => Trigger::all_in(object)
            .map(|trigger| trigger.type_name())
            .collect(),
    };
    Horizontal {
        kind: object.kind_name().into(),
        name: without_marks(object.name()),
        file: location.file,
        line: location.line,
        min_replicas,
        max_replicas,
        metrics: metrics
            .iter()
            .map(|name| without_marks(name.unwrap_or("?")))
            .collect(),
    }
}
