use crate::deploy::Search;
use crate::model::{Scaler, Target, Workload};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "selector-overlap",
    severity: Warning,
    summary: "The target's selector also matches the pods of another workload",
    why: "The recommender finds pods by labels alone, and pools their usage by container name, so the other \
          workload skews the recommendation. It is info when the two share no container name. An HPA \
          averages over all matching pods, those of Jobs too, and stops if another HPA selects them. That is \
          info where it measures no pod, or the other workload is a hook.",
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
        out.extend(overlap(neighbours))
    })],
};

fn overlap(neighbours: &Neighbours) -> Option<Draft> {
    let (found, workload) = neighbours.found.zip(neighbours.workload)?;
    let selector = workload
        .selector()
        .filter(|selector| !selector.is_empty())?;
    let borrows = |a: &Workload, b: &Workload| {
        a.borrowed_from().and_then(Node::text) == Some(b.object.name())
    };
    let is_separate = |other: &Workload| {
        let is_same =
            other.kind() == workload.kind() && other.object.name() == workload.object.name();
        let is_child = other.object.node.at("metadata.ownerReferences").is_some();
        !other.object.uncertain
            && !is_same
            && !is_child
            && !borrows(&workload, other)
            && !borrows(other, &workload)
    };
    let shared_name = |other: &Workload| {
        let theirs: rustc_hash::FxHashSet<_> =
            other.containers().filter_map(|it| it.name()).collect();
        workload
            .containers()
            .filter_map(|it| it.name())
            .find(|name| theirs.contains(name))
    };
    let selected = neighbours.lookup.selected_by(found, &selector, false);
    let others = neighbours
        .lookup
        .bounded(neighbours.placed, Search::Selected, selected)
        .filter(|&it| neighbours.lookup.are_together(neighbours.placed, it))
        .map(|it| Workload::new(it.object));
    let mut others = others.filter(is_separate);
    let (other, effect) = match Scaler::of(neighbours.placed.object) {
        None => {
            let other = others.min_by_key(|other| shared_name(other).is_none())?;
            let skews = |name| format!(", whose usage skews the recommendation for `{name}`");
            (other, shared_name(&other).map_or(String::new(), skews))
        }
        // The VPA's finding names the same cause.
        Some(_)
            if neighbours
                .partners
                .iter()
                .any(|it| it.object.kind == Kind::Vpa) =>
        {
            let others: Vec<Workload> = others.collect();
            others
                .iter()
                .all(|it| shared_name(it).is_none())
                .then_some(())?;
            gravest_for_scaler(neighbours, &mut others.into_iter())?
        }
        Some(_) => gravest_for_scaler(neighbours, &mut others)?,
    };
    let message = format!(
        "the selector of {} also matches the pods of {}{effect}",
        workload.describe(),
        other.describe()
    );
    let draft = Draft::at(neighbours.target?.name_node, message)
        .also(other.pod_labels()?, "these labels match too");
    Some(
        draft
            .help("select on a label that only the target's pods have")
            .severity_if(effect.is_empty(), Info),
    )
}

/// The workload that disturbs a horizontal scaler most, and how. The text is empty where it does no harm.
fn gravest_for_scaler<'a>(
    neighbours: &Neighbours<'a>,
    others: &mut dyn Iterator<Item = Workload<'a>>,
) -> Option<(Workload<'a>, String)> {
    let scaler = neighbours.first_scaler()?;
    let effect = |other: &Workload<'a>| {
        let scales_it = |it: &crate::deploy::UnitObject| {
            Scaler::of(it.object).is_some()
                && Target::of(it.object).is_some_and(|it| it.has_kind(other.kind()))
        };
        let is_hook = ["helm.sh/hook", "argocd.argoproj.io/hook"]
            .iter()
            .any(|it| other.object.annotation(it).is_some());
        let is_stopped = other.replicas().and_then(Node::as_int) == Some(0);
        if neighbours
            .lookup
            .autoscalers_of(neighbours.placed, other.object.name(), scales_it)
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
