//! Reports a `targetRef.name` that no workload can have.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "target-name-invalid",
    severity: Error,
    summary: "`targetRef.name` cannot be the name of any workload",
    why: "The target is looked up by its exact name in the VPA's own namespace. The cluster \
          accepts an empty name, a pattern such as `web-*` or a name such as `shop/web`, but the \
          VPA then scales nothing.",
    example: &[r#"
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: web}
 spec:
-  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web-*}
+  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web-api}
   updatePolicy: {updateMode: "Off"}"#],
    checks: &[Check::VpaAlone(check)],
};

fn check(vpa: &Vpa, _: &Subject, out: &mut Drafts) {
    let Some(node) = vpa
        .object
        .node
        .at("spec.targetRef.name")
        .filter(|_| !vpa.object.uncertain)
    else {
        return;
    };
    let help = match node.as_str() {
        Some("") => "name the workload",
        Some(name) if name.contains(['*', '?']) => {
            "patterns are not matched; write one VPA for each workload"
        }
        Some(name) if name.contains('/') => {
            "write the bare name, and put the VPA in the workload's namespace"
        }
        Some(name) if name.contains(char::is_whitespace) => {
            "remove the white space; a VPA has one target"
        }
        _ => return,
    };
    out.push(
        Draft::at(
            node,
            format!(
                "no workload can be named \"{}\"",
                node.text().unwrap_or_default()
            ),
        )
        .help(help),
    );
}
