//! Checks that KEDA can parse the values in a trigger's `metadata`.

use crate::go::{is_cron_schedule, parse_bool, parse_duration};
use crate::model::{Parameter, ScalerType, Trigger, ValueType};
use crate::rules::prelude::*;

pub fn check(subject: &Subject, trigger: Trigger, scaler: &ScalerType) -> Drafts {
    let of_parameter = |parameter: &Parameter| {
        let node = trigger.value_of(parameter)?;
        let text = node.as_str()?.trim();
        match parameter.fatal_since {
            Some(release) => check_removed(subject, node, release),
            None => check_type(node, text, parameter)
                .or_else(|| check_allowed(node, text, &parameter.allowed)),
        }
    };
    let mut drafts: Drafts = scaler
        .parameters()
        .iter()
        .filter_map(of_parameter)
        .collect();
    match scaler.name {
        "cron" => drafts.extend(check_cron(trigger)),
        "rabbitmq" => drafts.extend(check_rabbitmq(trigger)),
        _ => {}
    }
    drafts
}

/// Reports a parameter that makes a trigger fail from the KEDA release `release` on.
fn check_removed(subject: &Subject, node: &Node, release: Version) -> Option<Draft> {
    let help = match node.key.as_str() {
        "subscriptionSize" => "write `mode: SubscriptionSize` and `value`",
        "minMetricValue" => "write `activationTargetMetricValue`",
        _ => "supply it from the environment or an authentication",
    };
    let draft = Draft::at_key(
        node,
        format!(
            "from KEDA {release} on, a trigger with `{}` fails",
            node.key
        ),
    );
    let keda = subject.cluster.keda;
    if keda.is_some_and(|keda| keda < release) {
        return None;
    }
    Some(draft.help(help).severity_if(keda.is_none(), Warning))
}

fn check_type(node: &Node, text: &str, parameter: &Parameter) -> Option<Draft> {
    let is_integer =
        || serde_json::from_str::<i64>(text).is_ok() || serde_json::from_str::<u64>(text).is_ok();
    let (is_good, what, example) = match parameter.value_type {
        ValueType::Text => return None,
        ValueType::Integer => (is_integer(), "a whole number", "10"),
        ValueType::Number => (
            serde_json::from_str::<f64>(text).is_ok(),
            "a plain number",
            "0.5",
        ),
        ValueType::Boolean => (parse_bool(text).is_some(), "a boolean", "true"),
        ValueType::Duration => {
            let seconds = parse_duration(text).or(text.parse::<i32>().ok().map(f64::from));
            (
                seconds.is_some_and(|seconds| seconds >= 0.0),
                "a duration",
                "30s",
            )
        }
    };
    if is_good {
        return None;
    }
    let message = format!("KEDA cannot read `{text}`, as `{}` is {what}", node.key);
    Some(Draft::at(node, message).help(format!("write a value such as \"{example}\"")))
}

/// Reports the first of the comma-separated values that is not allowed. An empty `allowed` allows
/// every value.
fn check_allowed(node: &Node, text: &str, allowed: &[&str]) -> Option<Draft> {
    let wrong = text
        .split(',')
        .map(str::trim)
        .find(|value| !allowed.is_empty() && !allowed.contains(value))?;
    Some(
        Draft::at(node, format!("`{wrong}` is not a value of `{}`", node.key))
            .help(suggest_or_list(wrong, allowed)),
    )
}

fn check_cron(trigger: Trigger) -> Drafts {
    let mut drafts = Drafts::new();
    let [start, end] = ["start", "end"].map(|key| trigger.text(key));
    for (node, text) in start.into_iter().chain(end) {
        let has_zone = text.starts_with("TZ=") || text.starts_with("CRON_TZ=");
        let schedule = match text.split_once(' ') {
            Some((_, rest)) if has_zone => rest,
            _ => text,
        };
        if !is_cron_schedule(schedule) {
            let draft = Draft::at(node, format!("KEDA cannot parse the schedule `{text}`"));
            drafts.push(draft.help(
                "write minute, hour (0-23), day, month and weekday (0-6), with no `L`, `W` or `#`",
            ));
        }
    }
    if let Some((first, start_text)) = start
        && let Some((node, end_text)) = end
        && start_text == end_text
        && drafts.is_empty()
    {
        let draft = Draft::at(node, "a cron window cannot end when it starts")
            .related_to(first, "the start");
        drafts.push(draft.help("for a count that always holds, set `minReplicaCount`"));
    }
    if let Some((node, _)) = trigger
        .text("desiredReplicas")
        .filter(|(_, text)| *text == "0")
    {
        let help =
            "set `minReplicaCount: 0`, and give a window to the hours in which pods should run";
        drafts.push(Draft::at(node, "a cron window cannot ask for no pods").help(help));
    }
    let is_zone = |name: &str| name == "Local" || crate::go::is_time_zone(name);
    if let Some((node, name)) = trigger.text("timezone").filter(|(_, name)| !is_zone(name)) {
        let help = match nearest(name, chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name())) {
            Some(meant) if name.len() > 4 => format!("did you mean `{meant}`?"),
            _ => "write a name of the IANA database, such as `Europe/Berlin`".into(),
        };
        drafts.push(Draft::at(node, format!("`{name}` is not a time zone")).help(help));
    }
    drafts
}

fn check_rabbitmq(trigger: Trigger) -> Option<Draft> {
    const MODES: [&str; 5] = [
        "QueueLength",
        "MessageRate",
        "DeliverGetRate",
        "PublishedToDeliveredRatio",
        "ExpectedQueueConsumptionTime",
    ];
    let legacy = trigger.text("queueLength").filter(|(_, text)| *text != "0");
    if let Some(((legacy, _), (other, _))) =
        legacy.zip(trigger.text("mode").or(trigger.text("value")))
    {
        let draft = Draft::at_key(
            legacy,
            "`queueLength` cannot stand beside `mode` or `value`",
        );
        return Some(
            draft
                .related_to(other, "its replacement")
                .help("remove `queueLength`, and set both of the others"),
        );
    }
    trigger
        .text("mode")
        .and_then(|(node, text)| check_allowed(node, text, &MODES))
}
