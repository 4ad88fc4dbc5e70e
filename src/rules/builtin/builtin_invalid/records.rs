//! Checks the records that controllers keep: Leases, Events and ControllerRevisions.

use super::syntax::QUALIFIED_NAME;
use crate::go::time;
use crate::rules::shared::validator::{Field, Syntax, syntax};

const MICRO_TIME: Syntax = syntax(
    "a time with microseconds",
    |text| time::parse("2006-01-02T15:04:05.000000Z07:00", text).is_some(),
    "write six digits after the seconds, as in `2025-01-02T03:04:05.000000Z`",
);

pub fn check_lease(spec: Field) {
    spec.get("leaseDurationSeconds").at_least(1);
    spec.get("leaseTransitions").at_least(0);
    for key in ["acquireTime", "renewTime"] {
        spec.get(key).check_syntax(&MICRO_TIME);
    }
}

pub fn check_controller_revision(root: Field) {
    let data = root.get("data");
    if data.is_absent() {
        data.required();
    } else {
        data.since(31).required_map();
    }
    root.get("revision").at_least(0);
}

/// Checks an Event of the core group, in which only one with an `eventTime` needs its details.
pub fn check_core_event(root: Field) {
    check_event_times(root);
    if root.get("eventTime").is_set() {
        check_event_details(root, "reportingComponent", "message");
    } else if root.get("eventTime").is_absent() {
        let own = root.at("metadata.namespace").optional();
        let involved = root.at("involvedObject.namespace");
        if involved
            .text_or("default")
            .is_some_and(|other| own.is_not(other))
        {
            own.refuse_with(
                involved,
                "the object's namespace",
                "an Event must be in the namespace of its object",
                "write that namespace, or `default` for an object that has none",
            );
        }
    }
}

pub fn check_event(root: Field) {
    root.get("eventTime").required();
    check_event_times(root);
    check_event_details(root, "reportingController", "note");
    root.get("type").required().among(&["Normal", "Warning"]);
    if let Some(series) = root.get("series").set() {
        series.get("count").required().at_least(2);
        series.get("lastObservedTime").required();
    }
    let deprecated = [
        root.get("deprecatedCount").nonzero(),
        root.get("deprecatedFirstTimestamp"),
        root.get("deprecatedLastTimestamp"),
        root.at("deprecatedSource.component").optional(),
        root.at("deprecatedSource.host").optional(),
    ];
    for field in deprecated {
        field.forbid("on a new Event");
    }
}

fn check_event_times(root: Field) {
    for path in ["eventTime", "series.lastObservedTime"] {
        root.at(path).check_syntax(&MICRO_TIME);
    }
}

/// The two groups of Events have different keys for the reporter and for the text.
fn check_event_details<'a>(root: Field<'a>, reporter_key: &'a str, text_key: &'a str) {
    root.get(reporter_key)
        .required()
        .check_syntax(&QUALIFIED_NAME);
    for key in ["reportingInstance", "action", "reason"] {
        root.get(key).required().at_most_bytes(128);
    }
    root.get(text_key).at_most_bytes(1024);
}
