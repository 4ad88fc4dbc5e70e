//! Runs the rules that read a file's text, such as those on syntax and repeated keys.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::hits::{Hit, ObjectHits, RawResults, find_paths};
use crate::check::setup::{Context, Selection};
use crate::deploy::{Unit, Workspace};
use crate::load::{File, Store};
use crate::model::{Crd, Kind, Object};
use crate::rules::{Check, Stage, Text};
use crate::source::{FileId, Span};

/// Smaller batches are not worth handing to another thread.
const FILES_PER_JOB: usize = 16;

pub fn record<'a>(
    context: &'a Context,
    workspace: &Workspace,
    selection: &Selection<'a>,
    results: &mut RawResults<'a>,
) {
    let Context { store, scope, .. } = context;
    let ids = workspace.files_of(store, &selection.units);
    let is_reported = |&id: &_| selection.reports(None, [id].into_iter());
    let instructed: Vec<&Unit> = selection
        .units
        .iter()
        .copied()
        .filter(|unit| selection.is_instructed(unit))
        .collect();
    let ids = ids
        .into_iter()
        .filter(is_reported)
        .chain(workspace.files_of(store, &instructed));
    let files: Vec<&File> = ids.map(|id| store.file(id)).collect();
    let crds = crds_by_file(store, workspace, &selection.units);
    let passed_over: FxHashSet<Span> = selection
        .units
        .iter()
        .flat_map(|unit| unit.passed_over())
        .map(|passed| passed.origin)
        .collect();
    let hits_of = |&file: &&'a File| {
        let hits = Hit::gather(Stage::Text, Kind::Other, |check, out| {
            if let Check::Text(run) = check {
                run(
                    &Text {
                        file,
                        scope,
                        crds: crds.get(&file.id).map_or(&[], Vec::as_slice),
                    },
                    out,
                );
            }
        });
        let mut groups: Vec<ObjectHits> = Vec::new();
        for hit in hits {
            let object = enclosing_object(file, &hit);
            let is_same_object = |group: &&mut ObjectHits| matches!((group.object, object), (Some(one), Some(other)) if std::ptr::eq(one, other));
            match groups.last_mut().filter(is_same_object) {
                Some(group) => group.hits.push(hit),
                None => groups.push(ObjectHits {
                    unit: None,
                    object,
                    hits: vec![hit],
                    clusters: Vec::new(),
                }),
            }
        }
        groups.retain_mut(|group| match group.object {
            Some(object) => {
                find_paths(&object.node, &mut group.hits);
                !scope.skips(object) && !passed_over.contains(&object.origin())
            }
            None => file.is_too_large() || !workspace.is_expectation(store, file.id),
        });
        groups
    };
    results.hits.par_extend(
        files
            .par_iter()
            .with_min_len(FILES_PER_JOB)
            .flat_map_iter(hits_of),
    );
    results.files.extend(files);
}

/// Maps each file with a syntax error or a repeated key to the CRDs of the units that read it.
fn crds_by_file<'a>(
    store: &Store,
    workspace: &Workspace,
    units: &[&'a Unit],
) -> FxHashMap<FileId, Vec<Crd<'a>>> {
    let mut crds: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for &unit in units {
        let unit_crds: Vec<Crd> = unit.objects().iter().filter_map(Crd::of).collect();
        if unit_crds.is_empty() {
            continue;
        }
        let files = workspace.files_of(store, &[unit]);
        let has_text_fault = |&id: &FileId| {
            let content = store.file(id).parsed();
            !(content.errors.is_empty() && content.repeated_keys.is_empty())
        };
        for id in files.into_iter().filter(has_text_fault) {
            crds.entry(id).or_default().extend(&unit_crds);
        }
    }
    crds
}

/// Finds the object in whose text a hit lies. Gives `None` for a document that does not parse.
fn enclosing_object<'a>(file: &'a File, hit: &Hit) -> Option<&'a Object> {
    let objects = &file.parsed().objects;
    let span = hit.draft.span;
    let before = &objects[..objects.partition_point(|object| object.origin().start <= span.start)];
    before.last().filter(|_| {
        file.parsed()
            .errors
            .binary_search_by_key(&span.start, |error| error.span.start)
            .is_err()
    })
}
