//! Checks the objects that describe CSI drivers: CSIDrivers, CSINodes and CSIStorageCapacities.

use super::syntax::{DNS_NAME, DRIVER_NAME, QUALIFIED_NAME};
use super::{labels, resources};
use crate::rules::shared::validator::{Field, distinct, distinct_by};

pub fn check_driver(spec: Field) {
    let group_policy = spec.get("fsGroupPolicy");
    group_policy.among(&["ReadWriteOnceWithFSType", "File", "None"]);
    for mode in spec.get("volumeLifecycleModes").items() {
        mode.among(&["Persistent", "Ephemeral"]);
    }
    let period = spec.get("nodeAllocatableUpdatePeriodSeconds");
    period.since(35).at_least(10);
    let tokens = spec.get("tokenRequests");
    let audiences = tokens
        .each("audience")
        .filter_map(|audience| Some((audience, audience.text()?)));
    distinct_by(audiences, "audience");
    for lifetime in tokens.each("expirationSeconds") {
        lifetime.within(600..=1 << 32);
    }
    if tokens.is_blank() {
        let in_secrets = spec.get("serviceAccountTokenInSecrets").since(35);
        in_secrets.forbid("without `tokenRequests`");
    }
}

pub fn check_node(spec: Field) {
    let drivers = spec.get("drivers");
    distinct(drivers.each("name"), "driver");
    for driver in drivers.items() {
        driver.get("name").required().check_syntax(&DRIVER_NAME);
        driver.get("nodeID").required().at_most_bytes(256);
        driver.at("allocatable.count").at_least(0);
        let keys = driver.get("topologyKeys");
        distinct(keys.items(), "topology key");
        for key in keys.items() {
            key.check_syntax(&QUALIFIED_NAME);
        }
    }
}

pub fn check_storage_capacity(root: Field) {
    let class = root.get("storageClassName").required();
    class.check_syntax(&DNS_NAME);
    labels::check_selector(root.get("nodeTopology"));
    resources::check_amount(root.get("capacity"));
}
