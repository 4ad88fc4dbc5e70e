//! Reports an autoscaler that the kustomization beside it does not list.

use crate::deploy::UnitKind;
use crate::render::Unrendered;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "not-deployed",
    severity: Info,
    summary: "The kustomization beside an autoscaler does not list it",
    why: "kustomize deploys only the files that a kustomization lists, so this autoscaler never \
          reaches the cluster from here. vpalint checks it on its own.",
    example: &[
        "
 # file: kustomization.yaml
 resources:
   - deployment.yaml
+  - vpa.yaml
 # file: deployment.yaml",
        DEPLOYMENT,
        " # file: vpa.yaml",
        VPA,
        r#"
   updatePolicy: {updateMode: "Off"}"#,
    ],
    checks: &[Check::Alone(
        &[Kind::Vpa, Kind::Hpa, Kind::ScaledObject, Kind::ScaledJob],
        check,
    )],
};

fn check(subject: &Subject, out: &mut Drafts) {
    // If the kustomization does not parse, there is no way to tell what it lists.
    if let UnitKind::LeftOut {
        kustomization: Some(kustomization),
        ..
    } = subject.unit.kind
        && Unrendered::of_file(subject.store.file(kustomization)).is_none()
    {
        let message = format!("no kustomization lists this {}", subject.object.kind_name());
        out.push(
            Draft::at(subject.object.name_node(), message)
                .help("add the file to `resources`, or delete it"),
        );
    }
}
