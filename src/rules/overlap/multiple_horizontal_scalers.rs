//! Reports two horizontal scalers, HPAs, ScaledObjects or HTTPScaledObjects, that have the same
//! target.

use rustc_hash::FxHashMap;

use crate::model::{HttpScaler, Scaler, Target};
use crate::rules::prelude::*;
use crate::rules::shared::http_scalers::http_scalers;

pub static RULE: Rule = Rule {
    id: "multiple-horizontal-scalers",
    severity: Error,
    summary: "Two horizontal scalers have the same target",
    why: "Both scalers set the replica count, and Kubernetes stops both HPAs when it notices. \
          KEDA's webhook refuses a ScaledObject whose target already has a scaler. Two plain HPAs \
          are a warning. An HPA that is handed over to a ScaledObject with KEDA's annotations, \
          such as `scaledobject.keda.sh/transfer-hpa-ownership`, is not reported. An \
          HTTPScaledObject counts too, since KEDA's HTTP add-on makes a ScaledObject from it, unless \
          an annotation tells it not to.",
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
    checks: &[
        Check::WithNeighbours(SCALERS, check),
        Check::WithNeighbours(SCALERS, check_beside_http_scaler),
        Check::Unit(check_http_scalers),
    ],
};

/// KEDA's webhook overlooks an HPA on which this annotation is `"false"`.
const HPA_OWNERSHIP: &str = "validations.keda.sh/hpa-ownership";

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

/// Reports a scaler whose target an HTTPScaledObject scales too. Which of the two KEDA refuses
/// depends on when the add-on makes its ScaledObject, so the finding names no refuser.
fn check_beside_http_scaler(neighbours: &Neighbours, out: &mut Drafts) {
    let Some((own, target)) = Scaler::of(neighbours.placed.object).zip(neighbours.target) else {
        return;
    };
    if !own.is_keda() && may_be_annotated(&own, HPA_OWNERSHIP, "false") {
        return;
    }
    for other in http_scalers(neighbours) {
        if !other.makes_scaled_object() || other.has_made(&own) {
            continue;
        }
        let effect = if own.is_keda() && own.object.name() == other.object.name() {
            "the add-on overwrites this ScaledObject with its own"
        } else {
            "the add-on makes a ScaledObject of its own"
        };
        let message = format!(
            "{} and HTTPScaledObject \"{}\" both scale {}: {effect}",
            own.describe(),
            other.object.name(),
            neighbours.target_title()
        );
        let help = format!(
            "annotate the HTTPScaledObject with `{}: \"true\"`, and keep one ScaledObject that has an \
             `external-push` trigger for it",
            HttpScaler::SKIP_ANNOTATION
        );
        out.push(
            Draft::at(target.name_node, message)
                .related_to(other.target_name, "the other scaler")
                .help(help)
                .paired_with(other.object),
        );
    }
}

/// Reports two HTTPScaledObjects of one unit that have the same target.
fn check_http_scalers(view: &UnitView, out: &mut Drafts) {
    let mut first_by_target = FxHashMap::default();
    for own in view.unit.objects().iter().filter_map(HttpScaler::of) {
        let object = own.object;
        let Some((kind, name)) = own.target_kind().zip(own.target_name.as_str()) else {
            continue;
        };
        if !own.makes_scaled_object() || object.name_node().unknown || view.scope.skips(object) {
            continue;
        }
        let first = *first_by_target
            .entry((object.namespace(), kind, name))
            .or_insert(own);
        if first.object.name() != object.name() {
            let message = format!(
                "HTTPScaledObjects \"{}\" and \"{}\" both scale {kind} {}, and KEDA refuses the \
                 second ScaledObject that the add-on makes",
                object.name(),
                first.object.name(),
                object.qualify(name)
            );
            let mut draft = Draft::at(own.target_name, message)
                .related_to(first.target_name, "the other scaler")
                .help("keep one, with the `hosts` and `pathPrefixes` of both")
                .paired_with(first.object);
            draft.unit_object = Some(view.position_of(object));
            out.push(draft);
        }
    }
}

fn may_be_annotated(scaler: &Scaler, key: &str, value: &str) -> bool {
    scaler
        .object
        .annotation(key)
        .is_some_and(|annotation| annotation.unknown || annotation.as_str() == Some(value))
}

/// Tells whether KEDA lets the ScaledObject exist beside the HPA, because it owns the HPA or an
/// annotation allows it.
fn is_handed_over(hpa: &Scaler, scaled_object: &Scaler) -> bool {
    let is_named = scaled_object
        .configured_hpa_name()
        .is_some_and(|name| name.unknown || name.text() == Some(hpa.object.name()));
    hpa.is_owned_by(scaled_object)
        || may_be_annotated(hpa, HPA_OWNERSHIP, "false")
        || (is_named
            && may_be_annotated(
                scaled_object,
                "scaledobject.keda.sh/transfer-hpa-ownership",
                "true",
            ))
}
