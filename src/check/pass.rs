//! Runs the rules over one world.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Checker;
use super::clusters::Clusters;
use super::focus::Focus;
use super::hit::{Hit, drop_echoes, find_paths};
use super::inputs::Part;
use super::ledger::{Case, Ledger, Standing};
use super::stages::{Examined, has_around_checks, hits_around};
use crate::deploy::{File, Placed, Scene, Unit, UnitKind};
use crate::model::{Crd, Kind, Object, near_miss};
use crate::rules::{Around, Check, Subject, Text};
use crate::source::paths;

/// Smaller batches are not worth handing to another thread.
const OBJECTS_PER_JOB: usize = 16;

pub struct Pass<'a> {
    pub checker: &'a Checker,
    part: &'a Part,
    pub focus: Focus<'a>,
    clusters: Clusters<'a>,
}

/// An object of a unit in focus.
pub struct Member<'a> {
    pub placed: Placed<'a>,
    crd: Option<Crd<'a>>,
    standing: Standing,
    examined: Examined,
    has_crashed: bool,
}

impl<'a> Pass<'a> {
    pub fn new(checker: &'a Checker, part: &'a Part) -> Self {
        let clusters = Clusters::new(&checker.store, &part.world, &checker.config);
        Pass { checker, part, focus: Focus::new(&checker.store, part), clusters }
    }

    pub fn record(self, ledger: &mut Ledger<'a>) {
        let first_case = ledger.cases.len();
        self.record_objects(ledger);
        super::pins::withhold_pinned(&self.checker.store, &self.part.world, &mut ledger.cases[first_case..]);
        self.record_texts(ledger);
        for &unit in &self.focus.units {
            let hits = Hit::gather(|check, out| {
                if let Check::Unit(run) = check {
                    run(unit, unit.start(), out);
                }
            });
            self.keep(ledger, Some(unit), None, hits);
        }
        for (unit, install) in &self.clusters.installs {
            let neighbours = self.clusters.installs_beside(unit);
            let mut hits = Hit::gather(|check, out| {
                if let Check::Install(run) = check {
                    run(install, &neighbours, out);
                }
            });
            let is_it =
                |object: &&Object| install.object.as_ref().is_some_and(|it| it.origin() == object.origin());
            let object = unit.objects().iter().find(is_it);
            object.iter().for_each(|object| find_paths(&object.node, &mut hits));
            self.keep(ledger, Some(unit), object, hits);
        }
        if self.checker.config.verbose {
            let units = self.focus.with_broken_roots(&self.checker.store, &self.part.world);
            ledger.notes.extend(super::notes::of_units(self.checker, &units));
        }
    }

