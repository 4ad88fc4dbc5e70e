//! Reports a target whose `kind` is a built-in kind in the wrong case, such as `deployment`.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "target-kind-case",
    severity: Error,
    summary: "The target's `kind` is a built-in kind in the wrong case",
    why: "A VPA still finds its target under a lower-case kind such as `deployment`, so \
          recommendations appear. But pods are matched by the exact kind, so no pod is ever \
          changed. Other spellings, such as `Statefulset`, find no target at all. If the VPA is \
          Off and does get its recommendations, this is a warning. An HPA or a ScaledObject can \
          scale a kind that is written all in lower case, and fails on any other wrong spelling.",
    example: &["
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: web}
 spec:
-  targetRef: {apiVersion: apps/v1, kind: deployment, name: web}
+  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}"],
    checks: &[Check::WithNeighbours(WITH_TARGET, check)],
};

fn check(neighbours: &Neighbours, out: &mut Drafts) {
    let Some(target) = neighbours.target else {
        return;
    };
    let Some((meant, node)) = neighbours.miscased(&target).zip(target.node.get("kind")) else {
        return;
    };
    let vpa = Vpa::of(neighbours.placed.object);
    let resolves = matches!(
        target.kind,
        "deployment" | "statefulset" | "replicaset" | "replicationcontroller"
    );
    let effect = if resolves {
        "gets recommendations and never applies them"
    } else {
        "finds no target"
    };
    let draft = Draft::at(
        node,
        format!(
            "with the kind `{}`, this {} {effect}",
            target.kind,
            neighbours.noun()
        ),
    )
    .help(format!("write `{meant}`"));
    let repair = Repair::respell(neighbours.subject.store, node, meant).risky();
    let draft = draft.repair(repair).severity_if(
        resolves && vpa.is_some_and(|vpa| vpa.mode == UpdateMode::Off),
        Warning,
    );
    out.push(if neighbours.placed.object.kind == Kind::ScaledObject {
        draft.refused_by(KedaWebhook)
    } else {
        draft
    });
}
