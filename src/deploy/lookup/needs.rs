//! Works out which further units a check of named files needs, beside those that it examines.
//!
//! A whole run renders nearly every unit anyway. A check of a few files would spend most of its
//! time on releases that have a disruption budget for some other workload.

use rustc_hash::FxHashSet;

use super::spelling::Spelling;
use super::vicinity::Vicinity;
use crate::deploy::units::{Unit, UnitObject, Workspace};
use crate::load::{Mentions, Store};
use crate::model::{Kind, KindRole, Object, Selector, Target, Workload};

/// Past this many workloads or budgets, each budget counts as selecting each workload. Matching
/// them all would take quadratic time.
const MOST_MATCHED: usize = 1024;

pub struct Needs<'a> {
    store: &'a Store,
    workspace: &'a Workspace,
    /// Tells for each unit whether it reads a named file.
    is_reader: Vec<bool>,
    /// The checked objects that rules compare with others.
    compared: Vec<UnitObject<'a>>,
    vicinity: Vicinity<'a>,
    /// The workloads that the compared objects target in their own units.
    targets: Vec<UnitObject<'a>>,
    /// Some compared object has a target that is not among `targets`.
    has_other_target: bool,
}

impl<'a> Needs<'a> {
    pub fn of(
        store: &'a Store,
        workspace: &'a Workspace,
        is_reader: &[bool],
        subjects: &[UnitObject<'a>],
    ) -> Self {
        let is_compared = |placed: &UnitObject| {
            let role = placed.object.kind.role();
            role.is_some_and(|role| {
                role.is_stack() || matches!(role, KindRole::Autoscaler | KindRole::AutoscalerPart)
            })
        };
        let compared: Vec<UnitObject> = subjects.iter().copied().filter(is_compared).collect();
        let key_of_target = |placed: &UnitObject<'a>| {
            let target = Target::of(placed.object)?;
            Some((placed.unit.position, (target.kind, target.name)))
        };
        let wanted: FxHashSet<_> = compared.iter().filter_map(key_of_target).collect();
        let key = |placed: &UnitObject<'a>| (placed.unit.position, placed.identity());
        let is_target = |placed: &UnitObject<'a>| {
            placed.object.kind == Kind::Workload && wanted.contains(&key(placed))
        };
        let targets: Vec<UnitObject> = subjects.iter().copied().filter(is_target).collect();
        let found: FxHashSet<_> = targets.iter().map(key).collect();
        let borrows = |placed: &UnitObject| placed.object.kind_name() == "Rollout";
        Needs {
            store,
            workspace,
            is_reader: is_reader.to_vec(),
            vicinity: Vicinity::of(store, compared.iter().chain(&targets).copied()),
            has_other_target: found.len() < wanted.len() || targets.iter().any(borrows),
            compared,
            targets,
        }
    }

    /// Tells for each unit whether it may constrain a checked object, define its target's kind, or
    /// hold its Secret.
    pub fn context(&self, is_taken: &[bool]) -> Vec<bool> {
        let is_candidate = |unit: &Unit| {
            !is_taken[unit.position]
                && !unit.is_explored()
                && unit.mentions.contains(Mentions::CONSTRAINT)
        };
        let constrains = |object: &Object| match object.kind {
            Kind::DisruptionBudget => {
                self.has_other_target || may_select(object, self.targets.iter())
            }
            kind => {
                matches!(kind, Kind::LimitRange | Kind::Quota) || object.kind_name() == "Rollout"
            }
        };
        let mut is_needed = self
            .vicinity
            .units_with(self.workspace, is_candidate, constrains);
        let kinds = || self.compared.iter().map(|placed| placed.object.kind);
        let needs_definitions = self.has_other_target
            || kinds().any(|kind| kind.role().is_some_and(KindRole::is_stack));
        let needs_secrets = kinds().any(|kind| !matches!(kind, Kind::Vpa | Kind::Hpa));
        for (unit, is_needed) in self.workspace.units.iter().zip(&mut is_needed) {
            let has = |mentions| unit.mentions.intersects(mentions);
            *is_needed |= (needs_definitions && has(Mentions::CRD | Mentions::STACK))
                || (needs_secrets
                    && has(Mentions::SECRET)
                    && has(Mentions::REPORTED | Mentions::CONSTRAINT)
                    && self.vicinity.may_include(unit));
        }
        is_needed
    }

    /// Tells for each unit whether one of the budgets may select its pods too. A budget counts only
    /// if it, or a target that it selects, is in a unit that reads a named file.
    pub fn selected_with_targets(
        &self,
        budgets: &[UnitObject<'a>],
        is_taken: &[bool],
    ) -> Vec<bool> {
        let is_read = |placed: &UnitObject| self.is_reader[placed.unit.position];
        let read_targets: Vec<&UnitObject> =
            self.targets.iter().filter(|own| is_read(own)).collect();
        let counts = |budget: &&UnitObject| match is_read(budget) {
            _ if budget.shared_scope().is_none() => false,
            true => may_select(budget.object, self.targets.iter()),
            false => may_select(budget.object, read_targets.iter().copied()),
        };
        let counted: Vec<&UnitObject> = budgets.iter().filter(counts).collect();
        let required_values = |budget: &&UnitObject| {
            let selector = selector_of(budget.object);
            let labels = selector.iter().flat_map(Selector::required_labels);
            labels.map(|(_, value)| value).collect::<Vec<_>>().join(" ")
        };
        let values: FxHashSet<String> = counted.iter().map(required_values).collect();
        let are_many = values.len() > MOST_MATCHED;
        let few = values.iter().filter(|_| !are_many);
        let spellings: Vec<Spelling> = few.map(|values| Spelling::of(values)).collect();
        let vicinity = Vicinity::of(self.store, counted.into_iter().copied());
        let may_have_labels = |unit: &Unit| {
            let deployed = unit.release().filter(|deployed| deployed.is_plain());
            deployed.filter(|_| !are_many).is_none_or(|deployed| {
                let mut spellings = spellings.iter();
                spellings.any(|spelling| spelling.may_come_from(self.store, &deployed.release))
            })
        };
        let is_selected = |unit: &Unit| {
            !is_taken[unit.position]
                && unit.mentions.contains(Mentions::WORKLOAD)
                && vicinity.may_include(unit)
                && may_have_labels(unit)
        };
        self.workspace.units.iter().map(is_selected).collect()
    }
}

fn selector_of(budget: &Object) -> Option<Selector<'_>> {
    Selector::from_spec(budget.node.at("spec.selector")?)
}

fn may_select<'t, 'a: 't>(
    budget: &Object,
    mut workloads: impl ExactSizeIterator<Item = &'t UnitObject<'a>>,
) -> bool {
    workloads.len() > MOST_MATCHED
        || selector_of(budget).is_some_and(|selector| {
            workloads.any(|placed| selector.matches(Workload::new(placed.object).pod_labels()))
        })
}
