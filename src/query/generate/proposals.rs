//! Decides which workloads get a VPA, and why the others get none.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chart_switches::ChartSwitches;
use super::manifest::{Mode, NewVpa};
use crate::check::{Checker, Context};
use crate::deploy::{ObjectId, UnitObject};
use crate::model::{Crd, Kind, Object, Resource, group_of, is_dns_label, is_dns_subdomain};
use crate::query::scaling::{Scaling, workload_title};
use crate::query::survey::{Coverage, Survey, survey};

/// A VPA for one workload of one unit, with the names that the cluster sees.
pub struct Proposal<'a> {
    pub workload: UnitObject<'a>,
    pub vpa: NewVpa,
}

/// A workload that gets no VPA.
pub struct Skipped {
    pub workload: String,
    pub unit: String,
    pub reason: String,
}

impl Proposal<'_> {
    /// Names the VPA's target, such as `Deployment shop/web`.
    pub fn title(&self) -> String {
        let namespace = self.workload.object.namespace().unwrap_or_default();
        workload_title(&self.vpa.target_kind, namespace, &self.vpa.target_name)
    }

    pub fn skipped(&self, context: &Context, reason: String) -> Skipped {
        Skipped {
            workload: self.title(),
            unit: self.workload.unit.title(&context.base),
            reason,
        }
    }
}

/// Gives the manifests as a cluster takes them, and the workloads that get none. A workload that
/// several units render gets one manifest, which suits them all.
pub fn generate_manifests(checkers: &[Checker], mode: Mode) -> (Vec<String>, Vec<Skipped>) {
    let mut skipped = Vec::new();
    let mut by_target: IndexMap<_, (NewVpa, Skipped)> = IndexMap::new();
    for checker in checkers {
        for survey in survey(checker, Coverage::All) {
            for proposal in propose(&survey, mode, &|_| true, &mut skipped) {
                let vpa = &proposal.vpa;
                let key = (
                    vpa.namespace.clone(),
                    vpa.target_name.clone(),
                    vpa.target_kind.clone(),
                );
                let reason = "one unit scales it on cpu and another on memory; name one of them";
                let if_empty = proposal.skipped(&checker.context, reason.into());
                let (shared, _) = by_target.entry(key).or_insert((vpa.clone(), if_empty));
                shared.narrow_to(vpa);
            }
        }
    }
    by_target.sort_keys();
    let mut manifests = Vec::new();
    for (vpa, if_empty) in by_target.into_values() {
        if vpa.resources.is_empty() {
            skipped.push(if_empty);
        } else {
            manifests.push(vpa.to_yaml());
        }
    }
    (manifests, skipped)
}

/// Proposes a VPA for each wanted workload that has none, if the rules find no fault with it.
pub fn propose<'a>(
    survey: &Survey<'a>,
    mode: Mode,
    is_wanted: &dyn Fn(UnitObject) -> bool,
    skipped: &mut Vec<Skipped>,
) -> Vec<Proposal<'a>> {
    let context = survey.pass.context;
    let mut proposer = Proposer::new(survey, mode);
    let mut proposals = Vec::new();
    for (workload, scalings) in workloads_without_vpa(survey) {
        if !is_wanted(workload) {
            continue;
        }
        match proposer.vpa_for(workload, &scalings) {
            Ok(vpa) => proposals.push(Proposal { workload, vpa }),
            Err(reason) => skipped.push(Skipped {
                workload: scalings[0].title(),
                unit: workload.unit.title(&context.base),
                reason,
            }),
        }
    }
    // The ReplicaSets of one Deployment all lead to the same VPA.
    let mut seen = FxHashSet::default();
    proposals.retain(|proposal| seen.insert((proposal.workload.unit.position, proposal.title())));

    let as_object = |proposal: &Proposal<'a>| {
        let object = proposal.vpa.to_object(proposal.workload.object.origin());
        (proposal.workload.unit, object)
    };
    let objects: Vec<_> = proposals.iter().map(as_object).collect();
    let mut sound = Vec::new();
    for (proposal, objection) in proposals
        .into_iter()
        .zip(survey.pass.objections_to(&objects))
    {
        match objection {
            Some(reason) => skipped.push(proposal.skipped(context, reason)),
            None => sound.push(proposal),
        }
    }
    sound
}

/// Gives each workload with its entries in the survey. One that several clusters share may have a
/// horizontal scaler in each.
fn workloads_without_vpa<'s, 'a>(
    survey: &'s Survey<'a>,
) -> Vec<(UnitObject<'a>, Vec<&'s Scaling<'a>>)> {
    let mut by_workload: IndexMap<ObjectId, (UnitObject, Vec<&Scaling>)> = IndexMap::new();
    for scaling in &survey.workloads {
        if let Some(placed) = scaling
            .placed
            .filter(|placed| placed.object.kind == Kind::Workload)
        {
            let (_, scalings) = by_workload
                .entry(placed.id())
                .or_insert((placed, Vec::new()));
            scalings.push(scaling);
        }
    }
    let mut workloads: Vec<_> = by_workload.into_values().collect();
    workloads.retain(|(_, scalings)| {
        scalings
            .iter()
            .all(|scaling| scaling.vpas().next().is_none())
    });
    workloads.sort_by_key(|(placed, _)| (placed.unit.position, placed.order));
    workloads
}

