//! Checks a CronJob's schedule and time zone.

use crate::go::{CRON_COLUMNS, CRON_NICKNAMES, is_time_zone, parse_duration};
use crate::rules::shared::validator::{Field, Syntax, syntax};
use crate::suggest::suggest_or_list;

pub const TIME_ZONE: Syntax = syntax(
    "a time zone",
    is_time_zone,
    "write a name from the tz database, such as `Etc/UTC` or `America/New_York`",
);

pub fn check_schedule(schedule: Field) {
    let Some(text) = schedule.text() else { return };
    let parts: Vec<&str> = text.split_whitespace().collect();
    if text.contains("TZ") {
        schedule.refuse(
            "a schedule cannot name its time zone",
            "move the zone to `timeZone`",
        );
    } else if text.starts_with('@') {
        if !CRON_NICKNAMES.contains(&text)
            && text
                .strip_prefix("@every ")
                .and_then(parse_duration)
                .is_none()
        {
            schedule.refuse(
                format!("`{text}` is not a schedule"),
                suggest_or_list(text, CRON_NICKNAMES),
            );
        }
    } else if parts.len() != CRON_COLUMNS.len() {
        let message = format!("a schedule has 5 fields, and this has {}", parts.len());
        schedule.refuse(
            message,
            "write the minute, hour, day of the month, month and day of the week",
        );
    } else if let Some((part, column)) = parts
        .iter()
        .zip(&CRON_COLUMNS)
        .find(|(part, column)| !column.accepts(part))
    {
        schedule.refuse(
            format!("`{part}` is not valid as the schedule's {}", column.what),
            format!(
                "use `*`, or numbers and rising ranges from {} to {}; a step is 1 or more",
                column.least, column.most
            ),
        );
    }
}
