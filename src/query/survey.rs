//! Finds what scales each workload. The inventory, its changes and the generated VPAs all start
//! from this survey.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::scaling::Scaling;
use crate::check::{Checker, Pass, Secrets};
use crate::deploy::{ObjectId, Unit, UnitObject, Workspace};
use crate::load::Mentions;
use crate::model::{Kind, Object, Resource, Target, Vpa, Workload};
use crate::render::helm::without_marks;
use crate::rules::{Neighbours, colliding_resources};

/// Says which workloads a survey takes in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Autoscaled,
    All,
}

/// The workloads of one input.
pub struct Survey<'a> {
    pub pass: Pass<'a>,
    pub workspace: &'a Workspace,
    pub workloads: Vec<Scaling<'a>>,
}

/// What one autoscaler sees of its target. Neighbours live only while they are visited, so the
/// objects are named by their ids.
struct Sighting {
    /// The objects that the target names. The first is the one that is shown.
    targets: Vec<ObjectId>,
    /// Several units have the target, such as staging and prod, and this is one of them.
    is_variant: bool,
    autoscalers: Vec<ObjectId>,
    collides_on: Vec<Resource>,
}

/// Surveys each input.
pub fn survey(checker: &Checker, coverage: Coverage) -> Vec<Survey<'_>> {
    let context = &checker.context;
    let mut surveys = Vec::new();
    for input in &checker.inputs {
        let workspace = &input.workspace;
        let mut pass = Pass::new(context, input.view());
        if coverage == Coverage::All && input.named.is_none() {
            let with_workloads = Mentions::WORKLOAD | Mentions::CONSTRAINT;
            pass.selection.units = workspace.render_where(&context.store, |unit| {
                context.scope.may_report_on(unit.mentions)
                    || unit.mentions.intersects(with_workloads)
            });
        }
        let workloads = workloads_of(&pass, workspace, coverage);
        surveys.push(Survey {
            pass,
            workspace,
            workloads,
        });
    }
    surveys
}

fn workloads_of<'a>(
    pass: &Pass<'a>,
    workspace: &'a Workspace,
    coverage: Coverage,
) -> Vec<Scaling<'a>> {
    let mut members = pass.members();
    members.retain(|member| !member.placed.unit.is_explored());
    let (sightings, _) = pass.map_neighbours(&members, |_, neighbours| sightings_of(neighbours));
    let mut surveyor = Surveyor {
        pass,
        objects: FxHashMap::default(),
        deployments: FxHashMap::default(),
        secrets: Secrets::new(&pass.context.store),
        workloads: IndexMap::default(),
    };
    let in_other_units = workspace.units.iter().flat_map(UnitObject::all_in);
    for placed in in_other_units.chain(members.iter().map(|member| member.placed)) {
        surveyor.index(placed);
    }
    let mut scaled = FxHashSet::default();
    for sighting in sightings.into_iter().flatten().flatten() {
        scaled.extend(sighting.targets.iter().copied());
        surveyor.add_sighting(&sighting);
    }
    for placed in members.iter().map(|member| member.placed) {
        let is_wanted = match placed.object.kind {
            Kind::ScaledJob => true,
            Kind::Workload => {
                coverage == Coverage::All && !scaled.contains(&placed.id()) && runs_pods(placed)
            }
            _ => false,
        };
        if is_wanted {
            surveyor.add_alone(placed);
        }
    }
    let entries = surveyor.workloads.into_values();
    let mut workloads = entries.map(|(scaling, _)| scaling).collect();
    drop_dependents(&mut workloads);
    workloads
}

/// Tells whether a workload reaches a cluster. A patch that lies among loose files does not.
fn runs_pods(placed: UnitObject) -> bool {
    let workload = Workload::new(placed.object);
    let is_whole = (workload.template.is_some() || workload.referenced_deployment().is_some())
        && (workload.is_job() || workload.selector().is_some());
    placed.unit.is_stream() || (placed.unit.is_deployed() && (placed.unit.is_applied() || is_whole))
}

