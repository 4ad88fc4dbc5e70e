//! Declares the releases that `helm install`, `helm upgrade` and `helm template` make in shell
//! scripts, Makefiles, Taskfiles, `package.json` and the files of CI systems. Nothing is run.
//!
//! The reader of each format hands the scripts of a job to `shell/`. `variants.rs` repeats that for
//! each value that matters, and `release.rs` makes a release of each call that was found.

mod circleci;
mod format;
mod github;
mod gitlab;
mod helm_command;
mod invocation;
mod lone_commands;
mod longer_patterns;
mod make;
mod matrix;
mod mentions;
mod package_json;
mod places;
mod release;
mod shell;
mod taskfile;
mod unknowns;
mod variants;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::declarations::Declarations;
use super::installation::not_followed;
use super::source::{Repository, Round, Source};
use crate::deploy::units::DeployedRelease;
use crate::render::helm::{Layer, ReleaseBasis};
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, Span, paths};
use format::Format;
use mentions::installing_lines;
use places::Places;
use shell::Context;
use variants::Found;

pub struct CommandLines;

impl Source for CommandLines {
    fn reads(&self, path: &Path, text: &str) -> bool {
        Format::of_file(path, text).is_some()
    }

    /// Drops each preview that only repeats a real release, or the guess with a chart's defaults.
    fn declare_from_objects(&self, _round: &Round, declarations: &mut Declarations) {
        let is_preview = |deployed: &DeployedRelease| {
            deployed.declared_by.is_none()
                && matches!(deployed.release.basis, ReleaseBasis::Guessed { .. })
        };
        if !declarations.releases.iter().any(is_preview) {
            return;
        }
        let real = declarations
            .releases
            .iter()
            .filter(|deployed| !is_preview(deployed));
        let layers = real.flat_map(|deployed| &deployed.release.layers);
        let given: FxHashSet<FileId> = layers.map(Layer::file).collect();
        let is_given = |layer: &Layer| matches!(layer, Layer::File(id) if given.contains(id));
        declarations.releases.retain(|deployed| {
            !is_preview(deployed) || !deployed.release.layers.iter().all(is_given)
        });
    }

    fn declare_from_files(&self, repository: &Repository, declarations: &mut Declarations) {
        if !repository.takes_declared_releases() {
            return;
        }
        let files = read_all(repository);
        let mut urls: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        let mut called = FxHashSet::default();
        for (_, found) in &files {
            for (name, url) in &found.repositories {
                urls.entry(name)
                    .or_default()
                    .insert(url.trim_end_matches('/'));
            }
            let invocations = found.variants.iter().map(|variant| &variant.invocation);
            called.extend(
                invocations
                    .filter(|call| !call.is_uncalled)
                    .map(|call| call.span),
            );
        }
        let mut reported = FxHashSet::default();
        for (id, found) in &files {
            let places = Places::new(repository.store, *id, &repository.tree.root);
            // Another file tells the URL of a name only if all files agree on it.
            let url_of = |alias: &str| {
                let own = found.repositories.iter().find(|(name, _)| name == alias);
                let agreed = urls.get(alias).filter(|urls| urls.len() == 1);
                let agreed = agreed.and_then(|urls| urls.first().copied());
                own.map(|(_, url)| url.as_str())
                    .or(agreed)
                    .map(String::from)
            };
            let mut unread = found.unread.clone();
            for variant in &found.variants {
                if variant.invocation.is_uncalled && called.contains(&variant.invocation.span) {
                    continue;
                }
                match release::installation(repository.store, &places, *id, variant, &url_of) {
                    Ok(installation) => installation.declare(repository, declarations),
                    Err(why) => unread.push(why),
                }
            }
            for variant in &found.guesses {
                // The call is `not-checked` already, so only a chart in sight adds to that.
                if let Ok(mut guess) =
                    release::installation(repository.store, &places, *id, variant, &url_of)
                    && let Some(chart) = &guess.chart.path
                    && places.has(&chart.join("Chart.yaml"))
                {
                    guess.is_preview = true;
                    guess.declare(repository, declarations);
                }
            }
            unread.retain(|why| reported.insert(why.clone()));
            declarations.unread.extend(unread);
        }
    }
}

