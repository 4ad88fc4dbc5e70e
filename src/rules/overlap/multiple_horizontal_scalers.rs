//! Reports two horizontal scalers, HPAs or ScaledObjects, that have the same target.

use crate::model::{Scaler, Target};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "multiple-horizontal-scalers",
    severity: Error,
    summary: "Two horizontal scalers have the same target",
    why: "Both scalers set the replica count, and Kubernetes stops both HPAs when it notices. \
          KEDA's webhook refuses a ScaledObject whose target already has a scaler. Two plain HPAs \
          are a warning. An HPA that is handed over to a ScaledObject with KEDA's annotations, \
          such as `scaledobject.keda.sh/transfer-hpa-ownership`, is not reported.",
    example: &[
        SCALED_OBJECT,
        r#"
   triggers:
     - {type: cpu, metricType: Utilization, metadata: {value: "70"}}
----
-apiVersion: autoscaling/v2
-kind: HorizontalPodAutoscaler
-metadata: {name: web}
-spec:
-  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
-  maxReplicas: 10"#,
    ],
    checks: &[Check::WithNeighbours(
        &[Kind::Hpa, Kind::ScaledObject],
        check,
    )],
};

fn check(neighbours: &Neighbours, out: &mut Drafts) {
    let placed = neighbours.placed;
    let Some((own, target)) = Scaler::of(placed.object).zip(neighbours.target) else {
        return;
    };
    for partner in neighbours
        .partners
        .iter()
        .filter(|partner| !partner.object.uncertain)
    {
        let Some((other, theirs)) = Scaler::of(partner.object).zip(Target::of(partner.object))
        else {
            continue;
        };
        let is_earlier_scaler =
            partner.is_before(&placed) && other.object.name() != own.object.name();
        let (is_reported, is_there_first) = match (own.is_keda(), other.is_keda()) {
            (true, true) => (is_earlier_scaler, true),
            // kustomize sorts HPAs before ScaledObjects.
            (true, false) => (
                !is_handed_over(&other, &own),
                partner.is_in_unit_of(&placed)
                    && (partner.is_before(&placed) || placed.unit.is_root()),
            ),
            (false, false) => (
                is_earlier_scaler
                    && !neighbours.scalers().any(|scaler| {
                        own.is_generated_by(&scaler) || other.is_generated_by(&scaler)
                    }),
                false,
            ),
            (false, true) => continue,
        };
        if !is_reported {
            continue;
        }
        let message = format!(
            "{} and {} both scale {}",
            own.describe(),
            other.describe(),
            neighbours.target_title()
        );
        let help = if own.is_keda() {
            "keep one; a ScaledObject takes several triggers, `cpu` and `memory` among them"
        } else {
            "keep one, with the metrics of both"
        };
        let draft = Draft::at(target.name_node, message)
            .related_to(theirs.name_node, "the other scaler")
            .help(help)
            .paired_with(other.object);
        let is_refused = is_there_first && target.keda_identity() == theirs.keda_identity();
        out.push(if is_refused {
            draft.refused_by(KedaWebhook)
        } else {
            draft.severity_if(!own.is_keda(), Warning)
        });
    }
}

/// Tells whether KEDA lets the ScaledObject exist beside the HPA, because it owns the HPA or an
/// annotation allows it.
fn is_handed_over(hpa: &Scaler, scaled_object: &Scaler) -> bool {
    let may_be_annotated = |scaler: &Scaler, key, value| {
        scaler
            .object
            .annotation(key)
            .is_some_and(|annotation| annotation.unknown || annotation.as_str() == Some(value))
    };
    let is_named = scaled_object
        .configured_hpa_name()
        .is_some_and(|name| name.unknown || name.text() == Some(hpa.object.name()));
    hpa.is_owned_by(scaled_object)
        || may_be_annotated(hpa, "validations.keda.sh/hpa-ownership", "false")
        || (is_named
            && may_be_annotated(
                scaled_object,
                "scaledobject.keda.sh/transfer-hpa-ownership",
                "true",
            ))
}
