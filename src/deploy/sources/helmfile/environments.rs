//! Finds the environments of a helmfile, and reads it once under each name.
//!
//! The names are known only once the helmfile and its bases are read, so the first reading is that
//! of `default`, which helmfile always accepts. A template may define the others only when it is
//! asked for one, so a made-up name is tried as well.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::nested::releases_of;
use super::parts::{DEFAULT_ENVIRONMENT, FixedParts, Parts};
use super::reader::{MOST_STEPS, Reader};
use super::release::PlannedRelease;
use crate::load::Store;
use crate::render::helm::UNKNOWN_MARK;
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, Span};

/// A name that no repository uses. The paths that lack a file under it show where names go.
const PROBE: &str = "vpalint-any-environment";
/// How many environments are read at the same time. Each of them may take all the steps that are
/// left, so this also limits the work that is done past that bound.
const ENVIRONMENTS_PER_BATCH: usize = 4;

/// All that one helmfile deploys.
#[derive(Default)]
pub struct Deployment {
    pub releases: Vec<PlannedRelease>,
    pub unread: Vec<Unrendered>,
    /// Every file that was read for it.
    pub files: FxHashSet<FileId>,
    pub has_environments: bool,
}

struct Search<'a> {
    store: &'a Store,
    steps_left: usize,
    parts: Parts,
    /// Each name, with the helmfiles that define it.
    definitions: IndexMap<String, Vec<FileId>>,
    deployment: Deployment,
}

/// What one helmfile gives under one environment's name.
struct Outcome {
    /// This is `None` if the helmfile lacks the environment.
    releases: Option<Vec<PlannedRelease>>,
    unread: Vec<Unrendered>,
    files: FxHashSet<FileId>,
    definitions: IndexSet<(String, FileId), FxBuildHasher>,
    new_parts: FixedParts,
    steps: usize,
}

pub fn read_all(store: &Store, entry: FileId) -> Deployment {
    let mut search = Search {
        store,
        steps_left: MOST_STEPS,
        parts: Parts::default(),
        definitions: IndexMap::new(),
        deployment: Deployment::default(),
    };
    search.add(search.read(entry, DEFAULT_ENVIRONMENT));
    let mut default_releases = std::mem::take(&mut search.deployment.releases);
    let default_unread = std::mem::take(&mut search.deployment.unread);
    search.probe(entry);
    search.read_named_environments(entry);
    let mut deployment = search.deployment;
    let names = search.definitions;
    deployment.has_environments = names.keys().any(|name| name != DEFAULT_ENVIRONMENT);
    let is_default_used = names.is_empty() || names.contains_key(DEFAULT_ENVIRONMENT);
    if !is_default_used {
        // A team that names its environments hardly deploys `default`. It counts only for the
        // releases that would otherwise go unmentioned.
        let seen: FxHashSet<Span> = deployment.releases.iter().map(|other| other.at).collect();
        default_releases.retain(|release| release.is_certain && !seen.contains(&release.at));
    }
    if is_default_used || !default_releases.is_empty() {
        deployment.unread.extend(default_unread);
    }
    if search.steps_left == 0 {
        // Every file and release after the last step has the same report, so one stands for all.
        deployment
            .unread
            .retain(|why| why.cause != Cause::PastBound);
        let reader = Reader::new(store, DEFAULT_ENVIRONMENT, 0, &search.parts);
        let exhausted = reader.spend(0, Span::new(entry, 0..0));
        deployment.unread.extend(exhausted.err());
    }
    deployment.releases.splice(..0, default_releases);
    deployment
}

