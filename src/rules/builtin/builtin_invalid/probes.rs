//! Checks probes and lifecycle hooks.

use super::pod_parts::Pod;
use super::syntax::{PORTS, check_port_or_name};
use crate::rules::shared::validator::{Field, Syntax, syntax};

const HEADER_NAME: Syntax = syntax(
    "an HTTP header name",
    |name| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    },
    "use letters, digits and `-`",
);

pub fn check_probe(probe: Field) {
    if let Some(handler) = probe.one_of(&["exec", "httpGet", "tcpSocket", "grpc"]) {
        check_action(handler);
    }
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

pub fn check_lifecycle<'a>(pod: &Pod<'a>, lifecycle: Field<'a>) {
    for hook in ["postStart", "preStop"]
        .into_iter()
        .filter_map(|key| lifecycle.get(key).set())
    {
        let sleep = hook.get("sleep");
        if !sleep.is_set() {
            if let Some(action) = hook.one_of(&["exec", "httpGet", "tcpSocket", "sleep"]) {
                check_action(action);
            }
        } else if let Some(action) = hook.at_most_one_of(&["exec", "httpGet", "tcpSocket"]) {
            check_action(action);
            sleep.since(30).refuse_beside(action);
        } else {
            sleep.through(29).refuse_key(
                "the server drops `sleep`, which leaves the hook without an action",
                "run `sleep` with `exec`, or use Kubernetes 1.30 or later",
            );
            check_sleep(pod, sleep);
        }
    }
}

fn check_sleep<'a>(pod: &Pod<'a>, sleep: Field<'a>) {
    let seconds = sleep.get("seconds").since(30);
    seconds.at_least(0);
    if seconds.int_or(0) == Some(0) {
        seconds.through(32).refuse(
            "a hook must sleep for at least one second",
            "set `seconds` to 1 or more, or remove the hook",
        );
    }
    let grace = pod.spec.get("terminationGracePeriodSeconds");
    // In a Pod object, the server turns a negative grace period into one second.
    let period = grace.int_or(30).map(|period| {
        if period < 0 && pod.is_standalone {
            1
        } else {
            period
        }
    });
    if let Some(asleep) = seconds.int_or(0)
        && let Some(period) = period
        && asleep > period
    {
        seconds.refuse_with(
            grace,
            "the grace period",
            format!("the hook sleeps longer than the pod's grace period of {period} seconds"),
            "shorten it, or raise `terminationGracePeriodSeconds`",
        );
    }
}

fn check_action(action: Field) {
    match action.key() {
        "exec" => {
            action.get("command").required();
        }
        "grpc" => action.get("port").required().within(PORTS),
        _ => {
            check_port_or_name(action.get("port").required());
            action.get("scheme").optional().among(&["HTTP", "HTTPS"]);
            for name in action.get("httpHeaders").each("name") {
                name.required().check_syntax(&HEADER_NAME);
            }
        }
    }
}
