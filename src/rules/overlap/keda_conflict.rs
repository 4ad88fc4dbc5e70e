use crate::rules::prelude::*;
use crate::rules::shared::conflict::{active_scalers, feedback};

pub static RULE: Rule = Rule {
    id: "keda-conflict",
    severity: Warning,
    summary: "A VPA and a ScaledObject react to the same resource of one workload",
    why: "KEDA turns a `cpu` or `memory` trigger into an HPA metric, which then fights the VPA as in \
          `hpa-conflict`. Other triggers do not read requests. It is info while the ScaledObject is paused.",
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
    for scaler in active_scalers(neighbours).filter(|it| it.is_keda()) {
        out.extend(feedback(vpa, &scaler, neighbours).map(|draft| {
            match scaler.pause() {
                Some(pause) => draft
                    .also(pause, "harmless while this pauses it")
                    .severity(Info),
                None => draft,
            }
        }));
    }
}
