//! Reports two different autoscalers of one unit that have the same kind, namespace and name.

use rustc_hash::FxHashMap;

use crate::deploy::UnitKind;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "duplicate-object",
    severity: Error,
    summary: "One unit holds two different autoscalers with the same kind, namespace and name",
    why: "A cluster can hold only one object of a given kind, namespace and name. Helm and \
          kustomize either refuse the pair or keep only one, so a workload is left without its \
          autoscaler. Loose files are not reported, because they may be alternatives. Neither is a \
          stream, where the second object is an update of the first.",
    example: &[
        CHART,
        " # file: web/templates/hpa.yaml",
        HPA,
        "
 # file: web/templates/worker-hpa.yaml
 apiVersion: autoscaling/v2
 kind: HorizontalPodAutoscaler
-metadata: {name: web}
+metadata: {name: worker}
 spec:
   scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
   maxReplicas: 10",
    ],
    checks: &[Check::Unit(check)],
};

fn check(view: &UnitView, out: &mut Drafts) {
    if !matches!(
        view.unit.kind,
        UnitKind::Root | UnitKind::GitOps(_) | UnitKind::Release(_)
    ) {
        return;
    }
    let is_known = |object: &&Object| {
        object.kind.is_autoscaler()
            && !object.uncertain
            && !object.name().is_empty()
            && !object.name_node().unknown
            && !view.scope.skips(object)
    };
    let mut first_by_id = FxHashMap::default();
    for object in view.unit.objects().iter().filter(is_known) {
        let first = *first_by_id
            .entry((object.kind, object.namespace(), object.name()))
            .or_insert(object);
        let spec = |object: &Object| object.node.get("spec").map(Node::to_json);
        if !std::ptr::eq(first, object) && spec(first) != spec(object) {
            let message = format!(
                "there is another {} {}, and only one of them can exist",
                object.kind_name(),
                object.qualified_name()
            );
            let mut draft = Draft::at(object.name_node(), message)
                .related_to(first.name_node(), "the other one");
            draft.other_object = Some(first.origin());
            draft.unit_object = Some(view.position_of(object));
            out.push(draft.help("give each its own name"));
        }
    }
}
