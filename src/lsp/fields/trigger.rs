//! What a KEDA trigger's type needs, and what each key of its metadata takes.

use crate::lsp::cursor::Cursor;
use crate::model::{Kind, Parameter, ScalerType, Trigger, ValueType};
use crate::suggest::listed;

/// The trigger that the cursor is in.
pub fn under(cursor: &Cursor) -> Option<Trigger<'_>> {
    let has_triggers = matches!(cursor.object.kind, Kind::ScaledObject | Kind::ScaledJob);
    (has_triggers && cursor.keys().starts_with(&["spec", "triggers"]))
        .then(|| cursor.enclosing("triggers"))?
        .map(Trigger)
}

pub fn describe(cursor: &Cursor) -> Option<String> {
    let scaler = under(cursor)?.scaler_type()?;
    match cursor.keys()[2..] {
        ["type"] if !cursor.is_on_key => Some(of_type(scaler)),
        ["metadata", key] => Some(of_key(
            scaler,
            scaler.parameters().iter().find(|it| it.reads(key))?,
            key,
        )),
        _ => None,
    }
}

fn of_type(scaler: &ScalerType) -> String {
    let required = scaler
        .parameters()
        .iter()
        .filter(|it| it.is_required)
        .map(Parameter::name);
    let required: Vec<&str> = required.collect();
    let sentences = [
        Some(format!("KEDA's `{}` scaler.", scaler.name)),
        (!required.is_empty()).then(|| format!("It needs {}.", listed(&required, "and"))),
        scaler.since.map(|it| format!("KEDA {it} added it.")),
        scaler.removed_in.map(|it| format!("KEDA {it} removed it.")),
    ];
    sentences
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}

fn of_key(scaler: &ScalerType, parameter: &Parameter, key: &str) -> String {
    let name = parameter.name();
    let is_variable = key.ends_with("FromEnv") && !parameter.names.contains(&key);
    let takes = match parameter.value_type {
        _ if is_variable => Some(format!(
            "the name of the container's variable that holds `{name}`"
        )),
        _ if !parameter.allowed.is_empty() => Some(listed(&parameter.allowed, "or")),
        ValueType::Text => None,
        ValueType::Integer => Some("a whole number, in quotes".into()),
        ValueType::Number => Some("a number, in quotes".into()),
        ValueType::Boolean => Some("`\"true\"` or `\"false\"`".into()),
        ValueType::Duration => Some("a duration".into()),
    };
    let need = if parameter.is_required {
        "A required setting"
    } else {
        "A setting"
    };
    let sentences = [
        Some(format!("{need} of the `{}` scaler.", scaler.name)),
        takes.map(|it| format!("It takes {it}.")),
        (parameter.is_in_environment && !is_variable)
            .then(|| format!("`{name}FromEnv` reads it from a variable.")),
        parameter
            .is_in_authentication
            .then(|| "An authentication can supply it.".into()),
        parameter
            .fatal_since
            .map(|it| format!("From KEDA {it} on, the scaler fails if it is set.")),
    ];
    sentences
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}
