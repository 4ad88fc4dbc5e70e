//! Checks the parameters of each trigger: first against the table of scalers, and then with the
//! scaler's own checks.

use std::cell::RefCell;

use super::case::{Case, Found, History};
use super::environment::Environment;
use super::inputs::{Inputs, Origin, container_name};
use super::{forms, scalers};
use crate::model::{Parameter, ParameterSource, Trigger, ValueType};
use crate::rules::prelude::*;
use crate::rules::shared::keda_triggers::usable_type;

pub fn check(neighbours: &Neighbours, out: &mut Drafts) {
    let subject = &neighbours.subject;
    let object = neighbours.placed.object;
    if subject.schema_version().is_none() {
        return;
    }
    let environment = Environment::of(neighbours);
    if let Some((environment, name)) = environment.as_ref().zip(container_name(object)) {
        out.extend(environment.check_container_name(name));
    }
    for trigger in Trigger::all_in(object) {
        let has_metadata = trigger
            .0
            .get("metadata")
            .is_some_and(|metadata| !metadata.unknown);
        let Some(scaler) = usable_type(subject, trigger).filter(|_| has_metadata) else {
            continue;
        };
        let inputs = Inputs::new(neighbours, environment.as_ref(), trigger, scaler);
        let found = RefCell::new(Found::default());
        let case = Case::new(&inputs, scalers::history(scaler.name), &found);
        // `resource.rs` checks the values of a trigger on cpu or memory.
        if trigger.resource().is_none() {
            for parameter in scaler.parameters() {
                out.extend(check_removed(subject, trigger, parameter));
                check_value(&case, parameter);
            }
        }
        check_required(&case);
        scalers::check(&case);
        out.append(&mut found.borrow_mut().drafts);
    }
}

/// Reports a parameter that makes a trigger fail from some KEDA release on.
fn check_removed(subject: &Subject, trigger: Trigger, parameter: &Parameter) -> Option<Draft> {
    let release = parameter.fatal_since?;
    let node = trigger.value_of(parameter).filter(|node| !node.unknown)?;
    let keda = subject.cluster.keda;
    if keda.is_some_and(|keda| keda < release) {
        return None;
    }
    let help = match parameter.name() {
        "subscriptionSize" => "write `mode: SubscriptionSize` and `value`",
        "minMetricValue" => "write `activationTargetMetricValue`",
        _ => "supply it from the environment or an authentication",
    };
    let message = format!(
        "from KEDA {release} on, a trigger with `{}` fails",
        node.key
    );
    Some(
        Draft::at_key(node, message)
            .help(help)
            .severity_if(keda.is_none(), Warning),
    )
}

fn is_settled(case: &Case, parameter: &Parameter) -> bool {
    parameter
        .settled_in
        .is_some_and(|settled| settled <= case.inputs.release)
}

/// Gives the case in which to check what the table says. The table knows some older releases even
/// of a scaler whose code was not compared.
fn by_the_table<'a>(case: &Case<'a>, is_settled: bool) -> Case<'a> {
    if is_settled {
        case.in_every_release()
    } else {
        case.clone()
    }
}

fn check_required(case: &Case) {
    let inputs = case.inputs;
    let is_needed = |parameter: &&Parameter| {
        let has_default = parameter
            .default
            .is_some_and(|text| text.parse().is_ok_and(|number: f64| number > 0.0));
        if parameter.since.is_some_and(|added| added > inputs.release) {
            false
        } else if parameter.is_target && inputs.has_formula {
            // Before they had a struct with tags, scalers took a formula in place of a target.
            parameter.is_required && is_settled(case, parameter)
        } else {
            parameter.is_required || (parameter.is_target && !has_default)
        }
    };
    let needed: Vec<&Parameter> = inputs
        .scaler
        .parameters()
        .iter()
        .filter(is_needed)
        .collect();
    let is_missing = |parameter: &&&Parameter| case.is_absent(parameter.name());
    let are_settled = needed
        .iter()
        .filter(is_missing)
        .all(|parameter| is_settled(case, parameter));
    let names: Vec<&str> = needed.into_iter().map(Parameter::name).collect();
    by_the_table(case, are_settled).needs(&names);
}

fn check_value(case: &Case, parameter: &Parameter) {
    let name = parameter.name();
    let has_rule = parameter.value_type != ValueType::Text || !parameter.allowed.is_empty();
    let is_read = parameter
        .since
        .is_none_or(|added| added <= case.inputs.release);
    if !has_rule || !is_read || parameter.fatal_since.is_some() {
        return;
    }
    let Some((origin, text)) = case.written(name).or_else(|| in_metadata(case, parameter)) else {
        return;
    };
    let is_settled = is_settled(case, parameter);
    let mut case = by_the_table(case, is_settled);
    if matches!(case.history, History::Compared { lenient } if lenient.contains(&name)) {
        case.history = History::Unread;
    }
    let mut items = text.split(',').map(str::trim);
    let wrong =
        items.find(|item| !parameter.allowed.is_empty() && !parameter.allowed.contains(item));
    if let Some(wrong) = wrong {
        return case.report_not_allowed(name, origin, wrong, &parameter.allowed);
    }
    // Before they had tags, scalers parsed numbers as Go does, which also takes `.5` and `05`.
    let form = match parameter.value_type {
        ValueType::Integer if is_settled || text.parse::<i64>().is_err() => Some(forms::INTEGER),
        ValueType::Number if is_settled || text.parse::<f64>().is_err() => Some(forms::NUMBER),
        ValueType::Boolean => Some(forms::BOOLEAN),
        ValueType::Duration => Some(forms::DURATION),
        _ => None,
    };
    match form.filter(|form| !(form.accepts)(text)) {
        Some(form) if origin.is_quotable() => {
            let message = format!(
                "KEDA cannot read `{text}`, as `{}` is {}",
                origin.node.key, form.what
            );
            let help = format!("write a value such as \"{}\"", form.example);
            case.report(origin.draft(message).help(help), &[name]);
        }
        Some(form) => case.has_form(name, form),
        None if parameter.is_target => case.in_every_release().is_target(name),
        None => {}
    }
}

/// Gives the value in the trigger's `metadata`. A malformed one is a mistake even if a source that
/// is out of sight may come first.
fn in_metadata<'a>(case: &Case<'a>, parameter: &Parameter) -> Option<(Origin<'a>, &'a str)> {
    let node = case.inputs.trigger.value_of(parameter)?;
    let origin = Origin {
        source: ParameterSource::Metadata,
        node,
        supplier: None,
    };
    Some((origin, node.as_str()?.trim()))
}