fn sightings_of(neighbours: &Neighbours) -> Vec<Sighting> {
    let variants: Vec<Neighbours> = neighbours.by_variant().collect();
    if variants.is_empty() {
        return Vec::from_iter(sighting_of(neighbours, false));
    }
    let sightings = variants.iter().map(|variant| sighting_of(variant, true));
    sightings.flatten().collect()
}

/// Every autoscaler of a workload sees the same, so all but the first give `None`.
fn sighting_of(neighbours: &Neighbours, is_variant: bool) -> Option<Sighting> {
    let placed = neighbours.placed;
    // The rules conclude nothing from an uncertain autoscaler, but it is still deployed.
    let target = Target::of(placed.object)
        .filter(|_| neighbours.target.is_some() || placed.unit.is_deployed())?;
    let mut autoscalers = neighbours.partners.clone();
    autoscalers.retain(|partner| !partner.object.uncertain);
    autoscalers.push(placed);
    autoscalers.sort_by_key(|other| {
        (
            other.object.kind != Kind::Vpa,
            other.unit.position,
            other.order,
        )
    });
    if !autoscalers[0].is(&placed) {
        return None;
    }
    let targets = match neighbours.found {
        Some(found) => vec![found.id()],
        None => neighbours
            .lookup
            .named(placed, target.name)
            .filter(|named| target.has_kind(named.object.kind_name()))
            .map(|named| named.id())
            .collect(),
    };
    let vpas = autoscalers.iter().filter_map(|other| Vpa::of(other.object));
    Some(Sighting {
        targets,
        is_variant,
        collides_on: vpas
            .flat_map(|vpa| colliding_resources(&vpa, neighbours))
            .collect(),
        autoscalers: autoscalers.iter().map(UnitObject::id).collect(),
    })
}

/// A unit's position with a workload's namespace, name and lower-case kind.
type WorkloadKey = (usize, String, String, String);

