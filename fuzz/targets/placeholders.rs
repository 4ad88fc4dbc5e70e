//! Fuzzes one value, which is read as a placeholder, by Flux's variable substitution, and as a kro
//! expression.
#![no_main]

use vpalint_fuzz::{VPA, check_file};

libfuzzer_sys::fuzz_target!(|value: &str| {
    let graph = format!(
        "apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {{name: app}}
spec: {{resources: [{{id: a, template: {{apiVersion: v1, kind: Namespace, metadata: {{name: {value:?}}}}}}}]}}"
    );
    let manifests = format!(
        "{VPA}  updatePolicy:\n    updateMode: {value}\n  recommenders: [{{name: {value:?}}}]\n---\n{graph}"
    );
    check_file("fuzz/flux/app/vpa.yaml", manifests, false);
});
