//! Finds workloads that set `spec.replicas` although a scaler chooses their replica count.

use crate::deploy::{Applier, ReplicaDrift, Search};
use crate::load::Store;
use crate::model::Workload;
use crate::rules::prelude::*;
use crate::source::Span;

pub static RULE: Rule = Rule {
    id: "replicas-with-scaler",
    severity: Warning,
    summary: "A scaled workload also sets `spec.replicas`",
    why: "Flux and Argo CD apply the written count again and again, and each time they undo what the \
          scaler chose. The finding is only info if just kubectl or helm applies the workload. It is also \
          info if the difference is ignored but a sync still resets the count, as with Argo CD's \
          `ignoreDifferences` alone. The rule is quiet if both `ignoreDifferences` and \
          `RespectIgnoreDifferences=true` are set.",
    example: &[
        "
 # file: web/web.yaml",
        HPA,
        NEXT,
        "
 apiVersion: apps/v1
 kind: Deployment
 metadata: {name: web}
 spec:
-  replicas: 3
   selector: {matchLabels: {app: web}}
 # file: argocd/web.yaml
 apiVersion: argoproj.io/v1alpha1
 kind: Application
 metadata: {name: web}
 spec:
   source: {repoURL: https://example.com/shop.git, path: web}",
    ],
    checks: &[Check::WithNeighbours(SCALERS, |neighbours, out| {
        out.extend(check(neighbours))
    })],
};

fn check(neighbours: &Neighbours) -> Option<Draft> {
    let scaler = neighbours.first_scaler()?;
    let workload = neighbours.workload?;
    let replicas = workload
        .replicas()
        .filter(|replicas| !replicas.is_masked() && !replicas.is_collection())?;
    let count = replicas.as_int();
    let is_left_alone =
        scaler.pause().is_some() || (count == Some(0) && scaler.is_stopped_by_zero());
    let is_agreed =
        scaler.is_pinned() && !scaler.scales_to_zero() && count == scaler.max_replicas();
    // The count of a workload that was read from a cluster is the one that the scaler chose.
    let is_live = neighbours.subject.is_in_stream()
        && workload
            .object
            .node
            .at("metadata.resourceVersion")
            .is_some();
    if is_left_alone || is_agreed || is_live {
        return None;
    }
    let applier = Applier::of(neighbours.found?.unit);
    let drift = applier.map(|applier| neighbours.add_ons.replica_drift(applier, workload.object));
    let (effect, alternative) = match applier.zip(drift) {
        Some((_, ReplicaDrift::Kept)) => return None,
        Some((_, ReplicaDrift::NotSearched)) => {
            neighbours
                .lookup
                .note_bound(neighbours.placed, Search::IgnoreRules);
            return None;
        }
        Some((applier, ReplicaDrift::Corrected)) if applier.is_argo() => (
            "Argo CD resets it at every sync".into(),
            "; or list it in `ignoreDifferences`, with its `group`, and set `RespectIgnoreDifferences=true`",
        ),
        Some((applier, ReplicaDrift::Overlooked)) if applier.is_argo() => (
            "a sync resets it although the difference is ignored".into(),
            "; or add `RespectIgnoreDifferences=true` to `syncOptions`",
        ),
        Some((applier, drift)) if applier.0.kind == Kind::HelmRelease => {
            let effect = match drift {
                ReplicaDrift::Corrected => "Flux's drift detection resets it at every interval",
                ReplicaDrift::Overlooked => {
                    "a Helm upgrade resets it although drift detection ignores it"
                }
                _ => "Flux resets it at every Helm upgrade",
            };
            (effect.into(), "")
        }
        Some((applier, _)) => (
            format!(
                "{} resets it whenever it applies the workload",
                applier.tool()
            ),
            "",
        ),
        None => ("every apply resets it".to_string(), ""),
    };
    let message = format!(
        "{} chooses the replica count of {}, and {effect}",
        scaler.describe(),
        workload.describe()
    );
    // In a chart, the finding points at the key: the template's line must go, whatever value it
    // prints.
    let mut draft = if workload.object.is_from_chart {
        Draft::at_key(replicas, message)
    } else {
        let repair = removal(neighbours.subject.store, &workload, replicas);
        Draft::at(replicas, message).repair(repair)
    };
    draft = draft.related_to(neighbours.target?.name_node, "the scaler's target");
    if let Some(applier) = applier {
        draft = draft.related_to(applier.0.name_node(), "this applies the workload");
    }
    let help = format!(
        "leave `{}` out while the scaler is on, knowing that the next apply may drop to one pod once{alternative}",
        replicas.key
    );
    let is_routine = matches!(
        drift,
        Some(ReplicaDrift::Corrected | ReplicaDrift::ResetByUpgrade)
    );
    Some(draft.help(help).severity_if(!is_routine, Info))
}

/// Gives a fix that removes `replicas`, if it has a line to itself in the workload's own manifest.
/// Removing the line from a patch would only bring back the count in the patch's base.
fn removal(store: &Store, workload: &Workload, replicas: &Node) -> Option<Repair> {
    let key = replicas.key_span;
    let source = &store.file(replicas.span.file).source;
    let (before, after) = source.text.split_at_checked(key.start as usize)?;
    let start = before.trim_end_matches(' ').len();
    if !before[..start].ends_with(['\n', '\r']) {
        return None;
    }
    let line = start..before.len() + after.find(['\n', '\r']).unwrap_or(after.len());
    let entry = source
        .text
        .get(key.start as usize..replicas.span.end as usize)?;
    let is_whole_line =
        source.text[line.clone()].split('#').next()?.trim() == entry && !entry.contains('&');
    let is_own = key.file == workload.object.origin().file && replicas.span.file == key.file;
    let has_siblings = workload.object.node.entries_at("spec").nth(1).is_some();
    let end = source.text[line.start..]
        .find('\n')
        .map_or(source.text.len(), |at| line.start + at + 1);
    if !is_whole_line || !is_own || !has_siblings || workload.replicas_path != "spec.replicas" {
        return None;
    }
    let title = "Remove `replicas`; the next apply may drop to one pod once";
    let edit = (Span::new(key.file, line.start..end), String::new());
    Some(Repair::new(title, vec![edit]).risky())
}