struct Proposer<'s> {
    context: &'s Context,
    mode: Mode,
    switches: ChartSwitches,
    /// For each name that a VPA has or may get, the kinds and names of its targets.
    name_uses: FxHashMap<&'s str, FxHashSet<(&'s str, &'s str)>>,
    /// The VPAs whose target is missing, by their unit's position and that target's kind and name.
    stray_vpas: FxHashMap<(usize, &'s str, &'s str), &'s str>,
    /// Tells for the group and the kind of each CRD whether it has a scale subresource.
    custom_kinds: FxHashMap<(&'s str, &'s str), bool>,
}

impl<'s> Proposer<'s> {
    fn new(survey: &'s Survey, mode: Mode) -> Self {
        let mut proposer = Proposer {
            context: survey.pass.context,
            mode,
            switches: ChartSwitches::default(),
            name_uses: FxHashMap::default(),
            stray_vpas: FxHashMap::default(),
            custom_kinds: FxHashMap::default(),
        };
        for scaling in &survey.workloads {
            let target = (scaling.kind.as_str(), scaling.name.as_str());
            proposer
                .name_uses
                .entry(&scaling.name)
                .or_default()
                .insert(target);
            for vpa in scaling.vpas() {
                let name = vpa.object.name();
                proposer.name_uses.entry(name).or_default().insert(target);
                if scaling.placed.is_none() {
                    proposer
                        .stray_vpas
                        .insert((scaling.unit.position, target.0, target.1), name);
                }
            }
        }
        let objects = survey
            .pass
            .selection
            .units
            .iter()
            .flat_map(|unit| unit.objects());
        for crd in objects.filter_map(Crd::of) {
            let scales = crd.scales().next().is_some();
            *proposer
                .custom_kinds
                .entry((crd.group(), crd.kind()))
                .or_default() |= scales;
        }
        proposer
    }

    /// Gives the workload's VPA, or the reason that it gets none.
    fn vpa_for(&mut self, workload: UnitObject, scalings: &[&Scaling]) -> Result<NewVpa, String> {
        let object = workload.object;
        if let Some(switches) = self.switches.of(&self.context.store, workload) {
            return Err(format!(
                "its chart has a VPA for it; set `{switches}` in the values"
            ));
        }
        let [api_version, kind, name] = self.topmost_owner(object)?;
        if kind == "Job" {
            return Err("a Job starts its pods before a VPA can have measured one".into());
        }
        let namespace = known_namespace(workload, scalings[0])?;
        for (former, _) in object.ids() {
            if let Some(vpa) = self.stray_vpas.get(&(workload.unit.position, kind, former)) {
                return Err(format!(
                    "VPA `{vpa}` seems meant for it, and misses it; `vpalint` says why"
                ));
            }
        }
        let mut resources = Resource::ALL.to_vec();
        for scaler in scalings.iter().flat_map(|scaling| scaling.scalers()) {
            for metric in scaler.metrics(None) {
                resources.retain(|resource| *resource != metric.resource);
            }
            if resources.is_empty() {
                return Err(format!(
                    "{} measures both cpu and memory",
                    scaler.describe()
                ));
            }
        }
        let is_taken = self
            .name_uses
            .get(name)
            .is_some_and(|targets| targets.iter().any(|target| *target != (kind, name)));
        Ok(NewVpa {
            name: if is_taken {
                format!("{name}-{}", kind.to_lowercase())
            } else {
                name.into()
            },
            namespace,
            target_api_version: api_version.into(),
            target_kind: kind.into(),
            target_name: name.into(),
            mode: self.mode,
            resources,
        })
    }

    /// Gives the `apiVersion`, the kind and the name of the controller that a VPA must target.
    fn topmost_owner<'o>(&self, object: &'o Object) -> Result<[&'o str; 3], String> {
        let own = [object.api_version(), object.kind_name(), object.name()];
        let Some(owner) = object.controller() else {
            return Ok(own);
        };
        let [api_version, kind, name] =
            ["apiVersion", "kind", "name"].map(|key| owner.str_at(key).unwrap_or_default());
        let is_scalable = match Kind::of(api_version, kind) {
            Kind::Workload => Some(&true),
            _ => self.custom_kinds.get(&(group_of(api_version), kind)),
        };
        match is_scalable {
            Some(true) => Ok([api_version, kind, name]),
            Some(false) => Ok(own),
            None => Err(format!(
                "it belongs to {kind} `{name}`, and only that kind's CRD tells which of \
                 them a VPA must target"
            )),
        }
    }
}

/// Gives the namespace for the workload's VPA. Fails if the namespace or the name is not known.
fn known_namespace(workload: UnitObject, scaling: &Scaling) -> Result<Option<String>, String> {
    let namespace = workload.object.namespace();
    if scaling.name.is_empty() {
        return Err("it has no `metadata.name` that a VPA could target".into());
    }
    let is_known = is_dns_subdomain(&scaling.name)
        && namespace.is_none_or(|name| is_dns_label(name) && is_dns_label(&scaling.namespace));
    if !is_known {
        return Err("its name or its namespace is a placeholder, or comes from a Secret".into());
    }
    let Some(deployed) = workload
        .unit
        .release()
        .filter(|release| release.is_unplaced())
    else {
        return Ok(namespace.map(Into::into));
    };
    if deployed.declared_at.is_none() && scaling.name.contains(&deployed.release.name) {
        return Err("its name depends on the release's, and nothing declares a release".into());
    }
    // Templates see the namespace `default` where nothing states one.
    Ok(namespace.filter(|name| *name != "default").map(Into::into))
}
