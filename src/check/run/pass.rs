//! Runs the rules over one input.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use thin_vec::ThinVec;

use super::stages::{Examined, has_neighbour_checks, hits_with_neighbours};
use super::{notes, stages, texts};
use crate::check::adjust::are_only_counted;
use crate::check::hits::{
    Hit, HitKey, ObjectHits, RawResults, charts, drop_duplicates, find_paths, keys_of, overlay,
    variables,
};
use crate::check::setup::{Clusters, Context, InputView, Selection};
use crate::check::unread::{answers, gaps, unrecognised};
use crate::deploy::{AddOns, CutSearch, ObjectLookup, Unit, UnitObject};
use crate::finding::{Refuser, Severity, Status};
use crate::load::{Proof, ValidationLevel};
use crate::model::{Crd, Kind, Object};
use crate::rules::input::not_checked;
use crate::rules::server::unknown_field;
use crate::rules::{Check, Neighbours, Stage, Subject, UnitView};
use crate::source::{Span, paths};
use crate::yaml::path_text;

/// Smaller batches are not worth handing to another thread.
const OBJECTS_PER_JOB: usize = 16;

pub struct Pass<'a> {
    pub context: &'a Context,
    input: InputView<'a>,
    pub selection: Selection<'a>,
    clusters: Clusters<'a>,
}

/// An object of a selected unit.
pub struct Member<'a> {
    pub placed: UnitObject<'a>,
    crd: Option<Crd<'a>>,
    level: ValidationLevel,
    examined: Examined,
    has_crashed: bool,
}

