//! Reports a VPA and a horizontal scaler that share a resource without forming a feedback loop.

use crate::rules::prelude::*;
use crate::rules::shared::conflict::{
    active_scalers, resource_names, shared_metrics, shared_resources,
};

pub static RULE: Rule = Rule {
    id: "hpa-shared-resource",
    severity: Info,
    summary: "A VPA and a horizontal scaler share a resource, without a feedback loop",
    why: "An `AverageValue` target does not depend on requests, so the VPA and the scaler do not \
          undo each other's work. Both still react to the same load. The rule also reports a \
          startup boost, which lowers the cpu utilization that the scaler sees while the boost \
          lasts.",
    example: &[
        VPA,
        NEXT,
        HPA,
        "
   metrics:
-    - type: Resource
-      resource: {name: cpu, target: {type: AverageValue, averageValue: 500m}}
+    - type: Pods
+      pods: {metric: {name: requests}, target: {type: AverageValue, averageValue: 50}}",
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check<'a>(vpa: &Vpa<'a>, neighbours: &Neighbours<'a>, out: &mut Drafts) {
    for scaler in active_scalers(neighbours) {
        let shared = shared_metrics(vpa, &scaler, neighbours);
        if shared.iter().any(|shared| shared.metric.is_utilization) {
            continue;
        }
        let cpu_utilization_metric = || {
            scaler
                .metrics(neighbours.subject.cluster.keda)
                .into_iter()
                .find(|metric| metric.is_utilization && metric.resource == Resource::Cpu)
        };
        let draft = if let Some(first) = shared.first() {
            let message = format!(
                "this VPA and {} both react to {} of {}",
                scaler.describe(),
                resource_names(&shared_resources(&shared)),
                neighbours.target_title()
            );
            let draft = Draft::at(vpa.anchor(), message).related_to(
                first.metric.node,
                "an absolute target, which reads no request",
            );
            draft.help("keep the limit above the target, or the scaler never sees it reached")
        } else if let Some((boost, metric)) = vpa
            .boosts()
            .next()
            .and_then(|boost| Some((boost, cpu_utilization_metric()?)))
        {
            let draft = Draft::at(
                boost,
                format!(
                    "the boost lowers the cpu utilization that {} sees",
                    scaler.describe()
                ),
            );
            draft
                .related_to(metric.node, "usage is divided by the boosted request")
                .help("keep the boost short")
        } else {
            continue;
        };
        out.push(draft.paired_with(scaler.object));
    }
}
