//! Runs all rules of a pass, and records their hits.
//!
//! Objects come first, and then texts, units and installs. Last comes the input that could not be
//! read, since it is reported only where no rule has reported it.

use rayon::prelude::*;
use thin_vec::ThinVec;

use super::fetched::FoundIn;
use super::pass::{Member, Pass};
use super::stages::hits_with_neighbours;
use super::supplied_charts;
use super::{notes, texts};
use crate::check::adjust::are_only_counted;
use crate::check::hits::{
    Hit, HitKey, ObjectHits, RawResults, charts, drop_duplicates, find_paths, keys_of, variables,
};
use crate::check::setup::{Context, Focus};
use crate::check::unread::{answers, gaps, unrecognised};
use crate::deploy::{CutSearch, Unit, UnitObject};
use crate::finding::Severity;
use crate::load::ValidationLevel;
use crate::model::{Kind, Object};
use crate::rules::input::not_checked;
use crate::rules::{Check, Neighbours, Stage, UnitView};
use crate::source::{Span, paths};

impl<'a> Pass<'a> {
    /// Runs every rule, and adds the hits and the notes to `results`.
    pub fn record(mut self, results: &mut RawResults<'a>) {
        let first_new = results.hits.len();
        let examined = self
            .in_each_cluster(|pass| pass.record_objects(results))
            .concat();
        if !self.selection.units.is_empty() {
            self.record_hits(results, None, None, self.broken_policies());
        }
        texts::record(self.context, self.input.workspace, &self.selection, results);
        self.leave_fetched_texts(results, first_new);
        self.record_units(results);
        self.in_each_cluster(|pass| pass.record_installs(results));
        self.record_unread(results, first_new);
        results
            .passed_over
            .extend(notes::passed_over_lines(self.context, &self.input));
        if self.context.config.verbose {
            let units = self.selection.with_broken_roots(
                &self.context.store,
                &self.context.scope,
                self.input.workspace,
                &examined,
            );
            results
                .notes
                .extend(notes::unit_notes(self.context, &units));
        }
    }

    /// Calls `run` with each named cluster in focus, and then with the rest.
    fn in_each_cluster<T>(&mut self, mut run: impl FnMut(&Self) -> T) -> Vec<T> {
        let mut outcomes = Vec::new();
        for focus in self.clusters.every_focus() {
            self.clusters.focus = focus;
            outcomes.push(run(self));
        }
        self.clusters.focus = Focus::Every;
        outcomes
    }

    /// Moves the hits in the text of fetched files to the repository. A third party's comments
    /// and templates are not reported on.
    fn leave_fetched_texts(&self, results: &mut RawResults<'a>, first_new: usize) {
        let store = &self.context.store;
        if store.has_fetched() {
            results.files.retain(|file| !store.is_fetched(file.id));
            for group in &mut results.hits[first_new..] {
                self.found_in(group.unit, group.object)
                    .move_to_repository(&mut group.hits);
            }
        }
    }

