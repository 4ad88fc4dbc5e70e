//! Checks the scaler that follows a schedule.

use crate::go::time::time_zone_names;
use crate::go::{is_cron_schedule, is_time_zone};
use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::suggest::nearest;

pub fn check(trigger: &Case) {
    schedule(trigger, "start");
    schedule(trigger, "end");
    if let Some((start, start_text)) = trigger.written("start")
        && let Some((end, end_text)) = trigger.written("end")
        && start_text == end_text
    {
        let draft = end.draft("a cron window cannot end when it starts".into());
        let help = "for a count that always holds, set `minReplicaCount`";
        trigger.report(
            draft.related_to(start.node, "the start").help(help),
            &["end"],
        );
    }
    if let Some((origin, "0")) = trigger.since(16).written("desiredReplicas") {
        let draft = origin.draft("a cron window cannot ask for no pods".into());
        let help =
            "set `minReplicaCount: 0`, and give a window to the hours in which pods should run";
        trigger.report(draft.help(help), &["desiredReplicas"]);
    }
    time_zone(trigger);
}

fn schedule(trigger: &Case, name: &str) {
    let Some((origin, text)) = trigger.written(name) else {
        return;
    };
    let has_zone = text.starts_with("TZ=") || text.starts_with("CRON_TZ=");
    let schedule = match text.split_once(' ') {
        Some((_, rest)) if has_zone => rest,
        _ => text,
    };
    if !is_cron_schedule(schedule) {
        let draft = origin.draft(format!("KEDA cannot parse the schedule `{text}`"));
        let help =
            "write minute, hour (0-23), day, month and weekday (0-6), with no `L`, `W` or `#`";
        trigger.report(draft.help(help), &[name]);
    }
}

/// KEDA builds the scaler with any time zone, and fails each time that it reads the metric.
fn time_zone(trigger: &Case) {
    if let Some((origin, name)) = trigger.written("timezone")
        && name != "Local"
        && !is_time_zone(name)
    {
        let help = match nearest(name, time_zone_names()) {
            Some(meant) if name.len() > 4 => format!("did you mean `{meant}`?"),
            _ => "write a name of the IANA database, such as `Europe/Berlin`".into(),
        };
        let draft = origin.draft(format!(
            "`{name}` is not a time zone, so this window never opens"
        ));
        trigger.report(draft.help(help), &["timezone"]);
    }
}
