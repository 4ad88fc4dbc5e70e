//! What `--verbose` says of the units.

use std::collections::BTreeSet;

use super::Checker;
use super::judge::locate;
use super::tally::is_autoscaler_template;
use crate::deploy::{File, Unit, UnitKind};
use crate::source::paths;
use crate::suggest::counted;

pub fn of_templates(checker: &Checker, files: &[&File]) -> BTreeSet<String> {
    let templates = files.iter().filter(|file| is_autoscaler_template(file));
    let advice = "it is a template; check its output, with --helm or through a pipe";
    templates
        .map(|file| format!("skipped {}: {advice}", paths::display(&file.source.path, &checker.base)))
        .collect()
}

pub fn of_units(checker: &Checker, units: &[&Unit]) -> Vec<String> {
    let mut notes = Vec::new();
    for unit in units {
        let kind = match unit.kind {
            UnitKind::Root => "a kustomize root",
            UnitKind::Delivered(_) => "deployed by Flux or Argo CD",
            UnitKind::Loose => "loose files",
            UnitKind::LeftOut { .. } => "a file that no kustomization lists, checked alone",
            UnitKind::Component => "a kustomize component that nothing uses",
            UnitKind::Stream => "a stream",
            UnitKind::Chart(_) => "a Helm chart",
            UnitKind::Graph => "a kro graph",
        };
        let title = match unit.kind {
            UnitKind::LeftOut { .. } => locate(checker, unit.start()).file,
            _ => unit.title(&checker.base),
        };
        let autoscalers = unit.objects().iter().filter(|object| object.kind.is_autoscaler()).count();
        notes.push(format!("unit {title}: {kind}, {}", counted(autoscalers, "autoscaler")));
        let gaps = unit
            .gaps()
            .iter()
            .map(|gap| format!("  unknown at {}: {}", locate(checker, gap.span), gap.cause));
        notes.extend(gaps);
    }
    notes
}
