//! Fuzzes two resource quantities, which the rules parse, compare and scale.
#![no_main]

use vpalint_fuzz::{VPA, check_stream};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (low, high) = text.split_once(' ').unwrap_or((text, "1"));
    let resources = |quantity: &str| format!("{{cpu: {quantity:?}, memory: {quantity:?}}}");
    let low = resources(low);
    let high = resources(high);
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
