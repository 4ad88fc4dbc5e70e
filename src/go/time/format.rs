//! Holds a time with its zone, and writes it in a layout.

use chrono::{DateTime, Datelike, FixedOffset, Timelike};

use super::layout::{MONTHS, WEEKDAYS, split_at_field};
use super::zone::zone_rule;

/// The start of the year 1, in seconds from 1970.
const ZERO_TIME: i64 = -62_135_596_800;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Time<'a> {
    pub at: DateTime<FixedOffset>,
    /// The zone's abbreviation. It is empty if only the offset is known.
    pub zone: &'a str,
}

impl Time<'_> {
    /// Gives the time in UTC, or `None` if it is hundreds of thousands of years away.
    pub fn from_unix(seconds: i64) -> Option<Time<'static>> {
        Some(Time {
            at: DateTime::from_timestamp(seconds, 0)?.fixed_offset(),
            zone: "UTC",
        })
    }

    /// Gives Go's zero value for a time.
    pub fn zero() -> Time<'static> {
        Time::from_unix(ZERO_TIME).expect("the year 1 is in range")
    }

    pub fn in_utc(&self) -> Time<'static> {
        Time {
            at: self.at.to_utc().fixed_offset(),
            zone: "UTC",
        }
    }

    /// Formats the time as it is in a zone such as `Europe/Paris`. Any other name means UTC.
    pub fn format_in(&self, layout: &str, zone: &str) -> String {
        let Some(rule) = zone_rule(zone, self.at.timestamp()) else {
            return self.in_utc().format(layout);
        };
        let time = Time {
            at: self.at.with_timezone(&rule.offset),
            zone: &rule.abbreviation,
        };
        time.format(layout)
    }

    /// Formats the time as `%v` does.
    pub fn text(&self) -> String {
        self.format("2006-01-02 15:04:05.999999999 -0700 MST")
    }

    /// Formats the time as JSON, YAML and TOML do.
    pub fn rfc3339(&self) -> String {
        self.format("2006-01-02T15:04:05.999999999Z07:00")
    }

    pub fn format(&self, mut layout: &str) -> String {
        let mut text = String::new();
        while !layout.is_empty() {
            let (literal, field, rest) = split_at_field(layout);
            text += literal;
            text += &self.field(field);
            layout = rest;
        }
        text
    }

    fn field(&self, field: &str) -> String {
        let at = self.at;
        let month = MONTHS[at.month0() as usize];
        let weekday = WEEKDAYS[at.weekday().num_days_from_monday() as usize];
        let (is_afternoon, hour) = at.hour12();
        let width = field.len();
        match field {
            "" => String::new(),
            "2006" if at.year() < 0 => format!("{:05}", at.year()),
            "2006" => format!("{:04}", at.year()),
            "06" => format!("{:02}", at.year().max(0) % 100),
            "January" => month.into(),
            "Jan" => month[..3].into(),
            "1" | "01" => format!("{:0width$}", at.month()),
            "Monday" => weekday.into(),
            "Mon" => weekday[..3].into(),
            "2" | "02" => format!("{:0width$}", at.day()),
            "_2" => format!("{:2}", at.day()),
            "002" => format!("{:03}", at.ordinal()),
            "__2" => format!("{:3}", at.ordinal()),
            "15" => format!("{:02}", at.hour()),
            "3" | "03" => format!("{hour:0width$}"),
            "4" | "04" => format!("{:0width$}", at.minute()),
            "5" | "05" => format!("{:0width$}", at.second()),
            "PM" | "pm" if is_afternoon => field.into(),
            "PM" => "AM".into(),
            "pm" => "am".into(),
            "MST" if self.zone.is_empty() => self.offset("-0700"),
            "MST" => self.zone.into(),
            _ if field.starts_with(['-', 'Z']) => self.offset(field),
            _ => self.fraction(field),
        }
    }

    /// Writes a field such as `-07:00`. One that starts with `Z` is only that letter in UTC.
    fn offset(&self, field: &str) -> String {
        let seconds = self.at.offset().local_minus_utc();
        if seconds == 0 && field.starts_with('Z') {
            return "Z".into();
        }
        let size = seconds.abs();
        let parts = [size / 3600, size / 60 % 60, size % 60].map(|part| format!("{part:02}"));
        let count = field.bytes().filter(u8::is_ascii_digit).count() / 2;
        let sign = if seconds < 0 { "-" } else { "+" };
        let separator = if field.contains(':') { ":" } else { "" };
        format!("{sign}{}", parts[..count].join(separator))
    }

    /// Writes a field such as `.000`. One that has nines leaves out trailing zeros.
    fn fraction(&self, field: &str) -> String {
        let mut text = format!("{}{:09}", &field[..1], self.at.nanosecond());
        text.truncate(field.len());
        if field.ends_with('9') {
            return text
                .trim_end_matches('0')
                .trim_end_matches(['.', ','])
                .into();
        }
        text
    }
}
