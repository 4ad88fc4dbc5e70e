//! Fuzzes the CEL expression of an admission policy, which runs on a VPA.
#![no_main]

use vpalint_fuzz::{VPA, check_stream};

libfuzzer_sys::fuzz_target!(|expression: &str| {
    check_stream(format!(
        "{VPA}---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: web}}
spec:
  matchConstraints: {{resourceRules: [{{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*']}}]}}
  validations: [{{expression: {expression:?}}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: web}}
spec: {{policyName: web, validationActions: [Deny]}}"
    ));
});
