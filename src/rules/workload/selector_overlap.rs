use crate::model::Workload;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "selector-overlap",
    severity: Warning,
    summary: "The target's selector also matches the pods of another workload",
    why: "The recommender finds pods by labels alone, and pools their usage by container name, so the other \
          workload skews the recommendation. It is info when the two share no container name.",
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
    checks: &[Check::VpaWithNeighbours(|_, neighbours, out| out.extend(overlap(neighbours)))],
};

const MOST_COMPARED: usize = 32;

fn overlap(neighbours: &Neighbours) -> Option<Draft> {
    let (found, workload) = neighbours.found.zip(neighbours.workload)?;
    let selector = workload.selector().filter(|selector| !selector.is_empty())?;
    let borrows =
        |a: &Workload, b: &Workload| a.borrowed_from().and_then(Node::text) == Some(b.object.name());
    let is_separate = |other: &Workload| {
        let is_same = other.kind() == workload.kind() && other.object.name() == workload.object.name();
        let is_child = other.object.node.at("metadata.ownerReferences").is_some();
        !other.object.uncertain
            && !is_same
            && !is_child
            && !borrows(&workload, other)
            && !borrows(other, &workload)
    };
    let shared_name = |other: &Workload| {
        workload
            .containers()
            .filter_map(|it| it.name())
            .find(|name| other.containers().any(|it| it.name() == Some(name)))
    };
    let others = neighbours
        .lookup
        .selected_by(found, &selector, false)
        .take(MOST_COMPARED)
        .filter(|&it| neighbours.lookup.are_together(neighbours.placed, it))
        .map(|it| Workload::new(it.object));
    let other = others.filter(is_separate).min_by_key(|other| shared_name(other).is_none())?;
    let effect = shared_name(&other)
        .map_or(String::new(), |name| format!(", whose usage skews the recommendation for `{name}`"));
    let message = format!(
        "the selector of {} also matches the pods of {}{effect}",
        workload.describe(),
        other.describe()
    );
    let draft =
        Draft::at(neighbours.target?.name_node, message).also(other.pod_labels()?, "these labels match too");
    Some(
        draft.help("select on a label that only the target's pods have").severity_if(effect.is_empty(), Info),
    )
}
