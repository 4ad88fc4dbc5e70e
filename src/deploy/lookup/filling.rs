//! Fills an [`ObjectLookup`] with the objects that the checked ones may depend on.
//!
//! Rendering every unit would be simple, and slow for a repository with few autoscalers. So further
//! units are rendered only for the kinds that a checked object needs and does not find in its own
//! unit.

use std::borrow::Cow;

use rayon::prelude::*;

use super::bounds::CutSearches;
use super::custom_kinds::CustomKinds;
use super::keys::{IndexKey, keys_of, scopes_of};
use super::name_uses::NameUses;
use super::needs::Needs;
use super::neighbourhood::Neighbourhood;
use super::object_lookup::ObjectLookup;
use super::partition::SHORT_LIST;
use super::value_holders::ValueHolders;
use super::variants::Variants;
use crate::config::Config;
use crate::deploy::units::{Unit, UnitObject, Workspace};
use crate::load::{Mentions, Store};
use crate::model::{Kind, Selector, Target, Trigger, Workload};

/// A smaller batch of objects is not worth handing to another thread.
const OBJECTS_PER_JOB: usize = 256;

/// The units whose objects are not in the lookup yet.
struct OtherUnits<'a> {
    store: &'a Store,
    workspace: &'a Workspace,
    is_taken: Vec<bool>,
    /// Tells for each unit whether only other clusters than the checked one deploy it.
    is_elsewhere: Vec<bool>,
}

impl<'a> OtherUnits<'a> {
    /// Renders the wanted units, and gives their objects. All autoscalers that matter are among the
    /// checked objects, so those of other units are left out.
    fn take_where(&mut self, is_wanted: impl Fn(&Unit) -> bool) -> Vec<UnitObject<'a>> {
        let units = self.workspace.render_where(self.store, |unit| {
            !self.is_taken[unit.position] && !unit.is_explored() && is_wanted(unit)
        });
        for unit in &units {
            self.is_taken[unit.position] = true;
        }
        let objects = units.into_iter().flat_map(UnitObject::all_in);
        objects
            .filter(|placed| !placed.object.kind.is_autoscaler())
            .collect()
    }

    fn take(&mut self, mentions: Mentions) -> Vec<UnitObject<'a>> {
        self.take_where(|unit| unit.mentions.intersects(mentions))
    }

    /// Also parses the files that the prefilter has put off, because no word tells which holds a
    /// custom resource.
    fn take_all(&mut self) -> Vec<UnitObject<'a>> {
        let mut objects = self.take_where(|_| true);
        objects.extend(
            self.workspace
                .units
                .iter()
                .filter(|unit| !self.is_elsewhere[unit.position])
                .flat_map(|unit| UnitObject::deferred_in(unit, self.store)),
        );
        objects
    }
}

