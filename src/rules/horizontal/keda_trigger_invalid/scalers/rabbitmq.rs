//! Checks the scaler for RabbitMQ, where much depends on whether it speaks AMQP or HTTP.

use crate::go::parse_duration;
use crate::go::url::Url;
use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::rules::horizontal::keda_trigger_invalid::forms::Form;

const MODES: [&str; 5] = [
    "QueueLength",
    "MessageRate",
    "DeliverGetRate",
    "PublishedToDeliveredRatio",
    "ExpectedQueueConsumptionTime",
];

const HOST: Form = Form {
    what: "a URL that starts with `amqp`, `amqps`, `http` or `https`",
    example: "amqp://rabbitmq:5672/vhost",
    accepts: |text| matches!(scheme(text).as_str(), "amqp" | "amqps" | "http" | "https"),
};

fn scheme(host: &str) -> String {
    Url::parse(host).map(|url| url.scheme).unwrap_or_default()
}

pub fn check(trigger: &Case) {
    trigger.one_of("protocol", &["auto", "amqp", "http"]);
    trigger.one_of("tls", &["enable", "disable"]);
    trigger.at_least("pageSize", 1);
    let is_auto = trigger.text("protocol") == Some("auto");
    trigger.only_if(is_auto).has_form("host", HOST);
    target(trigger);
    login(trigger);
    over_amqp(&trigger.when_is("protocol", &["amqp"]));
    let is_amqp = |host: &str| scheme(host).starts_with("amqp");
    over_amqp(
        &trigger
            .only_if(is_auto)
            .when_text("host", is_amqp, "is for AMQP"),
    );
}

fn target(trigger: &Case) {
    let help = "remove `queueLength`, and set `mode` and `value`";
    trigger
        .when_set("mode")
        .when_nonzero("queueLength")
        .fails(help);
    trigger
        .when_nonzero("value")
        .when_nonzero("queueLength")
        .fails(help);
    trigger
        .before(16)
        .when_set("value")
        .when_set("queueLength")
        .fails(help);
    trigger
        .only_if(trigger.number("queueLength") != Some(0.0))
        .is_target("queueLength");
    trigger.before(16).is_target("queueLength");

    let has_no_length =
        trigger.is_absent("queueLength") || trigger.number("queueLength") == Some(0.0);
    let trigger = &trigger.only_if(has_no_length);
    trigger.since(18).one_of("mode", &MODES);
    trigger.before(18).one_of("mode", &MODES[..2]);
    trigger.when_nonzero("value").needs(&["mode"]);
    let with_mode = trigger.when_set("mode");
    with_mode.needs(&["value"]);
    with_mode.is_target("value");
    with_mode
        .since(16)
        .when("value", trigger.number("value") == Some(0.0), "is 0")
        .fails("raise the value");
}

fn login(trigger: &Case) {
    trigger.since(16).together(&["cert", "key"]);
    trigger
        .before(16)
        .when_is("tls", &["enable"])
        .together(&["cert", "key"]);
    trigger.together(&["username", "password"]);
    trigger.together(&["oauthTokenURI", "clientID", "clientSecret"]);
    for name in ["username", "workloadIdentityResource"] {
        trigger
            .when_set("oauthTokenURI")
            .when_set(name)
            .fails("keep one way to log in");
    }
}

/// Reports the settings that only RabbitMQ's management API can serve.
fn over_amqp(trigger: &Case) {
    let help =
        "use the management API, with a `host` that starts with `http` and no `protocol: amqp`";
    trigger.when_is("mode", &MODES[1..]).fails(help);
    trigger.when_on("useRegex").fails(help);
    trigger.when_on("excludeUnacknowledged").fails(help);
    trigger.when_set("workloadIdentityResource").fails(help);
    trigger.when_set("oauthTokenURI").fails(help);
    trigger
        .when_text(
            "timeout",
            |text| parse_duration(text) != Some(0.0),
            "is set",
        )
        .fails("remove `timeout`, which only HTTP has");
}