/// Gathers the sightings of one input into one entry for each workload.
struct Surveyor<'p, 'a> {
    pass: &'p Pass<'a>,
    objects: FxHashMap<ObjectId, UnitObject<'a>>,
    /// The Deployments by their unit's position and their name, for the Rollouts that use them.
    deployments: FxHashMap<(usize, &'a str), UnitObject<'a>>,
    secrets: Secrets<'a>,
    /// Each workload, with the ids of the autoscalers that it has so far.
    workloads: IndexMap<WorkloadKey, (Scaling<'a>, FxHashSet<ObjectId>), FxBuildHasher>,
}

impl<'a> Surveyor<'_, 'a> {
    fn index(&mut self, placed: UnitObject<'a>) {
        self.objects.insert(placed.id(), placed);
        if placed.object.kind_name() == "Deployment" {
            let key = (placed.unit.position, placed.object.name());
            self.deployments.insert(key, placed);
        }
    }

    fn shown(&mut self, placed: UnitObject) -> Object {
        self.secrets.hidden(placed.unit, placed.object).into_owned()
    }

    fn is_reported(&self, objects: &[UnitObject]) -> bool {
        objects.iter().any(|placed| {
            let file = std::iter::once(placed.object.origin().file);
            self.pass.selection.reports(Some(placed.unit), file)
        })
    }

    fn add_sighting(&mut self, sighting: &Sighting) -> Option<()> {
        let resolve = |id: &ObjectId| self.objects.get(id).copied();
        let autoscalers: Vec<UnitObject> =
            sighting.autoscalers.iter().filter_map(resolve).collect();
        let placed = sighting.targets.first().and_then(resolve);
        if !self.is_reported(&autoscalers) && !self.is_reported(placed.as_slice()) {
            return None;
        }
        let shown: Vec<Object> = autoscalers.iter().map(|&each| self.shown(each)).collect();
        let target = Target::of(shown.first()?)?;
        let unit = placed
            .filter(|_| sighting.is_variant)
            .unwrap_or(autoscalers[0])
            .unit;
        let namespace = shown.iter().find_map(Object::namespace);
        let scaling = self.unscaled(
            unit,
            placed,
            [namespace.unwrap_or_default(), target.kind, target.name],
        );
        let (scaling, known) = self.entry(scaling);
        for (autoscaler, object) in autoscalers.iter().zip(shown) {
            if known.insert(autoscaler.id()) {
                scaling.autoscalers.push(object);
            }
        }
        scaling
            .autoscalers
            .sort_by_key(|object| object.kind != Kind::Vpa);
        scaling.collides_on.extend(&sighting.collides_on);
        scaling.collides_on.sort();
        scaling.collides_on.dedup();
        Some(())
    }

    /// Adds a ScaledJob, or a workload that no autoscaler targets.
    fn add_alone(&mut self, placed: UnitObject<'a>) {
        if !self.is_reported(&[placed]) {
            return;
        }
        let object = self.shown(placed);
        let namespace = object.namespace().unwrap_or_default();
        let mut scaling = self.unscaled(
            placed.unit,
            Some(placed),
            [namespace, object.kind_name(), object.name()],
        );
        if object.kind == Kind::ScaledJob {
            scaling.template = object.node.at("spec.jobTargetRef.template").cloned();
            scaling.autoscalers.push(object);
        }
        self.entry(scaling);
    }

    fn unscaled(
        &mut self,
        unit: &'a Unit,
        placed: Option<UnitObject<'a>>,
        [namespace, kind, name]: [&str; 3],
    ) -> Scaling<'a> {
        let lender = placed.and_then(|rollout| {
            let name = Workload::new(rollout.object)
                .referenced_deployment()?
                .text()?;
            self.deployments
                .get(&(rollout.unit.position, name))
                .copied()
        });
        let shown = placed.map(|placed| self.shown(placed));
        let lent = lender.map(|deployment| self.shown(deployment));
        let with_template = lent.as_ref().or(shown.as_ref());
        Scaling {
            unit,
            namespace: without_marks(namespace),
            kind: without_marks(kind),
            name: without_marks(name),
            placed,
            autoscalers: Vec::new(),
            collides_on: Vec::new(),
            template: with_template.and_then(|object| Workload::new(object).template.cloned()),
            shown,
            lender,
        }
    }

    fn entry(&mut self, scaling: Scaling<'a>) -> &mut (Scaling<'a>, FxHashSet<ObjectId>) {
        let key = (
            scaling.unit.position,
            scaling.namespace.clone(),
            scaling.name.clone(),
            scaling.kind.to_lowercase(),
        );
        self.workloads
            .entry(key)
            .or_insert((scaling, FxHashSet::default()))
    }
}

/// Removes each workload without an autoscaler whose pods another workload in the list stands for,
/// such as a Deployment's ReplicaSet, or the Deployment behind a Rollout.
fn drop_dependents(workloads: &mut Vec<Scaling>) {
    let lenders: FxHashSet<ObjectId> = workloads
        .iter()
        .filter_map(|scaling| Some(scaling.lender?.id()))
        .collect();
    let listed: FxHashSet<_> = workloads
        .iter()
        .map(|scaling| (scaling.workload_unit().position, scaling.title()))
        .collect();
    workloads.retain(|scaling| {
        let Some(placed) = scaling.placed.filter(|_| scaling.autoscalers.is_empty()) else {
            return true;
        };
        let has_listed_owner = placed.object.controller().is_some_and(|owner| {
            let kind = owner.str_at("kind").unwrap_or_default();
            let name = placed
                .object
                .qualify(owner.str_at("name").unwrap_or_default());
            listed.contains(&(placed.unit.position, format!("{kind} {name}")))
        });
        !has_listed_owner && !lenders.contains(&placed.id())
    });
}
