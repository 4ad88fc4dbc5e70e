//! Repeats the CEL rules on the `kubelet` of an EC2NodeClass.

use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;
use crate::yaml::is_placeholder;

const SIGNALS: [&str; 6] = [
    "memory.available",
    "nodefs.available",
    "nodefs.inodesFree",
    "imagefs.available",
    "imagefs.inodesFree",
    "pid.available",
];
const RESERVABLE: [&str; 4] = ["cpu", "memory", "ephemeral-storage", "pid"];
const SOFT: &str = "evictionSoft";
const GRACE_PERIOD: &str = "evictionSoftGracePeriod";

pub fn check(kubelet: &Node, validator: &mut Validator) {
    for field in ["evictionHard", SOFT, GRACE_PERIOD] {
        check_keys(kubelet, field, &SIGNALS, validator);
    }
    check_paired(kubelet, SOFT, GRACE_PERIOD, validator);
    check_paired(kubelet, GRACE_PERIOD, SOFT, validator);
    for field in ["kubeReserved", "systemReserved"] {
        check_keys(kubelet, field, &RESERVABLE, validator);
        for amount in kubelet.entries_at(field) {
            if amount.as_str().is_some_and(|text| text.starts_with('-')) {
                let message = format!("`{field}` takes no negative amount");
                validator.refuse(amount, message, "remove the `-`");
            }
        }
    }
    if let Some(high) = kubelet.get("imageGCHighThresholdPercent")
        && let Some(low) = kubelet.get("imageGCLowThresholdPercent")
        && high
            .as_int()
            .zip(low.as_int())
            .is_some_and(|(high, low)| high <= low)
    {
        let draft = Draft::at(high, format!("`{}` must be above `{}`", high.key, low.key));
        validator.push(
            draft
                .related_to(low, "the low threshold")
                .help("raise it, or lower the other"),
        );
    }
}

fn check_keys(kubelet: &Node, field: &str, allowed: &[&str], validator: &mut Validator) {
    for entry in kubelet.entries_at(field) {
        let key = entry.key.as_str();
        if !allowed.contains(&key) && !is_placeholder(key) {
            let draft = Draft::at_key(entry, format!("`{field}` takes no `{key}`"));
            validator.push(draft.help(suggest_or_list(key, allowed)));
        }
    }
}

/// Checks that each signal of `field` is in `other` too.
fn check_paired(kubelet: &Node, field: &str, other: &str, validator: &mut Validator) {
    let is_signal = |entry: &Node| SIGNALS.contains(&entry.key.as_str());
    // A key that is no signal may be a slip for the missing one, and has a finding of its own.
    if validator.is_partial || !kubelet.entries_at(other).all(is_signal) {
        return;
    }
    for entry in kubelet.entries_at(field).filter(|entry| is_signal(entry)) {
        if kubelet
            .get(other)
            .and_then(|signals| signals.get(&entry.key))
            .is_none()
        {
            let message = format!(
                "`{}` is in `{field}`, so it must be in `{other}` too",
                entry.key
            );
            validator.push(Draft::at_key(entry, message).help("add it there, or remove it here"));
        }
    }
}
