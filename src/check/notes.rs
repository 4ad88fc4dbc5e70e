//! What `--verbose` says of the units.

use std::collections::BTreeSet;

use super::context::Context;
use crate::deploy::{Unit, UnitKind};
use crate::model::File;
use crate::source::paths;
use crate::suggest::counted;

pub fn of_templates(context: &Context, files: &[&File]) -> BTreeSet<String> {
    let templates = files.iter().filter(|file| context.scope.counts_as_template(file));
    let advice = "it is a template; check its output, with --helm or through a pipe";
    templates
        .map(|file| format!("skipped {}: {advice}", paths::display(&file.source.path, &context.base)))
        .collect()
}

pub fn of_units(context: &Context, units: &[&Unit]) -> Vec<String> {
    let mut notes = Vec::new();
    for unit in units {
        let kind = match unit.kind {
            UnitKind::Root => "a kustomize root",
            UnitKind::GitOps(_) => "deployed by Flux or Argo CD",
            UnitKind::Loose => "loose files",
            UnitKind::LeftOut { .. } => "a file that no kustomization lists, checked alone",
            UnitKind::Component => "a kustomize component that nothing uses",
            UnitKind::Stream => "a stream",
            UnitKind::Chart(_) => "a Helm chart",
            UnitKind::Graph => "a kro graph",
        };
        let title = match unit.kind {
            UnitKind::LeftOut { .. } => context.locate(unit.start()).file,
            _ => unit.title(&context.base),
        };
        let autoscalers = unit.objects().iter().filter(|object| object.kind.is_autoscaler()).count();
        notes.push(format!("unit {title}: {kind}, {}", counted(autoscalers, "autoscaler")));
        let unrendered = unit.unrendered().iter().map(|unrendered| {
            format!("  unknown at {}: {}", context.locate(unrendered.span), unrendered.cause)
        });
        notes.extend(unrendered);
    }
    notes
}
