//! Reports a target whose selector also matches the pods of another workload.

use crate::deploy::{Search, UnitObject};
use crate::model::{Scaler, Target, Workload};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "selector-overlap",
    severity: Warning,
    summary: "The target's selector also matches the pods of another workload",
    why: "The VPA's recommender finds pods by their labels alone, and pools their usage by \
          container name, so the other workload skews the recommendation. If the two workloads \
          share no container name, this is info. An HPA averages over all matching pods, including \
          those of Jobs, and stops scaling if another HPA selects them too. For an HPA, the \
          finding is info if it measures no pod, or if the other workload is a Helm or Argo CD \
          hook.",
    example: &[
        VPA,
        NEXT,
        DEPLOYMENT,
        NEXT,
        "
 apiVersion: apps/v1
 kind: Deployment
 metadata: {name: worker}
 spec:
   selector: {matchLabels: {role: worker}}
   template:
-    metadata: {labels: {app: web, role: worker}}
+    metadata: {labels: {app: worker, role: worker}}
     spec:
       containers: [{name: app, image: web}]",
    ],
    checks: &[Check::WithNeighbours(WITH_TARGET, |neighbours, out| {
        out.extend(find_overlap(neighbours))
    })],
};

fn find_overlap(neighbours: &Neighbours) -> Option<Draft> {
    let (found, workload) = neighbours.found.zip(neighbours.workload)?;
    let selector = workload
        .selector()
        .filter(|selector| !selector.is_empty())?;
    let borrows_template = |borrower: &Workload, lender: &Workload| {
        borrower.referenced_deployment().and_then(Node::text) == Some(lender.object.name())
    };
    let is_separate = |other: &Workload| {
        let is_same =
            other.kind() == workload.kind() && other.object.name() == workload.object.name();
        let is_child = other.object.node.at("metadata.ownerReferences").is_some();
        !other.object.uncertain
            && !is_same
            && !is_child
            && !borrows_template(&workload, other)
            && !borrows_template(other, &workload)
    };
    let shared_container_name = |other: &Workload| {
        let theirs: rustc_hash::FxHashSet<_> = other
            .containers()
            .filter_map(|container| container.name())
            .collect();
        workload
            .containers()
            .filter_map(|container| container.name())
            .find(|name| theirs.contains(name))
    };
    let selected = neighbours.lookup.selected_by(found, &selector, false);
    let others = neighbours
        .lookup
        .bounded(neighbours.placed, Search::Selected, selected)
        .filter(|&selected| neighbours.lookup.are_together(neighbours.placed, selected))
        .map(|selected| Workload::new(selected.object));
    let mut others = others.filter(is_separate);
    let (other, effect) = match Scaler::of(neighbours.placed.object) {
        None => {
            let other = others.min_by_key(|other| shared_container_name(other).is_none())?;
            let skews = |name| format!(", whose usage skews the recommendation for `{name}`");
            (
                other,
                shared_container_name(&other).map_or(String::new(), skews),
            )
        }
        Some(_)
            if neighbours
                .partners
                .iter()
                .any(|partner| partner.object.kind == Kind::Vpa) =>
        {
            let others: Vec<Workload> = others.collect();
            // If a container name is shared, the VPA's finding already reports the same cause.
            if others
                .iter()
                .any(|other| shared_container_name(other).is_some())
            {
                return None;
            }
            most_harmful_to_scaler(neighbours, &mut others.into_iter())?
        }
        Some(_) => most_harmful_to_scaler(neighbours, &mut others)?,
    };
    let message = format!(
        "the selector of {} also matches the pods of {}{effect}",
        workload.describe(),
        other.describe()
    );
    let draft = Draft::at(neighbours.target?.name_node, message)
        .related_to(other.pod_labels()?, "these labels match too");
    Some(
        draft
            .help("select on a label that only the target's pods have")
            .severity_if(effect.is_empty(), Info),
    )
}

/// Gives the workload that disturbs a horizontal scaler most, with a clause for the message that
/// says how. The clause is empty if the workload does no harm.
fn most_harmful_to_scaler<'a>(
    neighbours: &Neighbours<'a>,
    others: &mut dyn Iterator<Item = Workload<'a>>,
) -> Option<(Workload<'a>, String)> {
    let scaler = neighbours.first_scaler()?;
    let effect = |other: &Workload<'a>| {
        let scales_other = |autoscaler: &UnitObject| {
            Scaler::of(autoscaler.object).is_some()
                && Target::of(autoscaler.object).is_some_and(|target| target.has_kind(other.kind()))
        };
        let is_hook = ["helm.sh/hook", "argocd.argoproj.io/hook"]
            .iter()
            .any(|key| other.object.annotation(key).is_some());
        let is_stopped = other.replicas().and_then(Node::as_int) == Some(0);
        if neighbours
            .lookup
            .autoscalers_of(neighbours.placed, other.object.name(), scales_other)
            .next()
            .is_some()
        {
            ", which has a scaler of its own, so Kubernetes stops scaling"
        } else if scaler.measures_pods() && !is_hook && !is_stopped {
            ", which count toward its metrics"
        } else {
            ""
        }
    };
    others
        .map(|other| (other, effect(&other).to_string()))
        .min_by_key(|(_, effect)| effect.is_empty())
}