impl Search<'_> {
    fn read_named_environments(&mut self, entry: FileId) {
        // Reading one environment can bring up further names, so the map grows while it is visited.
        let mut visited = 0;
        while visited < self.definitions.len() {
            let end = self.definitions.len().min(visited + ENVIRONMENTS_PER_BATCH);
            let names = self.definitions[visited..end].keys();
            let names = names.filter(|name| *name != DEFAULT_ENVIRONMENT);
            let names: Vec<String> = names.cloned().collect();
            visited = end;
            let outcomes: Vec<_> = names
                .par_iter()
                .map(|name| self.read(entry, name))
                .collect();
            for (name, outcome) in names.iter().zip(outcomes) {
                let helmfiles = self.definitions[name].clone();
                if !self.add(outcome) {
                    // Such an environment is deployed by naming the inner helmfile with `--file`.
                    for helmfile in helmfiles.into_iter().filter(|helmfile| *helmfile != entry) {
                        self.add(self.read(helmfile, name));
                    }
                }
                if self.steps_left == 0 {
                    return;
                }
            }
        }
    }

    fn read(&self, helmfile: FileId, name: &str) -> Outcome {
        let mut reader = Reader::new(self.store, name, self.steps_left, &self.parts);
        Outcome {
            releases: releases_of(&mut reader, helmfile),
            steps: self.steps_left - reader.steps_left.get(),
            unread: reader.unread,
            files: reader.all_files,
            definitions: reader.environments,
            new_parts: reader.new_parts,
        }
    }

    /// Adds what a helmfile deploys in one environment. Gives false if it lacks the environment.
    fn add(&mut self, outcome: Outcome) -> bool {
        self.steps_left = self.steps_left.saturating_sub(outcome.steps);
        self.parts.fixed.extend(outcome.new_parts);
        self.deployment.files.extend(outcome.files);
        add_definitions(&mut self.definitions, &outcome.definitions);
        let Some(releases) = outcome.releases else {
            return false;
        };
        self.deployment.releases.extend(releases);
        self.deployment.unread.extend(outcome.unread);
        true
    }

    /// Finds the names that a helmfile shows only under another name than `default`. It may define
    /// them then. Or it accepts any name and reads a file such as
    /// `envs/{{ .Environment.Name }}.yaml`, and each file that fits is an environment.
    fn probe(&mut self, entry: FileId) {
        let uses_name = |id: &FileId| {
            let text = &self.store.file(*id).source.text;
            text.contains(".Environment.Name")
        };
        if !self.deployment.files.iter().any(uses_name) {
            return;
        }
        let mut reader = Reader::new(self.store, PROBE, self.steps_left, &self.parts);
        let accepts_any_name = releases_of(&mut reader, entry).is_some();
        add_definitions(&mut self.definitions, &reader.environments);
        let unmatched = reader.unmatched.iter().filter(|_| accepts_any_name);
        let mut fitting = unmatched.map(|path| names_fitting(&reader, path, entry));
        let names = fitting.find(|names| !names.is_empty());
        self.steps_left = reader.steps_left.get();
        let Some(names) = names else { return };
        // `default` was defined only because it was asked for.
        self.definitions.shift_remove(DEFAULT_ENVIRONMENT);
        for name in names {
            self.definitions.entry(name).or_insert_with(|| vec![entry]);
        }
    }
}

fn add_definitions(
    definitions: &mut IndexMap<String, Vec<FileId>>,
    found: &IndexSet<(String, FileId), FxBuildHasher>,
) {
    for (name, helmfile) in found {
        if name.contains(UNKNOWN_MARK) || name.contains(PROBE) {
            continue;
        }
        let helmfiles = definitions.entry(name.clone()).or_default();
        if !helmfiles.contains(helmfile) {
            helmfiles.push(*helmfile);
        }
    }
}

/// Gives each name that makes an existing file of `path`, when it stands in place of the probe.
fn names_fitting(reader: &Reader, path: &Path, entry: FileId) -> Vec<String> {
    let text = path.to_string_lossy();
    let Some((before, after)) = text.split_once(PROBE) else {
        return Vec::new();
    };
    let (directory, prefix) = before
        .rsplit_once(std::path::is_separator)
        .unwrap_or_default();
    let suffix = after
        .split(std::path::is_separator)
        .next()
        .unwrap_or_default();
    let directory = Path::new(directory);
    let pattern = format!("{prefix}*{}", after.replace(PROBE, "*"));
    let mut names = Vec::new();
    let found = reader.expand(directory, &pattern, Span::new(entry, 0..0));
    for path in found.unwrap_or_default() {
        // A file that every environment reads, such as `common.yaml`, is no environment itself.
        let id = reader.store.find(&path);
        if id.is_some_and(|id| reader.all_files.contains(&id)) {
            continue;
        }
        let name = || {
            let first = path.strip_prefix(directory).ok()?.iter().next()?.to_str()?;
            first.strip_prefix(prefix)?.strip_suffix(suffix)
        };
        names.extend(name().filter(|name| !name.is_empty()).map(String::from));
    }
    names
}