impl Member<'_> {
    /// The status that the object has without findings.
    fn status(&self) -> Option<Status> {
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
        Pass {
            context,
            selection: Selection::new(&context.store, &context.scope, &input),
            input,
            clusters,
        }
    }

    pub fn record(self, results: &mut RawResults<'a>) {
        let first_new = results.hits.len();
        let examined = self.record_objects(results);
        texts::record(self.context, self.input.workspace, &self.selection, results);
        self.record_units(results);
        self.clusters.visit_installs(|unit, install, siblings| {
            let mut hits = Hit::gather(Stage::Install, Kind::Other, |check, out| {
                if let Check::Install(run) = check {
                    run(install, siblings, out);
                }
            });
            if hits.is_empty() {
                return;
            }
            let is_it = |object: &&Object| {
                install
                    .object
                    .as_ref()
                    .is_some_and(|it| it.origin() == object.origin())
            };
            let object = unit.objects().iter().find(is_it);
            object
                .iter()
                .for_each(|object| find_paths(&object.node, &mut hits));
            self.keep(results, Some(unit), object, hits);
        });
        self.record_unread(results, first_new);
        results
            .passed_over
            .extend(notes::of_named_files(self.context, &self.input));
        if self.context.config.verbose {
            let units = self.selection.with_broken_roots(
                &self.context.store,
                &self.context.scope,
                self.input.workspace,
                &examined,
            );
            results.notes.extend(notes::of_units(self.context, &units));
        }
    }

    /// Answers for all that no rule was given. The hits of this pass start at `first_new`.
    fn record_unread(&self, results: &mut RawResults<'a>, first_new: usize) {
        let (store, workspace) = (&self.context.store, self.input.workspace);
        let hits = results.hits[first_new..]
            .iter()
            .flat_map(|group| &group.hits);
        let reported = hits
            .filter(|hit| hit.severity() > Severity::Info)
            .map(|hit| hit.draft.span)
            .collect();
        let mut broken_elsewhere = Vec::new();
        for (unit, hit) in answers::answer_all(self.context, workspace, &self.selection, &reported)
        {
            let is_broken = hit.severity() == Severity::Error;
            let span = hit.draft.span;
            self.keep(results, unit, None, vec![hit]);
            if is_broken && !self.selection.reports(unit, [span.file].into_iter()) {
                broken_elsewhere.push((unit, span));
            }
        }
        for (unit, hit) in answers::beside_broken(store, &self.selection, &broken_elsewhere) {
            self.keep(results, Some(unit), None, vec![hit]);
        }
        for (unit, hit) in unrecognised::find(store, workspace, &self.selection.units) {
            self.keep(results, Some(unit), None, vec![hit]);
        }
    }

    /// The autoscalers that an overlay deletes and no other unit has. A named file brings in every unit that reads it,
    /// so only then is that known without checking the whole directory.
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

    /// Takes every object through the stages that need no other object.
    pub fn members(&self) -> Vec<Member<'a>> {
        let given = by_kind(self.context.schemas.given_crds());
        let mut members = Vec::with_capacity(
            self.selection
                .units
                .iter()
                .map(|unit| unit.objects().len())
                .sum(),
        );
        let only_deleted = self.only_deleted();
        for outer in &self.selection.units {
            let deleted = outer.deleted().into_iter().flat_map(UnitObject::all_in);
            let deleted = deleted.filter(|placed| only_deleted.contains(&placed.object.origin()));
            let own = by_kind(outer.objects().iter().filter_map(Crd::of));
            members.extend(
                outer
                    .with_templated()
                    .flat_map(UnitObject::all_in)
                    .chain(deleted)
                    .map(|placed| {
                        let key = || (placed.object.group(), placed.object.kind_name());
                        // A repository's copy of an autoscaler's CRD says less than the stated release does.
                        let own = (!own.is_empty() && !placed.object.kind.is_validated())
                            .then(|| own.get(&key()))
                            .flatten();
                        let crd = own
                            .or_else(|| (!given.is_empty()).then(|| given.get(&key())).flatten())
                            .copied();
                        Member {
                            placed,
                            crd,
                            level: ValidationLevel::Context,
                            examined: Examined::default(),
                            has_crashed: false,
                        }
                    }),
            );
        }
        // While one thread compiles the schema of a kind, the others are then at other kinds.
        let mut by_kind: [Vec<&mut Member>; Kind::COUNT] = Default::default();
        members
            .iter_mut()
            .for_each(|member| by_kind[member.placed.object.kind as usize].push(member));
        let by_kind: Vec<&mut Member> = by_kind.into_iter().flatten().collect();
        by_kind
            .into_par_iter()
            .with_min_len(OBJECTS_PER_JOB)
            .for_each(|member| self.examine(member));
        members
    }

    fn examine(&self, member: &mut Member) {
        let UnitObject { object, unit, .. } = member.placed;
        member.level = self
            .context
            .scope
            .level(object, unit.placement(object, member.crd.is_some()));
        if matches!(
            member.level,
            ValidationLevel::Rules | ValidationLevel::Schema
        ) {
            let subject = self.subject(member, object);
            let examine = |object: &Object| {
                stages::examine(
                    Subject { object, ..subject },
                    member.crd,
                    &self.context.schemas,
                )
            };
            match catch_unwind(AssertUnwindSafe(|| {
                let mut examined = examine(object);
                overlay::blame(
                    &self.context.store,
                    unit,
                    object,
                    &mut examined.hits,
                    |it| examine(it).hits,
                );
                examined
            })) {
                Ok(examined) => match self.fragment_proof(member.placed, &examined.hits) {
                    None => member.examined = examined,
                    Some(proof) => {
                        (member.level, member.examined) =
                            (ValidationLevel::Skipped, Examined::unknown(object));
                        if proof == Proof::Name && object.kind.is_validated() {
                            let kind = object.node.get("kind").unwrap_or(&object.node).head();
                            member.examined.hits.push(Hit::new(
                                &not_checked::RULE,
                                gaps::FRAGMENT.draft(kind, None),
                            ));
                        }
                    }
                },
                Err(_) => member.has_crashed = true,
            }
        }
    }

    /// Only its schema tells which fields an object of any kind cannot do without.
    fn fragment_proof(
        &self,
        UnitObject { object, unit, .. }: UnitObject,
        hits: &[Hit],
    ) -> Option<Proof> {
        let lacks_essential = |hit: &&Hit| {
            hit.draft.refuser == Some(Refuser::ApiServer)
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

    /// Calls `look` on each member with its neighbours. `Err` stands for a panic. Also gives the searches that
    /// reached a bound.
    pub fn map_neighbours<T: Default + Send>(
        &self,
        members: &[Member],
        look: impl Fn(&Member, &Neighbours) -> T + Sync,
    ) -> (Vec<std::thread::Result<T>>, Vec<CutSearch>) {
        let masked = members.iter().map(|it| UnitObject {
            object: it.examined.object(it.placed.object),
            ..it.placed
        });
        let subjects: Vec<UnitObject> = masked.collect();
        let lookup = ObjectLookup::new(
            &self.context.store,
            self.input.workspace,
            &self.context.config.clusters,
            &subjects,
        );
        let add_ons = AddOns::new(&self.context.store, self.input.workspace);
        let look_from = |(member, &placed): (&Member, &UnitObject)| {
            if member.level == ValidationLevel::Skipped || !has_neighbour_checks(placed.object.kind)
            {
                return Ok(T::default());
            }
            let subject = self.subject(member, placed.object);
            catch_unwind(AssertUnwindSafe(|| {
                look(member, &Neighbours::new(subject, placed, &lookup, &add_ons))
            }))
        };
        let seen = members
            .par_iter()
            .zip(&subjects)
            .with_min_len(OBJECTS_PER_JOB)
            .map(look_from)
            .collect();
        (seen, lookup.cut_searches())
    }

    fn subject<'s>(&'s self, member: &Member<'s>, object: &'s Object) -> Subject<'s> {
        let (
            Context {
                config,
                scope,
                store,
                ..
            },
            unit,
        ) = (self.context, member.placed.unit);
        let (level, has_crd) = (member.level, member.crd.is_some());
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

    /// The hits to report, or else those to count.
    fn meet(&self, member: &Member, neighbours: &Neighbours) -> (Vec<Hit>, ThinVec<HitKey>) {
        let mut hits = hits_with_neighbours(neighbours);
        let is_alone = member.examined.hits.is_empty() && self.input.named.is_none();
        if hits.is_empty() || !is_alone || !are_only_counted(self.context, member.placed, &hits) {
            return (hits, ThinVec::new());
        }
        drop_duplicates(&mut hits);
        let mut keys = ThinVec::with_capacity(hits.len());
        keys.extend(keys_of(&hits));
        (Vec::new(), keys)
    }

    /// Gives the units that hold a checked object.
    fn record_objects(&self, results: &mut RawResults<'a>) -> Vec<&'a Unit> {
        let members = self.members();
        let checked = members
            .iter()
            .filter(|it| it.level != ValidationLevel::Context);
        let mut units: Vec<&Unit> = checked
            .map(|it| &self.input.workspace.units[it.placed.unit.position])
            .collect();
        units.dedup_by_key(|unit| unit.position);
        let (neighbours, cut_searches) =
            self.map_neighbours(&members, |member, neighbours| self.meet(member, neighbours));
        for CutSearch { unit, name, search } in cut_searches {
            let hit = Hit::new(
                &not_checked::RULE,
                not_checked::SEARCH_BOUND.draft(name, Some(search.what_is_lost())),
            );
            self.keep(
                results,
                Some(&self.input.workspace.units[unit]),
                None,
                vec![hit],
            );
        }
        for (member, neighbours) in members.into_iter().zip(neighbours) {
            let UnitObject { object, unit, .. } = member.placed;
            let file = object.origin().file;
            if member.has_crashed || neighbours.is_err() {
                let name = paths::display(self.context.store.path(file), &self.context.base);
                let why = format!(
                    "vpalint failed on {} {}; please report this",
                    object.kind_name(),
                    object.name()
                );
                results.failures.push((name, why));
            }
            if member.level != ValidationLevel::Context
                && self.selection.reports(Some(unit), [file].into_iter())
            {
                results.objects.push((object, member.status()));
            }
            let mut hits = member.examined.hits;
            let (later, counted) = neighbours.unwrap_or_default();
            results
                .counted
                .extend(counted.into_iter().map(|key| (key, object)));
            if hits.is_empty() {
                hits = later
            } else {
                hits.extend(later)
            }
            drop_duplicates(&mut hits);
            self.keep(results, Some(unit), Some(object), hits);
        }
        units
    }

    fn record_units(&self, results: &mut RawResults<'a>) {
        let (
            Context {
                store,
                scope,
                config,
                ..
            },
            workspace,
        ) = (self.context, self.input.workspace);
        let hits_of = |&unit: &&'a Unit| {
            let view = UnitView {
                unit,
                workspace,
                scope,
                store,
            };
            let hits = Hit::gather(Stage::Unit, Kind::Other, |check, out| {
                if let Check::Unit(run) = check {
                    run(&view, out);
                }
            });
            hits.into_iter().map(move |hit| (unit, hit))
        };
        let units = &self.selection.units;
        let min_len = if units.iter().all(|it| it.releases().is_empty()) {
            usize::MAX
        } else {
            1
        };
        for (unit, mut hit) in units
            .par_iter()
            .with_min_len(min_len.min(units.len().max(1)))
            .flat_map_iter(hits_of)
            .collect::<Vec<_>>()
        {
            let object = hit.draft.unit_object.map(|index| &unit.objects()[index]);
            object
                .iter()
                .for_each(|object| find_paths(&object.node, std::slice::from_mut(&mut hit)));
            self.keep(results, Some(unit), object, vec![hit]);
        }
        let reported: Vec<&Unit> = units
            .iter()
            .copied()
            .filter(|it| self.selection.reports(Some(it), std::iter::empty()))
            .collect();
        for template in results
            .unreached
            .add(store, &reported, config.explore_charts)
        {
            let hit = Hit::new(
                &not_checked::RULE,
                gaps::NOT_SWITCHED_ON.draft(Span::new(template, 0..0), None),
            );
            self.keep(results, None, None, vec![hit]);
        }
        let remote = workspace
            .remote_releases
            .iter()
            .filter(|&&file| self.selection.reports(None, [file].into_iter()));
        results.unreached.remote_releases += remote.count();
    }

    fn keep(
        &self,
        results: &mut RawResults<'a>,
        unit: Option<&'a Unit>,
        object: Option<&'a Object>,
        mut hits: Vec<Hit>,
    ) {
        if let Some(unit) = unit.filter(|it| !it.releases().is_empty() && !hits.is_empty()) {
            charts::adjust(&self.context.store, unit, object, &mut hits);
        }
        if let Some((unit, object)) = unit.zip(object) {
            variables::explain(&self.context.store, unit, object, &mut hits);
        }
        hits.retain(|hit| {
            self.selection
                .reports(unit, hit.spans().map(|span| span.file))
        });
        if !hits.is_empty() {
            results.hits.push(ObjectHits { unit, object, hits });
        }
    }
}

fn by_kind<'a>(crds: impl Iterator<Item = Crd<'a>>) -> FxHashMap<(&'a str, &'a str), Crd<'a>> {
    crds.map(|crd| ((crd.group(), crd.kind()), crd)).collect()
}
