//! Offers the types of KEDA's triggers, and the keys and values of their metadata.

use super::offer::{Offer, Role};
use crate::lsp::cursor::Cursor;
use crate::lsp::fields::trigger;
use crate::model::{Parameter, ScalerType, ValueType, newest_keda};
use crate::query::Navigator;

/// Offers the metadata keys of the trigger that the cursor is in. The required keys come first.
pub fn keys(cursor: &Cursor, parent: &[&str]) -> Vec<Offer> {
    let Some(scaler) = trigger::trigger_at(cursor).and_then(|trigger| trigger.scaler_type()) else {
        return Vec::new();
    };
    let is_offered = |parameter: &&Parameter| {
        parameter.fatal_since.is_none() && parent == ["spec", "triggers", "metadata"]
    };
    let mut parameters: Vec<&Parameter> = scaler.parameters().iter().filter(is_offered).collect();
    parameters.sort_by_key(|parameter| !parameter.is_required);
    let offers = |parameter: &'static Parameter| {
        let keys = parameter.keys().filter(|key| !key.contains('*'));
        let detail = if parameter.is_required {
            "required"
        } else {
            ""
        };
        keys.map(move |key| Offer::new(Role::Key { opens_block: false }, key, detail))
    };
    parameters.into_iter().flat_map(offers).collect()
}

pub fn values(navigator: &Navigator, cursor: &Cursor) -> Vec<Offer> {
    let Some(trigger) = trigger::trigger_at(cursor) else {
        return Vec::new();
    };
    let values: Vec<&str> = match cursor.keys()[2..] {
        ["type"] => {
            let release = navigator
                .cluster(|cluster| cluster.keda)
                .unwrap_or_else(newest_keda);
            let exists = |scaler: &&ScalerType| {
                scaler.since.is_none_or(|added| added <= release)
                    && scaler.removed_in.is_none_or(|removed| release < removed)
            };
            ScalerType::all()
                .iter()
                .filter(exists)
                .map(|scaler| scaler.name)
                .collect()
        }
        ["metricType"] if cursor.object.kind_name() == "ScaledJob" => Vec::new(),
        ["metricType"] if trigger.resource().is_some() => vec!["Utilization", "AverageValue"],
        ["metricType"] => vec!["AverageValue", "Value"],
        // A trigger's metadata holds only strings, so booleans are offered as strings and get
        // quotes.
        ["metadata", key] => match trigger
            .scaler_type()
            .and_then(|scaler| scaler.parameter(key))
        {
            Some(parameter) if parameter.value_type == ValueType::Boolean => vec!["true", "false"],
            Some(parameter) => parameter.allowed.clone(),
            None => Vec::new(),
        },
        _ => Vec::new(),
    };
    values.into_iter().map(Offer::value).collect()
}
