use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "target-kind-case",
    severity: Error,
    summary: "`targetRef.kind` is a built-in kind in the wrong case",
    why: "A lower-case `deployment` still resolves, so recommendations appear, but pods are matched by the \
          exact kind and none is ever changed. Other spellings do not resolve at all. It is a warning where \
          the VPA is Off and gets its recommendations.",
    example: &["
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: web}
 spec:
-  targetRef: {apiVersion: apps/v1, kind: deployment, name: web}
+  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}"],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let Some(target) = neighbours.target else { return };
    let Some((meant, node)) = neighbours.miscased(&target).zip(target.node.get("kind")) else { return };
    let resolves =
        matches!(target.kind, "deployment" | "statefulset" | "replicaset" | "replicationcontroller");
    let effect = if resolves { "gets recommendations and never applies them" } else { "finds no target" };
    let draft = Draft::at(node, format!("with the kind `{}`, this VPA {effect}", target.kind))
        .help(format!("write `{meant}`"));
    let repair = Repair::respell(neighbours.subject.store, node, meant).map(Repair::risky);
    out.push(draft.repair(repair).severity_if(resolves && vpa.mode == Mode::Off, Warning));
}
