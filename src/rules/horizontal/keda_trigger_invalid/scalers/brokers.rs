//! Checks the scalers for the message brokers that have no file of their own.

use super::http_login;
use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::rules::horizontal::keda_trigger_invalid::forms::{Form, URL};

pub fn activemq(trigger: &Case) {
    const TEMPLATE: Form = Form {
        what: "a URL with a `brokerName` and a `destinationName`",
        example: "http://broker:8161/api/jolokia/read/org.apache.activemq:type=Broker,brokerName=main,destinationType=Queue,destinationName=orders/QueueSize",
        accepts: |text| names_bean(text, &["brokerName", "destinationName"]),
    };
    trigger.needs_one_of(&[
        &["managementEndpoint", "destinationName", "brokerName"],
        &["restAPITemplate"],
    ]);
    trigger.has_form("restAPITemplate", TEMPLATE);
}

pub fn artemis(trigger: &Case) {
    const TEMPLATE: Form = Form {
        what: "a URL with a `broker`, an `address` and a `queue`",
        example: "http://broker:8161/console/jolokia/read/org.apache.activemq.artemis:broker=\"main\",address=\"orders\",queue=\"orders\"/MessageCount",
        accepts: |text| names_bean(text, &["broker", "address", "queue"]),
    };
    trigger.needs_one_of(&[
        &[
            "managementEndpoint",
            "queueName",
            "brokerName",
            "brokerAddress",
        ],
        &["restApiTemplate"],
    ]);
    trigger.has_form("restApiTemplate", TEMPLATE);
    trigger.together(&["cert", "key"]);
}

/// Tells whether a Jolokia URL gives a value to each of the keys.
fn names_bean(url: &str, keys: &[&str]) -> bool {
    let has_value = |key: &&str| {
        let mut pairs = url
            .split([',', ':', '/'])
            .filter_map(|pair| pair.split_once('='));
        pairs.any(|(name, value)| name == *key && !value.trim_matches('"').is_empty())
    };
    (URL.accepts)(url) && keys.iter().all(has_value)
}

pub fn ibmmq(trigger: &Case) {
    trigger.has_form("host", URL);
    trigger.together(&["cert", "key"]);
}

pub fn nats_jetstream(trigger: &Case) {
    trigger.needs_one_of(&[&["account"], &["accountID"]]);
}

pub fn nsq(trigger: &Case) {
    trigger.at_least("depthThreshold", 1);
    trigger.at_least("activationDepthThreshold", 0);
}

pub fn pulsar(trigger: &Case) {
    trigger
        .when_is("tls", &["enable"])
        .together(&["cert", "key"]);
    http_login::check(trigger);
}

pub fn solace_queue(trigger: &Case) {
    needs_a_target(
        trigger,
        &[
            "messageCountTarget",
            "messageSpoolUsageTarget",
            "messageReceiveRateTarget",
        ],
    );
}

pub fn solace_direct(trigger: &Case) {
    const ADDRESSES: Form = Form {
        what: "URLs that start with `http` or `https`, separated by commas",
        example: "https://broker:943",
        accepts: |text| {
            text.split(',')
                .all(|url| url.contains("http://") || url.contains("https://"))
        },
    };
    const CLIENT_NAME: Form = Form {
        what: "a part of a name, with no `*`",
        example: "orders",
        accepts: |text| !text.contains('*'),
    };
    const FACTOR: Form = Form {
        what: "between 1 and 100",
        example: "3",
        accepts: |text| {
            text.parse()
                .is_ok_and(|factor: u8| (1..=100).contains(&factor))
        },
    };
    trigger.has_form("solaceSempBaseURL", ADDRESSES);
    trigger.has_form("clientNamePattern", CLIENT_NAME);
    trigger.has_form("queuedMessagesFactor", FACTOR);
    needs_a_target(
        trigger,
        &[
            "aggregatedClientTxByteRateTarget",
            "aggregatedClientAverageTxByteRateTarget",
            "aggregatedClientTxMsgRateTarget",
            "aggregatedClientAverageTxMsgRateTarget",
        ],
    );
}

/// A Solace scaler makes a metric of each target that is above 0, and needs at least one.
fn needs_a_target(trigger: &Case, names: &[&str]) {
    let mut without = trigger.clone();
    for name in names {
        let is_low =
            trigger.is_absent(name) || trigger.number(name).is_some_and(|number| number < 1.0);
        without = without.when(name, is_low, "is not above 0");
    }
    without.fails("set one of these targets");
}
