//! Defines the pass over one input, which examines each object alone and then finds its neighbours.
//!
//! Both a check (`record.rs`) and the inventory build on these two steps.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::crd_choice::{CrdChoice, deployed_crds};
use super::stages::{self, Examined, has_neighbour_checks};
use crate::check::hits::{Hit, overlay, stand_ins};
use crate::check::setup::{Clusters, Context, InputView, Selection};
use crate::check::unread::gaps;
use crate::deploy::{AddOns, CutSearch, DeployedCrds, KindHolders, ObjectLookup, Unit, UnitObject};
use crate::finding::{Refuser, Status};
use crate::load::{Proof, ValidationLevel};
use crate::model::{Crd, Kind, Object};
use crate::rules::input::not_checked;
use crate::rules::server::{schema, unknown_field};
use crate::rules::{Neighbours, Subject};
use crate::schema::Schemas;
use crate::source::{FileId, Span};
use crate::yaml::path_text;

/// Smaller batches are not worth handing to another thread.
const OBJECTS_PER_JOB: usize = 16;

/// One run of the rules over one input.
pub struct Pass<'a> {
    pub context: &'a Context,
    pub(super) input: InputView<'a>,
    pub selection: Selection<'a>,
    pub(super) clusters: Clusters<'a>,
    pub(super) kind_holders: KindHolders<'a>,
    add_ons: AddOns<'a>,
    deployed_crds: Option<DeployedCrds<'a>>,
}

/// An object of a selected unit.
pub struct Member<'a> {
    pub placed: UnitObject<'a>,
    pub(super) crd: Option<Crd<'a>>,
    /// The file of the CRD, if another unit or a chart's `crds` folder brings it.
    crd_file: Option<FileId>,
    pub(super) level: ValidationLevel,
    pub(super) examined: Examined,
    /// This is set if a rule panicked on the object.
    pub(super) has_crashed: bool,
}

impl<'a> Member<'a> {
    pub(super) fn new(placed: UnitObject<'a>, crd: Option<Crd<'a>>) -> Self {
        Member {
            placed,
            crd,
            crd_file: None,
            level: ValidationLevel::Context,
            examined: Examined::default(),
            has_crashed: false,
        }
    }

    /// Takes a CRD of the object's cluster, if the object has none yet.
    fn take_deployed_crd(&mut self, choice: &CrdChoice<'a>, schemas: &Schemas) {
        if self.crd.is_none()
            && let Some(deployed) = choice.for_object(schemas, self.placed)
        {
            self.crd = Some(deployed.crd);
            self.crd_file = Some(deployed.file);
        }
    }

    /// Gives the status that the object has without findings.
    pub(super) fn status(&self) -> Option<Status> {
        match self.level {
            ValidationLevel::Schema if self.examined.lacks_schema || self.has_crashed => {
                Some(Status::Skipped)
            }
            ValidationLevel::Schema => Some(Status::Valid),
            ValidationLevel::Skipped => Some(Status::Skipped),
            ValidationLevel::Rules | ValidationLevel::Context => None,
        }
    }
}

impl<'a> Pass<'a> {
    pub fn new(context: &'a Context, input: InputView<'a>) -> Self {
        let clusters = Clusters::new(&context.store, input.workspace, &context.config);
        let selection = Selection::new(&context.store, &context.scope, &input);
        let units = &selection.units;
        Pass {
            context,
            kind_holders: KindHolders::new(&context.store, input.workspace),
            add_ons: AddOns::new(&context.store, input.workspace, &context.config, units),
            deployed_crds: deployed_crds(context, input.workspace, units),
            selection,
            input,
            clusters,
        }
    }

