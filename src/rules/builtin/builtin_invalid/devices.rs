//! Checks the objects that describe devices: ResourceSlices and DeviceTaintRules.

use super::syntax::{DNS_LABEL, DNS_NAME, DRIVER_NAME, is_identifier};
use super::{nodes, scheduling};
use crate::model::is_dns_subdomain;
use crate::rules::shared::validator::{Field, Syntax, distinct, syntax};

/// The effects of a taint on a device.
pub const EFFECTS: &[&str] = &["NoSchedule", "NoExecute", "None"];

const POOL_NAME: Syntax = syntax(
    "a pool's name",
    |name| name.len() <= 253 && name.split('/').all(is_dns_subdomain),
    "use at most 253 lower-case letters, digits, `-`, `.` and `/`",
);
const ATTRIBUTE: Syntax = syntax(
    "the name of an attribute or a capacity",
    is_attribute_name,
    "use at most 32 letters, digits and `_`, after an optional domain and `/`",
);
const SEMANTIC_VERSION: Syntax = syntax(
    "a semantic version",
    |text| semver::Version::parse(text).is_ok(),
    "write one such as `1.2.0`",
);

pub fn is_attribute_name(name: &str) -> bool {
    let is_short_identifier = |text: &str| text.len() <= 32 && is_identifier(text);
    match name.split_once('/') {
        Some((domain, rest)) => (DRIVER_NAME.accepts)(domain) && is_short_identifier(rest),
        None => is_short_identifier(name),
    }
}

pub fn check_slice(spec: Field) {
    let spec = spec.required();
    spec.get("driver").required().check_syntax(&DRIVER_NAME);
    let pool = spec.get("pool").required();
    pool.get("name").required().check_syntax(&POOL_NAME);
    pool.get("generation").at_least(0);
    pool.get("resourceSliceCount").required().at_least(1);
    let places = ["nodeName", "nodeSelector", "allNodes"];
    let place = if spec.get("perDeviceNodeSelection").is_absent() {
        spec.one_of(&places)
    } else {
        spec.at_most_one_of(&places)
    };
    if let Some(place) = place {
        check_place(place);
    }
    let devices = spec.get("devices");
    devices.at_most_items(128);
    distinct(devices.each("name"), "device name");
    for device in devices.items() {
        check_device(device);
    }
}

/// Checks the field that says which nodes can reach the devices.
fn check_place(place: Field) {
    match place.key() {
        "nodeName" => place.check_syntax(&DNS_NAME),
        "nodeSelector" => {
            scheduling::check_node_selector(place);
            place.get("nodeSelectorTerms").at_most_items(1);
        }
        _ if place.is_off() => place.refuse("`allNodes` cannot be false", "remove it"),
        _ => {}
    }
}

fn check_device(device: Field) {
    device.get("name").required().check_syntax(&DNS_LABEL);
    let attributes = device.get("attributes").entries();
    let entries = attributes.clone().chain(device.get("capacity").entries());
    if entries.clone().count() > 32 {
        device.refuse(
            "a device may have 32 attributes and capacities together",
            "remove some",
        );
    }
    for entry in entries {
        entry.key_shaped(&ATTRIBUTE);
    }
    for attribute in attributes {
        attribute.required();
        attribute.at_most_one_of(&["bool", "int", "string", "version"]);
        attribute.get("version").check_syntax(&SEMANTIC_VERSION);
        for key in ["string", "version"] {
            attribute.get(key).at_most_bytes(64);
        }
    }
    for taint in device.get("taints").since(36).items() {
        nodes::check_taint(taint, EFFECTS);
    }
}

pub fn check_taint_rule(spec: Field) {
    let selector = spec.get("deviceSelector");
    selector.get("driver").check_syntax(&DRIVER_NAME);
    selector.get("pool").check_syntax(&POOL_NAME);
    selector.get("device").check_syntax(&DNS_LABEL);
    nodes::check_taint(spec.get("taint").required(), EFFECTS);
}
