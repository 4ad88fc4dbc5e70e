//! Finds the units that read no named file, and may still have a finding with a label in one.

use std::ffi::OsStr;

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::deploy::{Unit, UnitKind, UnitObject, Vicinity, Workspace, is_custom_resource};
use crate::load::{CheckScope, File, Mentions, Store};
use crate::model::{Authentication, HttpScaler, Kind, KindRole, Object, Target, Trigger};
use crate::source::FileId;

/// The most names and namespaces that all files are searched for. More would make the search slow.
const MOST_SEARCHED_NAMES: usize = 32;

/// The names, namespaces and directories of the units that read a named file. Another unit must
/// share one of them to have a finding with a label in that file.
pub struct Reach<'a> {
    is_relevant: bool,
    has_stack: bool,
    is_only_charts: bool,
    namespaces: FxHashSet<Option<&'a str>>,
    names: FxHashSet<&'a str>,
    directories: FxHashSet<&'a OsStr>,
    /// This is `None` if a named file may shape something that holds for a whole cluster.
    vicinity: Option<Vicinity<'a>>,
}

impl<'a> Reach<'a> {
    /// `may_show` tells whether an object of the units may have text in a named file.
    pub fn of(
        store: &'a Store,
        units: &[&'a Unit],
        may_show: impl Fn(&UnitObject) -> bool,
    ) -> Self {
        let objects = || {
            units
                .iter()
                .flat_map(|unit| unit.objects())
                .filter(|object| object.is_manifest())
        };
        let placed = units.iter().flat_map(|&unit| UnitObject::all_in(unit));
        let is_looked_up =
            |object: &Object| object.kind != Kind::Other || is_custom_resource(object);
        let shown: Vec<UnitObject> = placed
            .filter(|placed| is_looked_up(placed.object) && may_show(placed))
            .collect();
        let is_cluster_wide = |placed: &UnitObject| {
            is_definition_or_stack(placed.object)
                || (placed.object.kind == Kind::TriggerAuthentication
                    && Authentication(placed.object).is_cluster_wide())
                || placed.unit.mentions.contains(Mentions::INSTALL)
        };
        Reach {
            is_relevant: objects().next().is_some(),
            has_stack: objects().any(is_definition_or_stack),
            is_only_charts: units.iter().all(|unit| {
                matches!(unit.kind, UnitKind::Release(_))
                    || !unit.objects().iter().any(Object::is_manifest)
            }),
            namespaces: objects().map(Object::namespace).collect(),
            names: objects().map(Object::name).collect(),
            directories: units
                .iter()
                .map(|unit| unit.directory.as_os_str())
                .collect(),
            vicinity: (!shown.iter().any(is_cluster_wide))
                .then(|| Vicinity::of(store, shown.into_iter())),
        }
    }

    /// Tells for each unit whether it is worth rendering, to learn if it `touches` the named files.
    pub fn candidates(
        &self,
        store: &Store,
        scope: &CheckScope,
        workspace: &Workspace,
        is_reader: &[bool],
    ) -> Vec<bool> {
        let mentions_names = self
            .files_that_mention_names(store)
            .filter(|_| scope.uses_prefilter)
            .map(|files| workspace.readers(&files, false));
        let may_matter = |unit: &Unit| {
            let is_unrelated = mentions_names
                .as_ref()
                .is_some_and(|is_reader| !is_reader[unit.position]);
            // Flux and a chart can make names that are in no file, so a search cannot rule them
            // out. A chart that nothing places has names of its own.
            let is_declared = match &unit.kind {
                UnitKind::Release(release) if release.is_unplaced() && self.is_only_charts => {
                    return false;
                }
                UnitKind::Release(release) => !release.is_unplaced(),
                kind => matches!(kind, UnitKind::GitOps(_)),
            };
            let may_scale = unit
                .mentions
                .intersects(Mentions::REPORTED - Mentions::CRD - Mentions::SILENCE);
            self.is_relevant
                && !is_reader[unit.position]
                && unit.mentions.intersects(Mentions::REPORTED)
                && (self.is_beside(unit) || (may_scale && (is_declared || !is_unrelated)))
        };
        let is_compared = |object: &Object| {
            object.kind.is_autoscaler()
                || object.kind == Kind::TriggerAuthentication
                || HttpScaler::of(object).is_some()
        };
        let Some(vicinity) = self.vicinity.as_ref().filter(|_| scope.uses_prefilter) else {
            return workspace.units.iter().map(may_matter).collect();
        };
        let is_release = |unit: &Unit| unit.release().is_some();
        let is_near = vicinity.units_with(
            workspace,
            |unit| is_release(unit) && may_matter(unit),
            is_compared,
        );
        let is_candidate = |unit: &Unit| match is_release(unit) {
            true => is_near[unit.position],
            false => may_matter(unit),
        };
        workspace.units.iter().map(is_candidate).collect()
    }

    /// Finds the files that contain one of the names or namespaces, so that the other files need
    /// not be parsed. Gives `None` if no search can tell, or if the search would be slow.
    fn files_that_mention_names(&self, store: &Store) -> Option<FxHashSet<FileId>> {
        let words = self
            .namespaces
            .iter()
            .copied()
            .chain(self.names.iter().map(|&name| Some(name)));
        let finders: Vec<Finder> = words
            .map(|word| word.map(Finder::new))
            .collect::<Option<_>>()?;
        let mentions_one = |file: &&File| {
            finders
                .iter()
                .any(|finder| finder.find(file.source.text.as_bytes()).is_some())
        };
        if finders.len() > MOST_SEARCHED_NAMES {
            return None;
        }
        let files = store.par_files().filter(mentions_one);
        Some(files.map(|file| file.id).collect())
    }

    fn is_beside(&self, unit: &Unit) -> bool {
        (self.has_stack && unit.mentions.contains(Mentions::STACK))
            || self.directories.contains(unit.directory.as_os_str())
    }

    /// Tells whether a rendered unit may have a finding with a label in a named file.
    pub fn touches(&self, unit: &Unit) -> bool {
        let is_near = |autoscaler: &Object| {
            self.namespaces.contains(&autoscaler.namespace())
                || Target::of(autoscaler).is_some_and(|target| self.names.contains(target.name))
                || Trigger::all_in(autoscaler).any(|trigger| {
                    trigger
                        .authentication()
                        .is_some_and(|(_, name)| self.names.contains(name))
                })
        };
        self.is_beside(unit)
            || unit
                .objects()
                .iter()
                .filter(|object| object.kind.is_autoscaler())
                .any(is_near)
    }
}

fn is_definition_or_stack(object: &Object) -> bool {
    object.kind == Kind::Crd
        || object.kind.role().is_some_and(KindRole::is_stack)
        || object.group() == "kro.run"
}
