//! Writes the editor's help text for a KEDA trigger: what its type needs, and what each key of its
//! metadata takes.

use crate::lsp::cursor::Cursor;
use crate::model::{Kind, Parameter, ScalerType, Trigger, ValueType};
use crate::suggest::listed;

/// Finds the trigger that the cursor is in.
pub fn trigger_at(cursor: &Cursor) -> Option<Trigger<'_>> {
    let has_triggers = matches!(cursor.object.kind, Kind::ScaledObject | Kind::ScaledJob);
    if !has_triggers || !cursor.keys().starts_with(&["spec", "triggers"]) {
        return None;
    }
    cursor.enclosing("triggers").map(Trigger)
}

pub fn describe(cursor: &Cursor) -> Option<String> {
    let scaler = trigger_at(cursor)?.scaler_type()?;
    match cursor.keys()[2..] {
        ["type"] if !cursor.is_on_key => Some(describe_type(scaler)),
        ["metadata", key] => Some(describe_key(
            scaler,
            scaler
                .parameters()
                .iter()
                .find(|parameter| parameter.reads(key))?,
            key,
        )),
        _ => None,
    }
}

fn describe_type(scaler: &ScalerType) -> String {
    let required = scaler
        .parameters()
        .iter()
        .filter(|parameter| parameter.is_required)
        .map(Parameter::name);
    let required: Vec<&str> = required.collect();
    let mut sentences = vec![format!("KEDA's `{}` scaler.", scaler.name)];
    if !required.is_empty() {
        sentences.push(format!("It needs {}.", listed(&required, "and")));
    }
    if let Some(release) = scaler.since {
        sentences.push(format!("KEDA {release} added it."));
    }
    if let Some(release) = scaler.deprecated_in {
        sentences.push(format!("KEDA {release} deprecated it."));
    }
    if let Some(release) = scaler.removed_in {
        sentences.push(format!("KEDA {release} removed it."));
    }
    sentences.join(" ")
}

fn describe_key(scaler: &ScalerType, parameter: &Parameter, key: &str) -> String {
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
    let mut sentences = vec![format!("{need} of the `{}` scaler.", scaler.name)];
    if let Some(values) = takes {
        sentences.push(format!("It takes {values}."));
    }
    if parameter.may_come_from_environment() && !is_variable {
        sentences.push(format!("`{name}FromEnv` reads it from a variable."));
    }
    if parameter.may_come_from_authentication() {
        sentences.push("An authentication can supply it.".into());
    }
    if parameter.deprecated_in.is_some() {
        sentences.push("It is deprecated.".into());
    }
    if let Some(release) = parameter.fatal_since {
        sentences.push(format!(
            "From KEDA {release} on, the scaler fails if it is set."
        ));
    }
    sentences.join(" ")
}
