//! Two quantities, parsed, compared and scaled.
#![no_main]

use vpalint_fuzz::{VPA, check_stream};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (low, high) = text.split_once(' ').unwrap_or((text, "1"));
    let [low, high] = [low, high].map(|it| format!("{{cpu: {it:?}, memory: {it:?}}}"));
    check_stream(format!(
        "{VPA}  resourcePolicy: {{containerPolicies: [{{containerName: app, minAllowed: {low}, maxAllowed: {high}}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec: {{template: {{spec: {{containers: [{{name: app, resources: {{requests: {low}, limits: {high}}}}}]}}}}}}
---
apiVersion: v1
kind: LimitRange
metadata: {{name: web}}
spec: {{limits: [{{type: Container, min: {low}, max: {high}, maxLimitRequestRatio: {high}}}]}}"
    ));
});
