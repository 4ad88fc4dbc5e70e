//! Checks the scalers for Azure's queues, blobs, Service Bus and Event Hubs.

use super::azure_platform::{cloud, is_azure, login};
use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::rules::horizontal::keda_trigger_invalid::forms::PATTERN;

pub fn storage(trigger: &Case) {
    login(
        &trigger.unless_old_key("useAAdPodIdentity", 15),
        &["connection"],
        &["accountName"],
    );
    cloud(trigger, "endpointSuffix");
}

pub fn service_bus(trigger: &Case) {
    trigger.needs_one_of(&[&["queueName"], &["topicName", "subscriptionName"]]);
    let help = "name either a queue, or a topic and its subscription";
    let queue = trigger.when_set("queueName");
    queue.when_set("topicName").fails(help);
    queue
        .only_if(trigger.is_absent("topicName"))
        .when_set("subscriptionName")
        .fails(help);
    let by_pattern = trigger.when_on("useRegex");
    by_pattern.has_form("queueName", PATTERN);
    by_pattern.has_form("subscriptionName", PATTERN);
    login(trigger, &["connection"], &["namespace"]);
    cloud(&trigger.when_identity(is_azure), "endpointSuffix");
}

pub fn event_hub(trigger: &Case) {
    trigger.at_least("unprocessedEventThreshold", 1);
    cloud(trigger, "endpointSuffix");
    let with_secret = trigger.without_identity("azure");
    with_secret.needs(&["connection", "storageConnection"]);
    with_secret
        .when_text(
            "connection",
            |text| !text.contains("EntityPath"),
            "names no event hub",
        )
        .needs(&["eventHubName"]);

    let with_identity = trigger.when_identity(is_azure);
    with_identity.needs(&["eventHubNamespace", "eventHubName"]);
    with_identity.needs_one_of(&[&["storageAccountName"], &["storageConnection"]]);
    cloud(
        &with_identity.when_set("storageAccountName"),
        "storageEndpointSuffix",
    );
}
