//! Probes and lifecycle hooks.

use super::field::{Field, Syntax, syntax};
use super::pod_parts::Pod;
use super::syntax::{PORTS, port_or_name};

const HEADER_NAME: Syntax = syntax(
    "an HTTP header name",
    |it| {
        it.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    },
    "use letters, digits and `-`",
);

pub fn probe(probe: Field) {
    probe
        .one_of(&["exec", "httpGet", "tcpSocket", "grpc"])
        .into_iter()
        .for_each(action);
    let is_readiness = probe.key() == "readinessProbe";
    for field in probe.fields() {
        match field.key() {
            "successThreshold" if !is_readiness && field.int().is_some_and(|count| count > 1) => {
                field.refuse(
                    format!("the `successThreshold` of a `{}` must be 1", probe.key()),
                    "remove it",
                )
            }
            "terminationGracePeriodSeconds" if is_readiness => {
                field.forbid("on a `readinessProbe`")
            }
            "terminationGracePeriodSeconds" => field.at_least(1),
            // All the other numbers of a probe are counts and times.
            _ => field.at_least(0),
        }
    }
}

pub fn lifecycle<'a>(pod: &Pod<'a>, lifecycle: Field<'a>) {
    for hook in ["postStart", "preStop"]
        .into_iter()
        .filter_map(|key| lifecycle.get(key).set())
    {
        match hook.one_of(&["exec", "httpGet", "tcpSocket", "sleep"]) {
            Some(it) if it.key() == "sleep" => sleep(pod, it.get("seconds")),
            other => other.into_iter().for_each(action),
        }
    }
}

fn sleep<'a>(pod: &Pod<'a>, seconds: Field<'a>) {
    seconds.at_least(0);
    let grace = pod.spec.get("terminationGracePeriodSeconds");
    // In a Pod, a negative period becomes one second.
    let period = grace.int_or(30).map(|period| {
        if period < 0 && pod.is_standalone {
            1
        } else {
            period
        }
    });
    if let Some((_, period)) = seconds
        .int_or(0)
        .zip(period)
        .filter(|(asleep, period)| asleep > period)
    {
        seconds.refuse_with(
            grace,
            "the grace period",
            format!("the hook sleeps longer than the pod's grace period of {period} seconds"),
            "shorten it, or raise `terminationGracePeriodSeconds`",
        );
    }
}

fn action(action: Field) {
    match action.key() {
        "exec" => _ = action.get("command").required(),
        "grpc" => action.get("port").required().within(PORTS),
        _ => {
            port_or_name(action.get("port").required());
            action.get("scheme").optional().among(&["HTTP", "HTTPS"]);
            action
                .get("httpHeaders")
                .each("name")
                .for_each(|it| it.required().shaped(&HEADER_NAME));
        }
    }
}