/// Reads each file that names Helm. One that a Makefile or a pipeline includes is read through that.
fn read_all(repository: &Repository) -> Vec<(FileId, Found)> {
    let store = repository.store;
    let mut entries = Vec::new();
    let mut parts = Vec::new();
    for &id in &repository.tree.tool_files {
        let source = &store.file(id).source;
        let Some(format) = Format::of_file(&source.path, &source.text) else {
            continue;
        };
        let places = Places::new(store, id, &repository.tree.root);
        let entry = format.entry_point(&places, &source.path);
        match entry.and_then(|path| store.load(&path, &source.path).ok()) {
            Some(entry) if entry != id => {
                entries.push((entry, format));
                parts.push((id, format));
            }
            _ => entries.push((id, format)),
        }
    }
    entries.sort_by(|one, other| paths::compare(store.path(one.0), store.path(other.0)));
    entries.dedup_by_key(|(id, _)| *id);
    let read = |(id, format)| (id, read_file(repository, id, format));
    let mut files: Vec<(FileId, Found)> = entries.into_par_iter().map(read).collect();
    parts.retain(|(id, _)| !files.iter().any(|(_, found)| found.sources.contains(id)));
    files.par_extend(parts.into_par_iter().map(read));
    files
}

fn read_file(repository: &Repository, id: FileId, format: Format) -> Found {
    let store = repository.store;
    let context = Context::new(store, id, Places::new(store, id, &repository.tree.root));
    let file = store.file(id);
    let mut found = Found::default();
    let mut report_lines = |why: &str| {
        for line in installing_lines(&file.source.text) {
            found.unread.push(not_followed(Span::new(id, line), why));
        }
    };
    let root = || file.root().filter(|_| file.content().errors.is_empty());
    match format {
        Format::Script => found.add_job(&context, &[], &|shell| shell.run_file(id)),
        Format::Makefile => make::read(&context, id, &mut found),
        Format::Program(tool) => {
            lone_commands::read_text(&context, &context.whole_file(id), tool, &mut found);
        }
        // A test's commands, as in a step of Chainsaw, install nothing that stays.
        Format::OtherYaml if context.places.is_in_test() => {}
        Format::OtherYaml => {
            lone_commands::report_ready_made_steps(&context, &mut found);
            for document in &file.content().objects {
                let tool = "a command in a YAML file";
                lone_commands::read_yaml(&context, &document.node, false, tool, &mut found);
            }
        }
        _ => match (format, root()) {
            (_, None) => report_lines("the file that holds it does not parse"),
            (Format::GitHub, Some(root)) => github::read(&context, root, &mut found),
            (Format::CircleCi, Some(root)) => circleci::read(&context, root, &mut found),
            (Format::Taskfile, Some(root)) => taskfile::read(&context, root, &mut found),
            (Format::PackageJson, Some(root)) => package_json::read(&context, root, &mut found),
            (Format::Pipeline(tool), Some(root)) => {
                lone_commands::report_ready_made_steps(&context, &mut found);
                lone_commands::read_yaml(&context, root, true, tool, &mut found);
            }
            (_, Some(_)) => gitlab::read(&context, id, &mut found),
        },
    }
    if context.is_past_bound() {
        let first = file
            .source
            .text
            .find("helm")
            .map_or(0..0, |start| start..start + 4);
        let why = Unrendered::new(Cause::PastBound, Span::new(id, first));
        found
            .unread
            .push(why.because("a script nests too deeply, or has too many variants"));
    }
    if context.places.is_in_test() {
        found
            .variants
            .retain(|variant| !variant.invocation.command.is_dry);
    }
    found
}
