//! Answers what the rules on KEDA triggers ask about scalers and their parameters.

use super::like_names::like_parameter;
use crate::model::{Parameter, ScalerType, Trigger, newest_keda};
use crate::rules::prelude::*;
use crate::suggest::is_typo;

/// Gives the trigger's scaler if the stated release of KEDA has it. Where no release is stated,
/// the newest bundled one counts.
pub fn usable_type(subject: &Subject, trigger: Trigger) -> Option<&'static ScalerType> {
    let keda = subject.cluster.keda.unwrap_or(newest_keda());
    trigger.scaler_type().filter(|scaler| {
        scaler.since.is_none_or(|added| added <= keda)
            && scaler.removed_in.is_none_or(|removed| keda < removed)
    })
}

/// Gives the parameters that the trigger's `metadata` could still set.
fn unset_parameters<'s>(trigger: Trigger, scaler: &'s ScalerType) -> Vec<&'s Parameter> {
    let is_unset = |parameter: &&Parameter| {
        parameter.fatal_since.is_none()
            && trigger.value_of(parameter).is_none()
            && trigger.variable_of(parameter).is_none()
    };
    scaler.parameters().iter().filter(is_unset).collect()
}

/// Gives the key under which the scaler reads what `key` seems to say, such as `metricStat` for
/// `statistic`. Parameters that the trigger already sets are not suggested.
pub fn like_key(trigger: Trigger, scaler: &ScalerType, key: &str) -> Option<String> {
    let mut unset = unset_parameters(trigger, scaler);
    let Some(stem) = key.strip_suffix("FromEnv") else {
        unset.retain(|parameter| parameter.is_in_metadata());
        return Some(like_parameter(key, &unset)?.name().into());
    };
    unset.retain(|parameter| parameter.may_come_from_environment());
    Some(format!("{}FromEnv", like_parameter(stem, &unset)?.name()))
}

/// Gives the key of which `key` is probably a misspelling. Parameters that the trigger already
/// sets are not suggested.
pub fn meant_key(trigger: Trigger, scaler: &ScalerType, key: &str) -> Option<String> {
    let unset = unset_parameters(trigger, scaler);
    let keys: Vec<String> = unset.into_iter().flat_map(Parameter::keys).collect();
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