impl<'a> ObjectLookup<'a> {
    /// `subjects` are the objects that are being checked. They stand in for all objects of their
    /// units. The units for which `is_elsewhere` holds are left out. In a check of named files,
    /// `is_reader` tells for each unit whether it reads one.
    pub fn new(
        store: &'a Store,
        workspace: &'a Workspace,
        config: &'a Config,
        subjects: &[UnitObject<'a>],
        is_elsewhere: impl Fn(&Unit) -> bool,
        is_reader: Option<&[bool]>,
    ) -> Self {
        let is_elsewhere: Vec<bool> = workspace.units.iter().map(is_elsewhere).collect();
        let mut others = OtherUnits {
            store,
            workspace,
            is_taken: is_elsewhere.clone(),
            is_elsewhere,
        };
        for subject in subjects {
            others.is_taken[subject.unit.position] = true;
        }
        let mut context = Vec::new();
        let is_only_context = |kind| {
            matches!(
                kind,
                Kind::Other | Kind::Workload | Kind::Secret | Kind::Claim
            )
        };
        let needs = is_reader.map(|is_reader| Needs::of(store, workspace, is_reader, subjects));
        if let Some(needs) = &needs {
            let is_needed = needs.context(&others.is_taken);
            context.extend(others.take_where(|unit| is_needed[unit.position]));
        } else if !subjects
            .iter()
            .all(|subject| is_only_context(subject.object.kind))
        {
            context.extend(others.take(Mentions::CONSTRAINT | Mentions::CRD | Mentions::STACK));
        }
        let objects: Cow<[UnitObject]> = if context.is_empty() {
            subjects.into()
        } else {
            [subjects, &context].concat().into()
        };
        let mut lookup = ObjectLookup {
            objects: Neighbourhood::new(Variants::new(store, workspace, config)),
            cut_searches: CutSearches::default(),
            has_budgets: objects
                .iter()
                .any(|placed| placed.object.kind == Kind::DisruptionBudget),
            custom_kinds: CustomKinds::new(
                subjects
                    .iter()
                    .any(|subject| subject.object.kind == Kind::ResourceGraph),
            ),
            name_uses: NameUses::default(),
            value_holders: ValueHolders::default(),
        };
        lookup.add(&objects);
        lookup.add_targets(subjects, &objects, needs.as_ref(), &mut others);
        let referenced = subjects
            .par_iter()
            .with_min_len(OBJECTS_PER_JOB)
            .map(|&subject| lookup.referenced_elsewhere(subject))
            .reduce(Mentions::empty, Mentions::union);
        if !referenced.is_empty() {
            lookup.add(&others.take(referenced));
        }
        lookup.add_budgets(&objects);
        lookup
    }

    /// Adds the workloads of other units, or all their objects, if a subject needs them.
    fn add_targets(
        &mut self,
        subjects: &[UnitObject<'a>],
        added: &[UnitObject<'a>],
        needs: Option<&Needs<'a>>,
        others: &mut OtherUnits<'a>,
    ) {
        let is_absent = |from: UnitObject<'a>, target: Target<'a>| {
            let mut named = self.objects.in_unit(from, IndexKey::Named(target.name));
            !named.any(|other| target.has_kind(other.object.kind_name()))
        };
        // The owner of a ReplicaSet or a Job, and the Deployment behind a Rollout, may be in any
        // unit.
        let sought_elsewhere: Vec<_> = subjects
            .par_iter()
            .with_min_len(OBJECTS_PER_JOB)
            .filter_map(|&subject| Some((subject, Target::of(subject.object)?)))
            .filter(|&(subject, target)| {
                is_absent(subject, target)
                    || matches!(target.kind, "ReplicaSet" | "Job" | "Rollout")
            })
            .collect();
        let lacks_custom_target = sought_elsewhere
            .iter()
            .any(|&(subject, target)| target.built_in().is_none() && is_absent(subject, target));
        // What a budget with `minAvailable` allows depends on every workload that it selects.
        let counts_pods = |placed: &UnitObject| {
            placed.object.kind == Kind::DisruptionBudget
                && placed.object.node.at("spec.minAvailable").is_some()
        };
        let has_autoscaler = || {
            subjects
                .iter()
                .any(|subject| subject.object.kind.is_autoscaler())
        };
        if self.custom_kinds.lists_resources() || lacks_custom_target {
            self.add(&others.take_all());
        } else if !sought_elsewhere.is_empty() {
            self.add(&others.take(Mentions::WORKLOAD));
        } else if let Some(needs) = needs {
            let budgets: Vec<UnitObject> = added.iter().copied().filter(counts_pods).collect();
            let is_selected = needs.selected_with_targets(&budgets, &others.is_taken);
            self.add(&others.take_where(|unit| is_selected[unit.position]));
        } else if added.iter().any(counts_pods) && has_autoscaler() {
            self.add(&others.take(Mentions::WORKLOAD));
        }
    }

    /// Tells which kinds of object a scaler refers to that its own unit lacks.
    fn referenced_elsewhere(&self, from: UnitObject<'a>) -> Mentions {
        let mut needed = Mentions::empty();
        if !matches!(
            from.object.kind,
            Kind::Hpa | Kind::ScaledObject | Kind::ScaledJob
        ) {
            return needed;
        }
        let lacks = |kind, name| {
            self.objects
                .in_unit(from, IndexKey::Referenced(kind, name))
                .next()
                .is_none()
        };
        let mut authentications =
            Trigger::all_in(from.object).filter_map(|trigger| trigger.authentication());
        needed.set(
            Mentions::AUTOSCALER,
            authentications.any(|(_, name)| lacks(Kind::TriggerAuthentication, name)),
        );
        let targets = Target::of(from.object).map_or(&[][..], |target| {
            let own = self.named_in_unit(from, target.name);
            if own.is_empty() {
                self.objects
                    .index
                    .get(from.shared_scope(), IndexKey::Named(target.name))
            } else {
                own
            }
        });
        let mut claims = targets
            .iter()
            .flat_map(|placed| Workload::new(placed.object).mounted_claims());
        // In a fleet, reading all claims costs less than looking at the target of each cluster.
        let lacks_claim = targets.len() > SHORT_LIST
            || claims.any(|claim| claim.as_str().is_some_and(|name| lacks(Kind::Claim, name)));
        needed.set(Mentions::CLAIM, lacks_claim);
        needed
    }

    fn add(&mut self, objects: &[UnitObject<'a>]) {
        let has_budgets = self.has_budgets;
        let keyed = objects
            .chunk_by(UnitObject::is_in_unit_of)
            .flat_map(|unit| {
                // Without a budget or a second workload in the unit, no selector is matched against
                // a workload's labels.
                let mut workloads = unit
                    .iter()
                    .filter(|placed| placed.object.kind == Kind::Workload);
                let with_labels = has_budgets || workloads.nth(1).is_some();
                unit.iter().flat_map(move |&placed| {
                    keys_of(placed.object, with_labels)
                        .into_iter()
                        .map(move |key| (key, placed))
                })
            });
        self.file(objects.len(), keyed);
        for placed in objects {
            self.custom_kinds.add(placed.object);
        }
    }

    /// Files each budget under the rarest label that it requires. So all workloads must have been
    /// added before.
    fn add_budgets(&mut self, objects: &[UnitObject<'a>]) {
        let mut keyed = Vec::new();
        for &budget in objects
            .iter()
            .filter(|placed| placed.object.kind == Kind::DisruptionBudget)
        {
            let selector = budget
                .object
                .node
                .at("spec.selector")
                .and_then(Selector::from_spec);
            let label =
                selector.and_then(|selector| self.rarest(budget, selector.required_labels()));
            keyed.push((IndexKey::BudgetRequiring(label), budget));
        }
        self.file(keyed.len(), keyed.into_iter());
    }

    fn file(&mut self, count: usize, keyed: impl Iterator<Item = (IndexKey<'a>, UnitObject<'a>)>) {
        let entries = keyed.flat_map(|(key, placed)| {
            scopes_of(placed, key).map(move |scope| (scope, key, placed))
        });
        self.objects.index.add_many(count, entries);
    }
}
