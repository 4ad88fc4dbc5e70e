//! Reports an object whose kind `--reject` forbids.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "prohibited-kind",
    severity: Error,
    summary: "The kind is one that `--reject` forbids",
    why: "As in kubeconform, `--reject` takes kinds that must not be in the input, each as `Kind` or \
          `apiVersion/Kind`.",
    example: &["
 # file: .vpalint.yaml
 reject: [Secret]
 # file: settings.yaml
 apiVersion: v1
-kind: Secret
+kind: ConfigMap
 metadata: {name: web}"],
    checks: &[Check::Identity(check)],
};

fn check(subject: &Subject, out: &mut Drafts) {
    let object = subject.object;
    if let Some(kind) = object
        .node
        .get("kind")
        .filter(|_| subject.scope.prohibits(object))
    {
        let draft = Draft::at(
            kind,
            format!("prohibited resource kind {}", object.kind_name()),
        );
        out.push(
            draft
                .help("remove the object, or take its kind out of `--reject`")
                .keeps_value(),
        );
    }
}
