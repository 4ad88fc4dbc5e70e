//! Reports a VPA and a ScaledObject that react to the same resource of one workload.

use crate::rules::prelude::*;
use crate::rules::shared::conflict::{active_scalers, feedback_loop};

pub static RULE: Rule = Rule {
    id: "keda-conflict",
    severity: Warning,
    summary: "A VPA and a ScaledObject react to the same resource of one workload",
    why: "KEDA turns a `cpu` or `memory` trigger into an HPA metric, which then conflicts with the \
          VPA as described under `hpa-conflict`. Other triggers do not read requests. While the \
          ScaledObject is paused, the finding is info.",
    example: &[
        VPA,
        r#"
   updatePolicy: {updateMode: Recreate}
+  resourcePolicy:
+    containerPolicies:
+      - {containerName: "*", controlledResources: [memory]}"#,
        NEXT,
        SCALED_OBJECT,
        r#"
   triggers:
     - {type: cpu, metricType: Utilization, metadata: {value: "70"}}"#,
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check<'a>(vpa: &Vpa<'a>, neighbours: &Neighbours<'a>, out: &mut Drafts) {
    for scaler in active_scalers(neighbours).filter(|scaler| scaler.is_keda()) {
        let Some(mut draft) = feedback_loop(vpa, &scaler, neighbours) else {
            continue;
        };
        if let Some(pause) = scaler.pause() {
            draft = draft
                .related_to(pause, "harmless while this pauses it")
                .severity(Info);
        }
        out.push(draft);
    }
}
