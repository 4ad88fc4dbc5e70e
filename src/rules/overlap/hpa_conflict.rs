//! Reports a VPA and an HPA that react to the same resource of one workload.

use crate::rules::prelude::*;
use crate::rules::shared::conflict::{active_scalers, feedback_loop};

pub static RULE: Rule = Rule {
    id: "hpa-conflict",
    severity: Warning,
    summary: "A VPA and an HPA react to the same resource of one workload",
    why: "The HPA divides usage by the request, and the VPA moves the request toward the usage. \
          Each undoes the other's work, so the replica count can swing or get stuck. `updateMode: \
          Initial` conflicts too, because every new replica gets new requests, and so does \
          `controlledValues: RequestsOnly`. An HPA with no metrics scales on cpu.",
    example: &[
        VPA,
        r#"
   updatePolicy: {updateMode: Recreate}
+  resourcePolicy:
+    containerPolicies:
+      - {containerName: "*", controlledResources: [memory]}"#,
        NEXT,
        HPA,
        "
   metrics:
     - type: Resource
       resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}",
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check<'a>(vpa: &Vpa<'a>, neighbours: &Neighbours<'a>, out: &mut Drafts) {
    out.extend(
        active_scalers(neighbours)
            .filter(|scaler| !scaler.is_keda())
            .filter_map(|hpa| feedback_loop(vpa, &hpa, neighbours)),
    );
}
