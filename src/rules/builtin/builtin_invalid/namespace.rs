//! Checks Namespaces, including the labels that Pod Security Admission reads. That admission plugin
//! is on by default.

use super::syntax::{FINALIZER, is_digits};
use crate::rules::shared::validator::{Field, Syntax, syntax};

const POLICY_VERSION: Syntax = syntax(
    "a version of the Pod Security Standards",
    |version| {
        version == "latest"
            || version
                .strip_prefix("v1.")
                .is_some_and(|minor| is_digits(minor) && (minor == "0" || !minor.starts_with('0')))
    },
    "write `latest`, or a release such as `v1.34`",
);

pub fn check_namespace(root: Field) {
    for finalizer in root.at("spec.finalizers").items() {
        finalizer.check_syntax(&FINALIZER);
    }
    for label in root.at("metadata.labels").entries() {
        match label.key().strip_prefix("pod-security.kubernetes.io/") {
            Some("enforce" | "audit" | "warn") => {
                label.among(&["privileged", "baseline", "restricted"]);
            }
            Some("enforce-version" | "audit-version" | "warn-version") => {
                label.check_syntax(&POLICY_VERSION)
            }
            _ => {}
        }
    }
}
