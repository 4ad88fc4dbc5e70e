//! Checks Nodes and RuntimeClasses.

use super::addresses::{check_cidr, check_one_of_each_family};
use super::syntax::{DNS_LABEL, LABEL_KEY, LABEL_VALUE};
use super::{labels, resources, scheduling};
use crate::rules::shared::validator::{Field, distinct_by};

pub fn check_node(root: Field) {
    let spec = root.get("spec");
    let taints = spec.get("taints");
    for taint in taints.items() {
        check_taint(taint, scheduling::TAINT_EFFECTS);
    }
    let identities = taints.items().filter_map(|taint| {
        let key = taint.get("key").filled()?;
        Some((key, (key.text()?, taint.get("effect").text()?)))
    });
    distinct_by(identities, "taint");
    // Where the two disagree, the server keeps only `podCIDR`.
    let single = spec.get("podCIDR");
    let ranges = spec.get("podCIDRs");
    let first = ranges.items().next().and_then(Field::text);
    if single.is_blank() || first.is_some_and(|range| single.is(range)) {
        check_one_of_each_family(ranges);
        for range in ranges.items() {
            check_cidr(range);
        }
    } else {
        check_cidr(single);
    }
    for path in ["status.capacity", "status.allocatable"] {
        for entry in root.at(path).entries() {
            resources::check_amount(entry);
        }
    }
}

pub fn check_taint(taint: Field, effects: &[&str]) {
    taint.get("key").required().check_syntax(&LABEL_KEY);
    taint.get("value").check_syntax(&LABEL_VALUE);
    taint.get("effect").required().among(effects);
}

pub fn check_runtime_class(root: Field) {
    root.get("handler").required().check_syntax(&DNS_LABEL);
    resources::check_overhead(root.at("overhead.podFixed"));
    labels::check_labels(root.at("scheduling.nodeSelector"));
    let mut identities = Vec::new();
    for toleration in root.at("scheduling.tolerations").items() {
        scheduling::check_toleration(toleration);
        if toleration.is_complete() {
            let parts =
                ["key", "operator", "value", "effect"].map(|key| toleration.get(key).text());
            identities.push((toleration, parts));
        }
    }
    distinct_by(identities.into_iter(), "toleration");
}
