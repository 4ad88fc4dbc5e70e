use crate::deploy::{Applier, ReplicaDrift, Search};
use crate::load::Store;
use crate::model::Workload;
use crate::rules::prelude::*;
use crate::source::Span;

pub static RULE: Rule = Rule {
    id: "replicas-with-scaler",
    severity: Warning,
    summary: "A scaled workload also sets `spec.replicas`",
    why: "Flux and Argo CD apply the written count again and again, and each time undo what the scaler \
          chose. It is info where only kubectl or helm applies the workload, and where the difference is \
          ignored and a sync still resets it. It is quiet with both `ignoreDifferences` and \
          `RespectIgnoreDifferences=true`.",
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
    checks: &[Check::WithNeighbours(SCALERS, |it, out| {
        out.extend(check(it))
    })],
};

fn check(neighbours: &Neighbours) -> Option<Draft> {
    let (scaler, workload) = (neighbours.first_scaler()?, neighbours.workload?);
    let replicas = workload
        .replicas()
        .filter(|it| !it.is_masked() && !it.is_collection())?;
    let count = replicas.as_int();
    // An HPA leaves a workload with no replicas alone.
    let is_left_alone =
        scaler.pause().is_some() || (count == Some(0) && scaler.idle_replicas() != Some(0));
    let is_agreed =
        scaler.is_pinned() && scaler.idle_replicas() != Some(0) && count == scaler.max_replicas();
    if is_left_alone || is_agreed {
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
        Some((it, ReplicaDrift::Corrected)) if it.is_argo() => (
            "Argo CD resets it at every sync".into(),
            "; or list it in `ignoreDifferences`, with its `group`, and set `RespectIgnoreDifferences=true`",
        ),
        Some((it, ReplicaDrift::Overlooked)) if it.is_argo() => (
            "a sync resets it although the difference is ignored".into(),
            "; or add `RespectIgnoreDifferences=true` to `syncOptions`",
        ),
        Some((it, _)) => (
            format!("{} resets it whenever it applies the workload", it.tool()),
            "",
        ),
        None => ("every apply resets it".to_string(), ""),
    };
    let message = format!(
        "{} chooses the replica count of {}, and {effect}",
        scaler.describe(),
        workload.describe()
    );
    // In a template, it is the line that must go, whatever value it prints.
    let mut draft = match workload.object.is_from_chart {
        true => Draft::at_key(replicas, message),
        false => Draft::at(replicas, message).repair(removal(
            neighbours.subject.store,
            &workload,
            replicas,
        )),
    };
    draft = draft.also(neighbours.target?.name_node, "the scaler's target");
    if let Some(applier) = applier {
        draft = draft.also(applier.0.name_node(), "this applies the workload");
    }
    let help = format!(
        "leave `{}` out while the scaler is on, knowing that the next apply then drops to one pod once{alternative}",
        replicas.key
    );
    Some(
        draft
            .help(help)
            .severity_if(drift != Some(ReplicaDrift::Corrected), Info),
    )
}

/// Only for a line of its own in the workload's own manifest. Without a patch's line, its base's would hold.
fn removal(store: &Store, workload: &Workload, replicas: &Node) -> Option<Repair> {
    let (key, source) = (replicas.key_span, &store.file(replicas.span.file).source);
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
    (is_whole_line && is_own && has_siblings && workload.replicas_path == "spec.replicas").then(
        || Repair {
            title: "Remove `replicas`; the next apply drops to one pod once".into(),
            is_safe: false,
            edits: vec![(Span::new(key.file, line.start..end), String::new())],
        },
    )
}
