//! Which units of a world are examined, and which of their findings are reported.

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::inputs::Part;
use crate::deploy::{Cause, File, Mentions, Store, Unit, UnitKind, World};
use crate::model::{Object, Target};
use crate::source::FileId;

const MOST_WORDS: usize = 32;

pub struct Focus<'a> {
    /// Rendered, in the world's order.
    pub units: Vec<&'a Unit>,
    named: Option<&'a FxHashSet<FileId>>,
    /// For each unit of the world: a named file is one of its kustomizations or patches.
    is_instructed: Vec<bool>,
}

impl<'a> Focus<'a> {
    pub fn new(store: &Store, part: &'a Part) -> Self {
        let world = &part.world;
        let wanted = if world.checks_every_kind() { Mentions::all() } else { Mentions::SUBJECT };
        let Some(named) = &part.named else {
            let units = world.render_where(store, |unit| unit.mentions.intersects(wanted));
            return Focus { units, named: None, is_instructed: Vec::new() };
        };
        let reads_named = world.readers(named, false);
        let reach = Reach::of(&world.render_where(store, |unit| reads_named[unit.position]));
        let speaks_of_them = reach.files_that_speak_of_them(store).map(|files| world.readers(&files, false));
        let may_matter = |unit: &Unit| {
            let is_silent = speaks_of_them.as_ref().is_some_and(|it| !it[unit.position]);
            // Flux can fill in names from files that a unit does not read.
            let is_far = is_silent && !reach.is_beside(unit) && !matches!(unit.kind, UnitKind::Delivered(_));
            reach.is_relevant && unit.mentions.intersects(Mentions::SUBJECT) && !is_far
        };
        let mut units = world.render_where(store, |unit| reads_named[unit.position] || may_matter(unit));
        units.retain(|unit| reads_named[unit.position] || reach.touches(unit));
        Focus { units, named: Some(named), is_instructed: world.readers(named, true) }
    }

    /// Its units, and the roots that would be among them if what they cannot render held an autoscaler.
    pub fn with_broken_roots(&self, store: &Store, world: &'a World) -> Vec<&'a Unit> {
        let mut units = world.render_where(store, |unit| unit.is_root() && self.named.is_none());
        units.retain(|unit| unit.gaps().iter().any(|gap| gap.cause != Cause::Chart));
        units.extend(&self.units);
        units.sort_by_key(|unit| unit.position);
        units.dedup_by_key(|unit| unit.position);
        units
    }

    /// Whether all of the unit is reported because a named file shapes it.
    pub fn is_instructed(&self, unit: &Unit) -> bool {
        self.is_instructed.get(unit.position) == Some(&true)
    }

    /// Whether something of `unit` that is written in `files` belongs in the report.
    pub fn reports(&self, unit: Option<&Unit>, mut files: impl Iterator<Item = FileId>) -> bool {
        self.named.is_none_or(|named| {
            files.any(|file| named.contains(&file)) || unit.is_some_and(|it| self.is_instructed(it))
        })
    }
}

/// What another unit must share with these for one of its findings to have a label in them.
struct Reach<'a> {
    is_relevant: bool,
    has_stack: bool,
    namespaces: FxHashSet<Option<&'a str>>,
    names: FxHashSet<&'a str>,
    directories: FxHashSet<&'a std::ffi::OsStr>,
}

impl<'a> Reach<'a> {
    fn of(units: &[&'a Unit]) -> Self {
        let objects = || units.iter().flat_map(|unit| unit.objects());
        Reach {
            is_relevant: objects().any(Object::is_manifest),
            has_stack: units.iter().any(|unit| unit.mentions.intersects(Mentions::STACK | Mentions::CRD)),
            namespaces: objects().map(Object::namespace).collect(),
            names: objects().map(Object::name).collect(),
            directories: units.iter().map(|unit| unit.directory.as_os_str()).collect(),
        }
    }

    /// Searching the text spares parsing the rest. `None` if no search can tell, or it would be slow.
    fn files_that_speak_of_them(&self, store: &Store) -> Option<FxHashSet<FileId>> {
        let words = self.namespaces.iter().copied().chain(self.names.iter().map(|&name| Some(name)));
        let finders: Vec<Finder> = words.map(|word| word.map(Finder::new)).collect::<Option<_>>()?;
        let speaks =
            |file: &&File| finders.iter().any(|finder| finder.find(file.source.text.as_bytes()).is_some());
        (finders.len() <= MOST_WORDS).then(|| store.par_files().filter(speaks).map(|file| file.id).collect())
    }

    fn is_beside(&self, unit: &Unit) -> bool {
        (self.has_stack && unit.mentions.contains(Mentions::STACK))
            || self.directories.contains(unit.directory.as_os_str())
    }

    fn touches(&self, unit: &Unit) -> bool {
        let is_near = |autoscaler: &Object| {
            self.namespaces.contains(&autoscaler.namespace())
                || Target::of(autoscaler).is_some_and(|target| self.names.contains(target.name))
        };
        self.is_beside(unit)
            || unit.objects().iter().filter(|object| object.kind.is_autoscaler()).any(is_near)
    }
}
