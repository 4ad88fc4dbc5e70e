//! Checks the six scalers for Redis, which share the code for their connection.

use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::rules::horizontal::keda_trigger_invalid::forms::BOOLEAN;

pub fn connection(trigger: &Case) {
    trigger.needs_one_of(&[&["address"], &["host", "port"]]);
    trigger.since(16).same_count("host", "port", ',');
    trigger.has_form("enableTLS", BOOLEAN);
    trigger.one_of("tls", &["enable", "disable"]);
    let help = "remove one of them";
    trigger
        .since(16)
        .when_set("tls")
        .when_set("enableTLS")
        .fails(help);
    trigger
        .before(16)
        .when_set("tls")
        .when_on("enableTLS")
        .fails(help);
}

pub fn streams(trigger: &Case) {
    connection(trigger);
    let has_group = trigger.origin("consumerGroup").is_some();
    trigger
        .only_if(trigger.is_absent("consumerGroup"))
        .is_target("streamLength");

    let of_group = trigger.only_if(has_group);
    let by_lag = of_group.when_nonzero("lagCount");
    by_lag.is_target("lagCount");
    by_lag.before(17).needs(&["activationLagCount"]);
    of_group
        .when_zero_or_absent("lagCount")
        .is_target("pendingEntriesCount");
}