    /// Finds the autoscalers that an overlay deletes and no other unit has.
    ///
    /// Only those in reported files count. A named file brings in every unit that reads it, so for
    /// such a file the answer is known without checking the whole directory.
    fn only_deleted(&self) -> FxHashSet<Span> {
        let deleted = self
            .selection
            .units
            .iter()
            .filter_map(|unit| unit.deleted())
            .flat_map(Unit::objects);
        let mut origins: FxHashSet<Span> = deleted.map(Object::origin).collect();
        origins.retain(|origin| self.selection.reports(None, [origin.file].into_iter()));
        if !origins.is_empty() {
            for object in self.selection.units.iter().flat_map(|unit| unit.objects()) {
                origins.remove(&object.origin());
            }
        }
        origins
    }

    /// Gives the selected units of the clusters that are being checked.
    pub(super) fn units_in_focus(&self) -> impl Iterator<Item = &'a Unit> {
        let units = self.selection.units.iter().copied();
        units.filter(|unit| self.clusters.is_in_focus(unit))
    }

    /// Takes every object through the stages that need no other object.
    pub fn members(&self) -> Vec<Member<'a>> {
        let given = crds_by_kind(self.context.schemas.given_crds());
        let mut members =
            Vec::with_capacity(self.units_in_focus().map(|unit| unit.objects().len()).sum());
        let only_deleted = self.only_deleted();
        for outer in self.units_in_focus() {
            let deleted = outer.deleted().into_iter().flat_map(UnitObject::all_in);
            let deleted = deleted.filter(|placed| only_deleted.contains(&placed.object.origin()));
            let own = crds_by_kind(outer.objects().iter().filter_map(Crd::of));
            let objects = outer.with_templated().flat_map(UnitObject::all_in);
            for placed in objects.chain(deleted) {
                members.push(Member::new(placed, crd_for(placed.object, &own, &given)));
            }
        }
        let without_crd = members.iter().filter(|member| member.crd.is_none());
        let choice = CrdChoice::new(
            self.deployed_crds.as_ref(),
            &self.clusters,
            without_crd.map(|member| member.placed),
        );
        // The members are ordered by kind. While one thread compiles the schema of a kind, the
        // other threads then work on other kinds.
        let mut by_kind: [Vec<&mut Member>; Kind::COUNT] = Default::default();
        for member in &mut members {
            by_kind[member.placed.object.kind as usize].push(member);
        }
        let by_kind: Vec<&mut Member> = by_kind.into_iter().flatten().collect();
        by_kind
            .into_par_iter()
            .with_min_len(OBJECTS_PER_JOB)
            .for_each(|member| {
                member.take_deployed_crd(&choice, &self.context.schemas);
                self.examine(member);
            });
        members
    }

    pub(super) fn examine(&self, member: &mut Member) {
        let UnitObject { object, unit, .. } = member.placed;
        // A CRD is large, and its own faults change no finding on another object.
        if object.kind == Kind::Crd && !self.selection.may_show(&member.placed) {
            return;
        }
        member.level = self
            .context
            .scope
            .level(object, unit.placement(object, member.crd.is_some()));
        if !matches!(
            member.level,
            ValidationLevel::Rules | ValidationLevel::Schema
        ) {
            return;
        }
        let subject = self.subject(member, object);
        let examine = |object: &Object| {
            stages::examine(
                Subject { object, ..subject },
                member.crd,
                member.crd_file,
                &self.context.schemas,
            )
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let mut examined = examine(object);
            overlay::blame(
                &self.context.store,
                unit,
                object,
                &mut examined.hits,
                |written| examine(written).hits,
            );
            stand_ins::lower(unit, object, &mut examined.hits);
            examined
        }));
        let Ok(examined) = outcome else {
            member.has_crashed = true;
            return;
        };
        let Some(proof) = self.fragment_proof(member.placed, &examined.hits) else {
            member.examined = examined;
            return;
        };
        member.level = ValidationLevel::Skipped;
        member.examined = Examined::unknown(object);
        if proof == Proof::Name && object.kind.is_validated() {
            let kind = object.node.get("kind").unwrap_or(&object.node).head();
            let hit = Hit::new(&not_checked::RULE, gaps::FRAGMENT.draft(kind, None));
            member.examined.hits.push(hit);
        }
    }

    /// Gives the proof that the object is a fragment, such as a patch, if there is one. This needs
    /// the hits, because only the schema tells which fields an object of any kind cannot do
    /// without.
    fn fragment_proof(
        &self,
        UnitObject { object, unit, .. }: UnitObject,
        hits: &[Hit],
    ) -> Option<Proof> {
        let lacks_essential = |hit: &&Hit| {
            (hit.draft.refuser == Some(Refuser::ApiServer)
                || (hit.draft.refuser.is_none() && hit.rule.id == schema::RULE.id))
                && (1..=2).contains(&hit.path.len())
                && object.node.descend(&hit.path).is_none()
        };
        let proof_for = |hit: &Hit| {
            self.input.workspace.fragment_proof(
                &self.context.store,
                unit,
                object,
                &path_text(&hit.path),
            )
        };
        let proof = hits.iter().filter(lacks_essential).find_map(proof_for)?;
        // The field may be there under a misspelt key.
        let has_unknown_field = || hits.iter().any(|hit| hit.rule.id == unknown_field::RULE.id);
        (proof == Proof::Text || !has_unknown_field()).then_some(proof)
    }

    /// Calls `visit` on each member with its neighbours. An `Err` among the results stands for a
    /// panic. Also gives the searches for neighbours that reached a bound.
    pub fn map_neighbours<T: Default + Send>(
        &self,
        members: &[Member],
        visit: impl Fn(&Member, &Neighbours) -> T + Sync,
    ) -> (Vec<std::thread::Result<T>>, Vec<CutSearch>) {
        let masked = members.iter().map(|member| UnitObject {
            object: member.examined.object(member.placed.object),
            ..member.placed
        });
        let subjects: Vec<UnitObject> = masked.collect();
        let lookup = ObjectLookup::new(
            &self.context.store,
            self.input.workspace,
            &self.context.config,
            &subjects,
            |unit| self.clusters.is_elsewhere(unit),
            self.selection.readers(),
        );
        let visit_member = |(member, &placed): (&Member, &UnitObject)| {
            if member.level == ValidationLevel::Skipped || !has_neighbour_checks(placed.object.kind)
            {
                return Ok(T::default());
            }
            let subject = self.subject(member, placed.object);
            catch_unwind(AssertUnwindSafe(|| {
                visit(
                    member,
                    &Neighbours::new(subject, placed, &lookup, &self.add_ons),
                )
            }))
        };
        let results = members
            .par_iter()
            .zip(&subjects)
            .with_min_len(OBJECTS_PER_JOB)
            .map(visit_member)
            .collect();
        (results, lookup.cut_searches())
    }

    fn subject<'s>(&'s self, member: &Member<'s>, object: &'s Object) -> Subject<'s> {
        let Context {
            config,
            scope,
            store,
            ..
        } = self.context;
        let unit = member.placed.unit;
        let level = member.level;
        let has_crd = member.crd.is_some();
        Subject {
            object,
            unit,
            cluster: self.clusters.of(unit),
            config,
            scope,
            level,
            store,
            has_crd,
        }
    }
}

/// CRDs by the group and the kind that they define.
type CrdsByKind<'a> = FxHashMap<(&'a str, &'a str), Crd<'a>>;

fn crds_by_kind<'a>(crds: impl Iterator<Item = Crd<'a>>) -> CrdsByKind<'a> {
    crds.map(|crd| ((crd.group(), crd.kind()), crd)).collect()
}

/// Finds the CRD that defines the object's kind, first in the object's own unit and then among
/// those given with `--crds`.
fn crd_for<'a>(
    object: &'a Object,
    own: &CrdsByKind<'a>,
    given: &CrdsByKind<'a>,
) -> Option<Crd<'a>> {
    let key = || (object.group(), object.kind_name());
    // A repository's copy of an autoscaler's CRD says less than the stated release does.
    if !own.is_empty()
        && !object.kind.is_validated()
        && let Some(crd) = own.get(&key())
    {
        return Some(*crd);
    }
    if given.is_empty() {
        return None;
    }
    given.get(&key()).copied()
}
