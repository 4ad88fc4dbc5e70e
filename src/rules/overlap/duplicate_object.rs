use rustc_hash::FxHashMap;

use crate::deploy::UnitKind;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "duplicate-object",
    severity: Error,
    summary: "One unit holds two different autoscalers with the same kind, namespace and name",
    why: "A cluster holds one object of a name. Helm and kustomize refuse the pair or keep only one, so a \
          workload is left without its autoscaler. Loose files are quiet, since they may be alternatives, and \
          so is a stream, where the second object is an update.",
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
    let is_known = |it: &&Object| {
        it.kind.is_autoscaler()
            && !it.uncertain
            && !it.name().is_empty()
            && !it.name_node().unknown
            && !view.scope.skips(it)
    };
    let mut first_by_id = FxHashMap::default();
    for object in view.unit.objects().iter().filter(is_known) {
        let first = *first_by_id
            .entry((object.kind, object.namespace(), object.name()))
            .or_insert(object);
        let spec = |it: &Object| it.node.get("spec").map(Node::to_json);
        if !std::ptr::eq(first, object) && spec(first) != spec(object) {
            let message = format!(
                "there is another {} {}, and only one of them can exist",
                object.kind_name(),
                object.qualified_name()
            );
            let mut draft =
                Draft::at(object.name_node(), message).also(first.name_node(), "the other one");
            draft.unit_object = Some(view.position_of(object));
            out.push(draft.help("give each its own name"));
        }
    }
}
