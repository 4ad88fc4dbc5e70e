//! Knows the constraints that KEDA's CRDs did not always have. The bundled schemas are those of the
//! newest release, so they refuse some values that an older KEDA accepts.

use super::{Fault, Problem};
use crate::config::Version;
use crate::model::Kind;
use crate::yaml::Step;

/// Gives the KEDA release whose CRD first refused this value. Gives `None` if every release since
/// 2.15 has refused it.
pub fn keda_limit_since(kind: Kind, fault: &Fault) -> Option<Version> {
    let is_keda = matches!(
        kind,
        Kind::ScaledObject | Kind::ScaledJob | Kind::TriggerAuthentication
    );
    if !is_keda
        || !fault.is_bundled
        || !matches!(fault.problem, Problem::Enum(_) | Problem::Must(_))
    {
        return None;
    }
    let keys = fault.path.iter().filter_map(|step| {
        if let Step::Key(key) = step {
            Some(key.as_str())
        } else {
            None
        }
    });
    let minor = match keys.collect::<Vec<_>>().strip_prefix(&["spec"])? {
        ["advanced", "scalingModifiers", "metricType"] => 17,
        [key]
            if ["Period", "Count", "Interval", "Limit"]
                .iter()
                .any(|suffix| key.ends_with(suffix)) =>
        {
            20
        }
        ["triggers" | "rolloutStrategy"]
        | ["triggers", "type"]
        | ["triggers", "authenticationRef", "kind"]
        | ["scaleTargetRef", "name"]
        | ["fallback", "failureThreshold" | "replicas"]
        | ["rollout" | "scalingStrategy", _]
        | ["hashiCorpVault", "authentication"]
        | [_, "secrets"]
        | ["hashiCorpVault", "secrets", "type"] => 20,
        _ => return None,
    };
    // A number that does not fit its Go type has always been refused.
    let overflows = fault
        .node
        .as_int()
        .is_some_and(|number| i32::try_from(number).is_err());
    (!overflows).then(|| Version::new(2, minor))
}
