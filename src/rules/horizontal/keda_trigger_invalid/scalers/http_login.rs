//! Checks the login that `authModes` asks for, which several scalers read with the same code.

use crate::model::ParameterSource;
use crate::rules::horizontal::keda_trigger_invalid::case::Case;

/// Gives the case in which the scaler reads a mode. Before KEDA 2.18 it read only one key of the
/// trigger's `metadata`.
pub fn with_modes<'a>(trigger: &Case<'a>) -> Case<'a> {
    let old_key = match trigger.inputs.scaler.name {
        "metrics-api" => "authMode",
        _ => "authModes",
    };
    let is_under_old_key = trigger.origin("authModes").is_some_and(|origin| {
        origin.source == ParameterSource::Metadata && origin.node.key == old_key
    });
    if is_under_old_key {
        trigger.clone()
    } else {
        trigger.since(18)
    }
}

pub fn when_mode<'a>(trigger: &Case<'a>, mode: &str) -> Case<'a> {
    let has_mode = |modes: &str| modes.split(',').any(|item| item.trim() == mode);
    let words = match trigger.origin("authModes") {
        Some(origin) if origin.is_quotable() => format!("has `{mode}`"),
        _ => "has the supplied value".into(),
    };
    with_modes(trigger).when_text("authModes", has_mode, &words)
}

pub fn check(trigger: &Case) {
    let has_rivals = |modes: &str| {
        let items = modes.split(',').map(str::trim);
        items
            .filter(|mode| matches!(*mode, "bearer" | "basic" | "oauth"))
            .count()
            > 1
    };
    with_modes(trigger)
        .when_text(
            "authModes",
            has_rivals,
            "has more than one of `bearer`, `basic` and `oauth`",
        )
        .fails("keep one of them");
    // The mode that is meant is unknown, and so is the login that it needs.
    let trigger = &trigger.only_if(!trigger.text("authModes").is_some_and(has_rivals));
    when_mode(trigger, "bearer").needs(&["bearerToken"]);
    when_mode(trigger, "basic").needs(&["username"]);
    when_mode(trigger, "tls").needs(&["cert", "key"]);
    when_mode(trigger, "custom").needs(&["customAuthHeader", "customAuthValue"]);
    when_mode(trigger, "apiKey").since(18).needs(&["apiKey"]);
    let oauth = when_mode(trigger, "oauth").since(18);
    oauth.needs(&["oauthTokenURI", "clientID"]);
    oauth
        .before(20)
        .only_if(trigger.inputs.scaler.name != "pulsar")
        .needs(&["clientSecret"]);
}
