//! Answers what the rules on KEDA triggers ask about scalers and their parameters.

use crate::model::{ScalerType, Trigger, newest_keda};
use crate::rules::prelude::*;
use crate::suggest::is_typo;

/// Tells whether the stated release of KEDA differs from the one that the bundled facts describe.
pub fn is_other_release(subject: &Subject) -> bool {
    subject
        .cluster
        .keda
        .is_some_and(|keda| keda != newest_keda())
}

/// Gives the trigger's scaler if the stated release of KEDA has it. Where no release is stated,
/// the newest bundled one counts.
pub fn usable_type(subject: &Subject, trigger: Trigger) -> Option<&'static ScalerType> {
    let keda = subject.cluster.keda.unwrap_or(newest_keda());
    trigger.scaler_type().filter(|scaler| {
        scaler.since.is_none_or(|added| added <= keda)
            && scaler.removed_in.is_none_or(|removed| keda < removed)
    })
}

/// Gives the key of which `key` is probably a misspelling. Parameters that the trigger already
/// sets are not suggested.
pub fn meant_key(trigger: Trigger, scaler: &ScalerType, key: &str) -> Option<String> {
    let unset = scaler.parameters().iter().filter(|parameter| {
        let stated = || {
            trigger
                .value_of(parameter)
                .or(trigger.variable_of(parameter))
        };
        parameter.fatal_since.is_none() && stated().is_none()
    });
    let keys: Vec<String> = unset.flat_map(|parameter| parameter.keys()).collect();
    let meant = nearest(key, keys.iter().map(String::as_str))?;
    // The long suffix makes `hostFromEnv` look like a typo of `portFromEnv`, so two such keys are
    // also compared without it.
    if let Some(written_stem) = key.strip_suffix("FromEnv")
        && let Some(meant_stem) = meant.strip_suffix("FromEnv")
        && !is_typo(written_stem, meant_stem)
    {
        return None;
    }
    Some(meant.into())
}
