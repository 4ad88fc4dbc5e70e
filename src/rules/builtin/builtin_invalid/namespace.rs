//! Namespaces, with the labels that Pod Security Admission reads. That plugin is on by default.

use super::field::{Field, Syntax, syntax};
use super::syntax::{FINALIZER, is_digits};

const POLICY_VERSION: Syntax = syntax(
    "a version of the Pod Security Standards",
    |it| {
        it == "latest"
            || it
                .strip_prefix("v1.")
                .is_some_and(|it| is_digits(it) && (it == "0" || !it.starts_with('0')))
    },
    "write `latest`, or a release such as `v1.34`",
);

pub fn namespace(root: Field) {
    root.at("spec.finalizers")
        .items()
        .for_each(|it| it.shaped(&FINALIZER));
    for label in root.at("metadata.labels").entries() {
        match label.key().strip_prefix("pod-security.kubernetes.io/") {
            Some("enforce" | "audit" | "warn") => {
                _ = label.among(&["privileged", "baseline", "restricted"])
            }
            Some("enforce-version" | "audit-version" | "warn-version") => {
                label.shaped(&POLICY_VERSION)
            }
            _ => {}
        }
    }
}