    fn found_in(&self, unit: Option<&'a Unit>, object: Option<&'a Object>) -> FoundIn<'a> {
        FoundIn {
            store: &self.context.store,
            workspace: self.input.workspace,
            unit,
            object,
        }
    }

    /// Runs the rules that check an install of the VPA.
    fn record_installs(&self, results: &mut RawResults<'a>) {
        self.clusters.visit_installs(|unit, install, siblings| {
            let mut hits = Hit::gather(Stage::Install, Kind::Other, |check, out| {
                if let Check::Install(run) = check {
                    run(install, siblings, out);
                }
            });
            if hits.is_empty() {
                return;
            }
            let origin = install.object.as_ref().map(|object| object.origin());
            let object = unit
                .objects()
                .iter()
                .find(|object| Some(object.origin()) == origin);
            if let Some(object) = object {
                find_paths(&object.node, &mut hits);
            }
            self.record_hits(results, Some(unit), object, hits);
        });
    }

    /// Reports the input that never reached a rule. The hits of this pass start at the index
    /// `first_new`.
    fn record_unread(&self, results: &mut RawResults<'a>, first_new: usize) {
        let store = &self.context.store;
        let workspace = self.input.workspace;
        let hits = results.hits[first_new..]
            .iter()
            .flat_map(|group| &group.hits);
        let reported = hits
            .filter(|hit| hit.severity() > Severity::Info)
            .map(|hit| hit.moved_from.unwrap_or(hit.draft.span))
            .collect();
        let mut broken_elsewhere = Vec::new();
        for (unit, hit) in answers::answer_all(self.context, workspace, &self.selection, &reported)
        {
            let is_broken = hit.severity() == Severity::Error;
            let span = hit.draft.span;
            self.record_hits(results, unit, None, vec![hit]);
            if is_broken && !self.selection.reports(unit, [span.file].into_iter()) {
                broken_elsewhere.push((unit, span));
            }
        }
        for (unit, hit) in answers::beside_broken(store, &self.selection, &broken_elsewhere) {
            self.record_hits(results, Some(unit), None, vec![hit]);
        }
        for (unit, hit) in unrecognised::find(store, workspace, &self.selection.units) {
            self.record_hits(results, Some(unit), None, vec![hit]);
        }
    }

    /// Runs the rules that compare a member with its neighbours. Gives either the hits to report,
    /// or the keys of the hits that are only counted.
    fn check_with_neighbours(
        &self,
        member: &Member,
        neighbours: &Neighbours,
    ) -> (Vec<Hit>, ThinVec<HitKey>) {
        let mut hits = hits_with_neighbours(neighbours);
        let is_alone = member.examined.hits.is_empty() && self.input.named.is_none();
        if hits.is_empty() || !is_alone || !are_only_counted(self.context, member.placed, &hits) {
            find_paths(&neighbours.placed.object.node, &mut hits);
            return (hits, ThinVec::new());
        }
        drop_duplicates(&mut hits);
        let mut keys = ThinVec::with_capacity(hits.len());
        keys.extend(keys_of(&hits));
        (Vec::new(), keys)
    }

    /// Runs the rules on every object, and gives the units that hold a checked object.
    fn record_objects(&self, results: &mut RawResults<'a>) -> Vec<&'a Unit> {
        if self.units_in_focus().next().is_none() {
            return Vec::new();
        }
        let mut members = self.members();
        self.defer_to_mutating_webhooks(&mut members);
        self.apply_policies(&mut members);
        let checked = members
            .iter()
            .filter(|member| member.level != ValidationLevel::Context);
        let mut units: Vec<&Unit> = checked
            .map(|member| &self.input.workspace.units[member.placed.unit.position])
            .collect();
        units.dedup_by_key(|unit| unit.position);
        let (neighbours, cut_searches) = self.map_neighbours(&members, |member, neighbours| {
            self.check_with_neighbours(member, neighbours)
        });
        for CutSearch { unit, name, search } in cut_searches {
            let hit = Hit::new(
                &not_checked::RULE,
                not_checked::SEARCH_BOUND.draft(name, Some(search.what_is_lost())),
            );
            self.record_hits(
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
            let (neighbour_hits, counted) = neighbours.unwrap_or_default();
            results
                .counted
                .extend(counted.into_iter().map(|key| (key, object)));
            if hits.is_empty() {
                hits = neighbour_hits;
            } else {
                hits.extend(neighbour_hits);
            }
            drop_duplicates(&mut hits);
            self.record_hits(results, Some(unit), Some(object), hits);
        }
        units
    }

    /// Runs the rules that check a whole unit, and counts the autoscalers in charts that were not
    /// reached.
    fn record_units(&self, results: &mut RawResults<'a>) {
        let Context {
            store,
            scope,
            config,
            ..
        } = self.context;
        let workspace = self.input.workspace;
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
        // The units are spread over threads only if one of them has a release.
        let has_releases = units.iter().any(|unit| !unit.releases().is_empty());
        let units_per_job = if has_releases { 1 } else { units.len().max(1) };
        let hits: Vec<(&Unit, Hit)> = units
            .par_iter()
            .with_min_len(units_per_job)
            .flat_map_iter(hits_of)
            .collect();
        for (unit, mut hit) in hits {
            let object = hit.draft.unit_object.map(|index| &unit.objects()[index]);
            if let Some(object) = object {
                find_paths(&object.node, std::slice::from_mut(&mut hit));
            }
            self.record_hits(results, Some(unit), object, vec![hit]);
        }
        let reported: Vec<&Unit> = units
            .iter()
            .copied()
            .filter(|unit| self.selection.reports(Some(unit), std::iter::empty()))
            .collect();
        for template in results
            .unreached
            .add(store, &reported, config.explore_charts)
        {
            let hit = Hit::new(
                &not_checked::RULE,
                gaps::NOT_SWITCHED_ON.draft(Span::new(template, 0..0), None),
            );
            self.record_hits(results, None, None, vec![hit]);
        }
        let remote = workspace
            .remote_releases
            .iter()
            .filter(|&&file| self.selection.reports(None, [file].into_iter()));
        results.unreached.remote_releases += remote.count();
    }

    /// Adapts the hits to charts and to Flux's variables, and adds those that belong in the report
    /// to `results`.
    fn record_hits(
        &self,
        results: &mut RawResults<'a>,
        unit: Option<&'a Unit>,
        object: Option<&'a Object>,
        mut hits: Vec<Hit>,
    ) {
        if let Some(unit) = unit
            && !unit.releases().is_empty()
            && !hits.is_empty()
        {
            charts::adjust(&self.context.store, unit, object, &mut hits);
        }
        if let Some((unit, object)) = unit.zip(object) {
            variables::explain(&self.context.store, unit, object, &mut hits);
        }
        self.found_in(unit, object).move_to_repository(&mut hits);
        if let Some(unit) = unit {
            supplied_charts::move_to_repository(self.context, unit, &mut hits);
        }
        hits.retain(|hit| {
            self.selection
                .reports(unit, hit.spans().map(|span| span.file))
        });
        if !hits.is_empty() {
            let clusters = unit.map(|unit| self.clusters.named_in_focus(unit));
            results.hits.push(ObjectHits {
                unit,
                object,
                hits,
                clusters: clusters.unwrap_or_default(),
            });
        }
    }
}
