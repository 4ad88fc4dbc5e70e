//! Reports the values that KEDA's webhooks refused before its CRDs did.

use super::is_since;
use crate::rules::prelude::*;
use crate::schema::{Fault, Problem};
use crate::yaml::path_text;

/// Takes the schema's fault about such a value, which would otherwise say that the release accepts
/// it.
pub fn check(subject: &Subject, fault: &Fault) -> Option<Draft> {
    let scope = fault.scope?;
    let is_scaler = matches!(subject.object.kind, Kind::ScaledObject | Kind::ScaledJob);
    let Problem::Must(demand) = &fault.problem else {
        return None;
    };
    let refused_since = match path_text(&fault.path).as_str() {
        "spec.triggers" => 14,
        "spec.fallback.failureThreshold" | "spec.fallback.replicas" => 17,
        _ => return None,
    };
    if !is_scaler || !is_since(subject, refused_since) || is_since(subject, scope.releases.first) {
        return None;
    }
    let draft = Draft::at(&fault.node, format!("`{}` must {demand}", fault.field()));
    Some(draft.help("correct the value").refused_by(KedaWebhook))
}
