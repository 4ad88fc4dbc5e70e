//! Writes what a run says beside its findings: why a named file is passed over, and, with
//! `--verbose`, what the units are.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::setup::{Context, InputView};
use crate::check::unread::gaps;
use crate::deploy::{ClusterPaths, Unit, UnitKind};
use crate::load::{File, Headers};
use crate::render::Cause;
use crate::render::helm::ReleaseBasis;
use crate::source::{FileId, FileType, Span, paths};
use crate::suggest::{counted, first_names, listed};

/// The most file names in one line. A git hook may name hundreds of files.
const MOST_NAMES: usize = 5;

pub fn skipped_template_notes(context: &Context, files: &[&File]) -> BTreeSet<String> {
    let templates = files
        .iter()
        .filter(|file| context.scope.counts_as_template(file));
    let advice = "it is a template; pipe its output to vpalint";
    templates
        .map(|file| {
            format!(
                "skipped {}: {advice}",
                paths::display(&file.source.path, &context.base)
            )
        })
        .collect()
}

/// Explains which named files have no part in the check, with one line for each reason.
pub fn passed_over_lines(context: &Context, input: &InputView) -> Vec<String> {
    let Some(named) = &input.named else {
        return Vec::new();
    };
    let store = &context.store;
    let workspace = input.workspace;
    let rendered = || workspace.units.iter().filter(|unit| unit.is_rendered());
    let applied: Vec<&Unit> = rendered().filter(|unit| unit.is_applied()).collect();
    let mut in_use: FxHashSet<FileId> = workspace.files_of(store, &applied).into_iter().collect();
    in_use.extend(applied.iter().flat_map(|unit| unit.declaring_files()));
    in_use.extend(
        workspace
            .unread
            .iter()
            .map(|unrendered| unrendered.span.file),
    );
    in_use.extend(workspace.values_of_unseen_charts.keys());
    in_use.extend(&workspace.files_with_cluster_settings);
    let passed_over: FxHashMap<Span, &str> = rendered()
        .flat_map(Unit::passed_over)
        .map(|passed| (passed.origin, passed.purpose))
        .collect();
    let why_passed_over = |file: &File| {
        let content = file.parsed();
        let mut objects = content.objects.iter().filter(|object| {
            object
                .node
                .get("kind")
                .or(object.node.get("apiVersion"))
                .is_some()
        });
        if paths::name_of(&file.source.path) == paths::CONFIG_FILE.as_bytes() {
            None
        } else if let Some(FileType::Program(language)) =
            FileType::of_file(&file.source.path, &file.source.text)
        {
            Some(format!(
                "it is {} and declares no autoscaler",
                language.name()
            ))
        } else if content.is_template {
            objects
                .next()
                .is_none()
                .then(|| "it is a template".to_string())
        } else if !content.errors.is_empty() {
            let no_crds = &[];
            let is_manifest = Headers::of(&file.source.text).is_manifest()
                || context.scope.checks_text(file, no_crds);
            (!is_manifest).then(|| "it does not parse, and is no manifest".into())
        } else {
            let purposes: Option<Vec<_>> = objects
                .map(|object| passed_over.get(&object.origin()))
                .collect();
            match purposes?.first() {
                Some(purpose) => Some(format!("it is {purpose}")),
                None => Some("it holds no Kubernetes object".into()),
            }
        }
    };
    let mut names_by_reason: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in named.difference(&in_use).map(|&id| store.file(id)) {
        if let Some(reason) = why_passed_over(file) {
            names_by_reason
                .entry(reason)
                .or_default()
                .insert(paths::display(&file.source.path, &context.base));
        }
    }
    names_by_reason
        .into_iter()
        .map(|(reason, names)| passed_over_line(&names, &reason))
        .collect()
}

/// Writes a line such as `Passed over a.yaml: it holds no Kubernetes object.`
pub fn passed_over_line(names: &BTreeSet<String>, reason: &str) -> String {
    let shown = first_names(names, MOST_NAMES);
    let each = if names.len() > 1 { "each of " } else { "" };
    format!("Passed over {each}{shown}: {reason}.")
}

/// Describes each unit for `--verbose`: what it is, and which of its parts were not rendered.
pub fn unit_notes(context: &Context, units: &[&Unit]) -> Vec<String> {
    let clusters = ClusterPaths::new(&context.store, &context.config);
    let mut notes = Vec::new();
    for unit in units {
        let kind = match unit.kind {
            UnitKind::Root => "a kustomize root",
            UnitKind::GitOps(_) => "deployed by Flux or Argo CD",
            UnitKind::Loose => "loose files",
            UnitKind::LeftOut { .. } => "a file that is checked alone",
            UnitKind::Component => "a kustomize component that nothing uses",
            UnitKind::Stream => "a stream",
            UnitKind::Chart(_) => "a Helm chart",
            UnitKind::Release(ref deployed) => match deployed.release.basis {
                ReleaseBasis::Declared => "a release of a chart",
                ReleaseBasis::Guessed { .. } => "a guessed release of a chart",
                ReleaseBasis::Explored { .. } => "a template that was switched on",
            },
            UnitKind::Graph => "a kro graph",
        };
        let title = title(context, unit);
        let autoscalers = unit
            .objects()
            .iter()
            .filter(|object| object.kind.is_autoscaler())
            .count();
        notes.push(format!(
            "unit {title}: {kind}, {}",
            counted(autoscalers, "autoscaler")
        ));
        let names = clusters.names_of(unit);
        if !names.is_empty() {
            notes.push(format!("  in {}", listed(names, "and")));
        }
        let unrendered = unit.unrendered().iter().map(|unrendered| {
            let cause = match unrendered.cause {
                Cause::BesideChart | Cause::InstallsChart => "a Helm chart is deployed with it",
                Cause::DataPlugin => "a plugin that makes Secrets or ConfigMaps is not run",
                Cause::Cycle => "the kustomization includes itself",
                other => gaps::of(other).map_or("the text cannot be read", |gap| gap.cause),
            };
            format!("  unknown at {}: {cause}", context.locate(unrendered.span))
        });
        notes.extend(unrendered);
        let passed_over = unit.passed_over().iter();
        notes.extend(passed_over.map(|passed| {
            format!(
                "  passed over {}: it is {}",
                context.locate(passed.origin),
                passed.purpose
            )
        }));
        let faults = unit
            .releases()
            .iter()
            .flat_map(|rendered| &rendered.report.faults);
        // The message could quote a value from a Secret.
        let has_secret = unit
            .releases()
            .iter()
            .any(|rendered| !rendered.release.secret_layers.is_empty());
        for fault in faults {
            let why = if has_secret {
                String::new()
            } else {
                format!(": {}", fault.message)
            };
            notes.push(format!("  stopped at {}{why}", context.locate(fault.span)));
        }
    }
    notes
}

/// Gives the name under which a unit is listed. A file that is checked alone goes by its own name.
pub fn title(context: &Context, unit: &Unit) -> String {
    match unit.kind {
        UnitKind::LeftOut { .. } => context.locate(unit.start()).file,
        _ => unit.title(&context.base),
    }
}
