//! What `--verbose` says of the units.

use std::collections::BTreeSet;

use super::context::Context;
use crate::deploy::{Unit, UnitKind};
use crate::model::File;
use crate::render::helm::Basis;
use crate::source::paths;
use crate::suggest::counted;

pub fn of_templates(context: &Context, files: &[&File]) -> BTreeSet<String> {
    let templates = files.iter().filter(|file| context.scope.counts_as_template(file));
    let advice = "it is a template; pipe its output to vpalint";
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
            UnitKind::LeftOut { .. } => "a file that is checked alone",
            UnitKind::Component => "a kustomize component that nothing uses",
            UnitKind::Stream => "a stream",
            UnitKind::Chart(_) => "a Helm chart",
            UnitKind::Release(ref it) => match it.release.basis {
                Basis::Declared => "a release of a chart",
                Basis::Guessed { .. } => "a guessed release of a chart",
                Basis::Explored { .. } => "a template that was switched on",
            },
            UnitKind::Graph => "a kro graph",
        };
        let title = title(context, unit);
        let autoscalers = unit.objects().iter().filter(|object| object.kind.is_autoscaler()).count();
        notes.push(format!("unit {title}: {kind}, {}", counted(autoscalers, "autoscaler")));
        let unrendered = unit.unrendered().iter().map(|unrendered| {
            format!("  unknown at {}: {}", context.locate(unrendered.span), unrendered.cause)
        });
        notes.extend(unrendered);
        let passed_over = unit.passed_over().iter();
        notes.extend(
            passed_over.map(|(span, what)| format!("  passed over {}: it is {what}", context.locate(*span))),
        );
        let faults = unit.releases().iter().flat_map(|it| &it.report.faults);
        notes.extend(faults.map(|it| format!("  stopped at {}: {}", context.locate(it.span), it.message)));
    }
    notes
}

/// A file that is checked alone goes by its own name.
pub fn title(context: &Context, unit: &Unit) -> String {
    match unit.kind {
        UnitKind::LeftOut { .. } => context.locate(unit.start()).file,
        _ => unit.title(&context.base),
    }
}
