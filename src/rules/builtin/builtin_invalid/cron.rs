//! A CronJob's schedule and time zone. Its dialect of cron is narrower than most: no `L`, and no Sunday as 7.

use super::field::{Field, Syntax, syntax};
use crate::model::parse_duration;
use crate::suggest::choice;

pub const TIME_ZONE: Syntax = syntax(
    "a time zone",
    // `Factory` is in the database too, though it is no place's zone.
    |it| it.parse::<chrono_tz::Tz>().is_ok() || it == "Factory",
    "write a name from the tz database, such as `Etc/UTC` or `America/New_York`",
);

const NICKNAMES: &[&str] = &["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

struct Column {
    what: &'static str,
    least: u64,
    most: u64,
    /// The names of the values, from the least on.
    names: &'static [&'static str],
}

const COLUMNS: [Column; 5] = [
    Column { what: "minute", least: 0, most: 59, names: &[] },
    Column { what: "hour", least: 0, most: 23, names: &[] },
    Column { what: "day of the month", least: 1, most: 31, names: &[] },
    Column {
        what: "month",
        least: 1,
        most: 12,
        names: &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"],
    },
    Column {
        what: "day of the week",
        least: 0,
        most: 6,
        names: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"],
    },
];

pub fn schedule(schedule: Field) {
    let Some(text) = schedule.text() else { return };
    let parts: Vec<&str> = text.split_whitespace().collect();
    if text.contains("TZ") {
        schedule.refuse("a schedule cannot name its time zone", "move the zone to `timeZone`");
    } else if text.starts_with('@') {
        if !NICKNAMES.contains(&text) && text.strip_prefix("@every ").and_then(parse_duration).is_none() {
            schedule.refuse(format!("`{text}` is not a schedule"), choice(text, NICKNAMES));
        }
    } else if parts.len() != COLUMNS.len() {
        let message = format!("a schedule has 5 fields, and this has {}", parts.len());
        schedule.refuse(message, "write the minute, hour, day of the month, month and day of the week");
    } else if let Some((part, column)) =
        parts.iter().zip(&COLUMNS).find(|(part, column)| !column.accepts(part))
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

impl Column {
    fn accepts(&self, list: &str) -> bool {
        list.split(',').filter(|term| !term.is_empty()).all(|term| {
            let (range, step) = term.split_once('/').unwrap_or((term, "1"));
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let is_rising =
                || self.value(first).zip(self.value(last)).is_some_and(|(first, last)| first <= last);
            step.parse::<i64>().is_ok_and(|step| step > 0) && (matches!(first, "*" | "?") || is_rising())
        })
    }

    fn value(&self, text: &str) -> Option<u64> {
        let named = self.names.iter().position(|name| name.eq_ignore_ascii_case(text));
        let value = named.map(|index| self.least + index as u64).or_else(|| text.parse().ok());
        value.filter(|it| (self.least..=self.most).contains(it))
    }
}
