//! The units of one directory tree or stream, each rendered only when something asks for it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::delivery::{self, Delivery};
use super::kustomize::Recipes;
use super::plan::{self, ChartOutput};
use super::unit::{Rendered, Source};
use super::{Mentions, Store, Survey, Unit, UnitKind, helm, installs, stream};
use crate::config::Config;
use crate::model::Install;
use crate::source::FileId;

/// How many times Flux and Argo CD objects may deploy or change further ones.
const DELIVERY_ROUNDS: usize = 8;

#[derive(Default)]
pub struct World {
    pub units: Vec<Unit>,
    /// Charts that did not render, and why.
    pub failures: BTreeMap<PathBuf, String>,
    recipes: Recipes,
    /// Schemas were given, so every kind is checked.
    every_kind: bool,
}

impl World {
    pub fn of_stream(store: &Store, name: &str, bytes: &[u8]) -> World {
        let files = stream::split(store, name, bytes, PathBuf::from);
        let unit = Unit::of_files(store, name.as_ref(), UnitKind::Stream, files);
        World { units: vec![unit], every_kind: true, ..World::default() }
    }

    pub fn of_survey(store: &Store, survey: &Survey, config: &Config) -> World {
        let every_kind =
            !(config.schema_locations.is_empty() && config.crds.is_empty() && config.reject_kinds.is_empty());
        let mut world = World { recipes: Recipes::of_survey(store, survey), every_kind, ..World::default() };
        let charts = if config.helm {
            helm::render_charts(store, survey, config, &mut world.failures)
        } else {
            Vec::new()
        };
        world.plan(store, survey, &charts);
        world
    }

    /// Flux and Argo CD objects define units, and are themselves rendered as part of units.
    fn plan(&mut self, store: &Store, survey: &Survey, charts: &[ChartOutput]) {
        let mut deliveries: Vec<(Arc<Delivery>, usize)> = Vec::new();
        for _ in 0..DELIVERY_ROUNDS {
            self.units = plan::units(store, survey, &self.recipes, &deliveries, charts);
            let declaring = self.render_where(store, |unit| unit.mentions.contains(Mentions::GITOPS));
            let found = delivery::declared_in(store, survey, &declaring);
            if found.iter().map(|it| it.key).eq(deliveries.iter().map(|(it, _)| it.key)) {
                return;
            }
            let drafts = found.iter().map(|delivery| delivery.recipe(store, survey)).collect();
            deliveries = found.into_iter().map(Arc::new).zip(self.recipes.add(store, drafts)).collect();
        }
    }

    pub fn checks_every_kind(&self) -> bool {
        self.every_kind
    }

    /// Renders on this thread.
    pub fn render<'a>(&self, store: &Store, unit: &'a Unit) -> &'a Rendered {
        unit.render(store, &self.recipes, self.every_kind)
    }

    /// Renders on all threads; not to be called from a parallel loop.
    pub fn render_where(&self, store: &Store, is_wanted: impl Fn(&Unit) -> bool) -> Vec<&Unit> {
        let wanted: Vec<&Unit> = self.units.iter().filter(|unit| is_wanted(unit)).collect();
        let pending: Vec<&Unit> = wanted.iter().copied().filter(|unit| !unit.is_rendered()).collect();
        let files = self.files_of(store, &pending).into_iter().map(|id| store.file(id));
        let (large, small): (Vec<_>, Vec<_>) = files.partition(|file| file.is_large());
        large.iter().for_each(|file| file.parse_on_all_threads());
        small.par_iter().with_min_len(8).for_each(|file| _ = file.content());
        pending.par_iter().with_min_len(4).for_each(|unit| _ = self.render(store, unit));
        wanted
    }

    /// Each file that rendering these units reads, once.
    pub fn files_of(&self, store: &Store, units: &[&Unit]) -> Vec<FileId> {
        let (mut files, mut roots) = (Vec::new(), Vec::new());
        for unit in units {
            match &unit.source {
                Source::Recipe(recipe) => roots.push(*recipe),
                Source::Files(own) => files
                    .extend(own.iter().filter(|&&id| unit.needs(store.file(id).mentions, self.every_kind))),
            }
        }
        let mut seen = FxHashSet::default();
        let listed = self.recipes.reachable(roots).into_iter().flat_map(|index| self.recipes[index].files());
        files.extend(listed.filter(|&id| seen.insert(id)));
        files
    }

    /// For each unit, whether it reads one of `files`. With `as_instructions`, only as a
    /// kustomization, a patch or the like.
    pub fn readers(&self, files: &FxHashSet<FileId>, as_instructions: bool) -> Vec<bool> {
        let recipes = self.recipes.reading(files, as_instructions);
        let reads = |unit: &Unit| {
            let is_declared_there = match &unit.kind {
                UnitKind::Delivered(delivery) => files.contains(&delivery.span.file),
                UnitKind::Chart(chart) => files.contains(chart),
                _ => false,
            };
            is_declared_there
                || match &unit.source {
                    Source::Recipe(recipe) => recipes[*recipe],
                    Source::Files(own) => !as_instructions && own.iter().any(|id| files.contains(id)),
                }
        };
        self.units.iter().map(reads).collect()
    }

    /// Drops what was rendered from a file whose text has changed. False if the change may alter
    /// the units themselves, so that the world must be made anew.
    pub fn forget(&mut self, file: FileId) -> bool {
        let files = FxHashSet::from_iter([file]);
        let readers = self.readers(&files, false);
        self.recipes.forget(&files);
        let affected = self.units.iter_mut().zip(readers).filter_map(|(unit, reads)| reads.then_some(unit));
        affected.fold(true, |is_settled, unit| {
            unit.rendered.take();
            is_settled && !unit.mentions.contains(Mentions::GITOPS)
        })
    }

    /// Every VPA install, with the unit that holds it.
    pub fn installs(&self, store: &Store) -> Vec<(&Unit, Install)> {
        installs::find(
            store,
            &self.render_where(store, |unit| unit.mentions.intersects(Mentions::GITOPS | Mentions::INSTALL)),
        )
    }
}