    /// Takes every object through the stages that need no other object.
    pub fn members(&self) -> Vec<Member<'a>> {
        let given = by_kind(self.checker.schemas.given_crds());
        let mut members = Vec::with_capacity(self.focus.units.iter().map(|unit| unit.objects().len()).sum());
        for outer in &self.focus.units {
            let own = by_kind(outer.objects().iter().filter_map(Crd::of));
            members.extend(outer.with_graphs().flat_map(Placed::all_in).map(|placed| {
                let key = || (placed.object.group(), placed.object.kind_name());
                // A repository's copy of an autoscaler's CRD says less than the stated release does.
                let own = (!own.is_empty() && !placed.object.kind.is_validated())
                    .then(|| own.get(&key()))
                    .flatten();
                let crd = own.or_else(|| (!given.is_empty()).then(|| given.get(&key())).flatten()).copied();
                Member {
                    placed,
                    crd,
                    standing: Standing::Context,
                    examined: Examined::default(),
                    has_crashed: false,
                }
            }));
        }
        members.par_iter_mut().with_min_len(OBJECTS_PER_JOB).for_each(|member| self.examine(member));
        members
    }

    fn examine(&self, member: &mut Member) {
        let subject = self.subject(member.placed, member.crd.is_some());
        if !is_examined(&subject) {
            return;
        }
        let config = subject.config;
        if subject.object.is_among(&config.skip_kinds) && !subject.object.is_among(&config.reject_kinds) {
            member.standing = Standing::Skipped;
            return;
        }
        match catch_unwind(AssertUnwindSafe(|| Examined::new(subject, member.crd, &self.checker.schemas))) {
            Ok(examined) => member.examined = examined,
            Err(_) => member.has_crashed = true,
        }
        member.standing = match subject.is_validated() && subject.object.is_manifest() {
            true if member.examined.lacks_schema || member.has_crashed => Standing::Unvalidated,
            true => Standing::Validated,
            false => Standing::Examined,
        };
    }

    /// For each member, what `look` makes of its surroundings; `Err` where that panicked.
    pub fn look_around<T: Default + Send>(
        &self,
        members: &[Member],
        look: impl Fn(&Around) -> T + Sync,
    ) -> Vec<std::thread::Result<T>> {
        let masked =
            members.iter().map(|it| Placed { object: it.examined.object(it.placed.object), ..it.placed });
        let subjects: Vec<Placed> = masked.collect();
        let scene =
            Scene::new(&self.checker.store, &self.part.world, &self.checker.config.clusters, &subjects);
        let look_from = |(member, &placed): (&Member, &Placed)| {
            if member.standing == Standing::Skipped || !has_around_checks(placed.object.kind) {
                return Ok(T::default());
            }
            let subject = self.subject(placed, member.crd.is_some());
            catch_unwind(AssertUnwindSafe(|| look(&Around::new(subject, placed, &scene))))
        };
        members.par_iter().zip(&subjects).with_min_len(OBJECTS_PER_JOB).map(look_from).collect()
    }

    fn subject<'s>(&'s self, placed: Placed<'s>, has_crd: bool) -> Subject<'s> {
        let Checker { config, store, .. } = self.checker;
        Subject {
            object: placed.object,
            unit: placed.unit,
            cluster: self.clusters.of(placed.unit),
            config,
            store,
            has_crd,
        }
    }

    fn record_objects(&self, ledger: &mut Ledger<'a>) {
        let members = self.members();
        let around = self.look_around(&members, hits_around);
        for (member, around) in members.into_iter().zip(around) {
            let Placed { object, unit, .. } = member.placed;
            let file = object.origin().file;
            if member.has_crashed || around.is_err() {
                let name = paths::display(self.checker.store.path(file), &self.checker.base);
                let why =
                    format!("vpalint failed on {} {}; please report this", object.kind_name(), object.name());
                ledger.failures.push((name, why));
            }
            if member.standing != Standing::Context && self.focus.reports(Some(unit), [file].into_iter()) {
                ledger.objects.push((object, member.standing));
            }
            let mut hits = member.examined.hits;
            hits.extend(around.unwrap_or_default());
            drop_echoes(&mut hits);
            self.keep(ledger, Some(unit), Some(object), hits);
        }
    }

    fn record_texts(&self, ledger: &mut Ledger<'a>) {
        let Checker { store, config, .. } = self.checker;
        let ids = self.part.world.files_of(store, &self.focus.units);
        let is_reported = |&id: &_| self.focus.reports(None, [id].into_iter());
        let instructed: Vec<&Unit> =
            self.focus.units.iter().copied().filter(|unit| self.focus.is_instructed(unit)).collect();
        let ids = ids.into_iter().filter(is_reported).chain(self.part.world.files_of(store, &instructed));
        let files: Vec<&File> = ids.map(|id| store.file(id)).collect();
        let cases_of = |&file: &&'a File| {
            let hits = Hit::gather(|check, out| {
                if let Check::Text(run) = check {
                    run(&Text { file, config }, out);
                }
            });
            hits.into_iter().filter_map(|mut hit| {
                let object = holder(file, &hit);
                object.iter().for_each(|object| find_paths(&object.node, std::slice::from_mut(&mut hit)));
                let is_skipped = object.is_some_and(|object| object.is_among(&config.skip_kinds));
                (!is_skipped).then(|| Case { unit: None, object, hits: vec![hit] })
            })
        };
        ledger.cases.par_extend(files.par_iter().with_min_len(OBJECTS_PER_JOB).flat_map_iter(cases_of));
        ledger.files.extend(files);
    }

    fn keep(
        &self,
        ledger: &mut Ledger<'a>,
        unit: Option<&'a Unit>,
        object: Option<&'a Object>,
        mut hits: Vec<Hit>,
    ) {
        hits.retain(|hit| self.focus.reports(unit, hit.spans().map(|span| span.file)));
        if !hits.is_empty() {
            ledger.cases.push(Case { unit, object, hits });
        }
    }
}

fn by_kind<'a>(crds: impl Iterator<Item = Crd<'a>>) -> FxHashMap<(&'a str, &'a str), Crd<'a>> {
    crds.map(|crd| ((crd.group(), crd.kind()), crd)).collect()
}

/// The object in whose text a hit lies. A document that does not parse has none.
fn holder<'a>(file: &'a File, hit: &Hit) -> Option<&'a Object> {
    let (objects, span) = (&file.content().objects, hit.draft.span);
    let before = &objects[..objects.partition_point(|object| object.origin().start <= span.start)];
    before
        .last()
        .filter(|_| file.content().errors.binary_search_by_key(&span.start, |it| it.span.start).is_err())
}

/// Whether any rule reports on the object. All else in a repository is context, or no manifest.
fn is_examined(subject: &Subject) -> bool {
    let (object, config) = (subject.object, subject.config);
    let has = |key| object.node.get(key).is_some();
    let looks_like_manifest =
        || object.is_manifest() || (has("metadata") && has("kind") != has("apiVersion"));
    object.kind.is_validated()
        || matches!(object.kind, Kind::NodePool | Kind::NodeClaim | Kind::NodeClass | Kind::ResourceGraph)
        || subject.has_crd
        || subject.is_in_stream()
        || (config.checks_every_kind()
            && looks_like_manifest()
            && !matches!(subject.unit.kind, UnitKind::Component))
        || object.is_among(&config.reject_kinds)
        || (object.kind == Kind::Other && near_miss(object).is_some())
}
