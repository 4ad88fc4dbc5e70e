//! Implements the functions that take a timestamp or a duration apart.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDateTime, TimeDelta, Timelike};

use crate::cel::value::{Stop, Value, error};
use crate::go::duration::{HOUR, MINUTE, SECOND};
use crate::go::time::zone_rule;

pub fn call(function: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    let part = match arguments {
        [Value::Duration(nanoseconds)] => whole_units(function, *nanoseconds),
        [Value::Timestamp(time)] => calendar_part(function, time.naive_utc()),
        [Value::Timestamp(time), Value::String(zone)] => {
            let local = in_zone(time, zone).ok_or_else(|| error("there is no such time zone"))?;
            calendar_part(function, local)
        }
        _ => None,
    };
    Ok(part.map(Value::Int))
}

fn whole_units(function: &str, nanoseconds: i64) -> Option<i64> {
    let unit = match function {
        "getHours" => HOUR,
        "getMinutes" => MINUTE,
        "getSeconds" => SECOND,
        "getMilliseconds" => SECOND / 1000,
        _ => return None,
    };
    Some(nanoseconds / unit as i64)
}

fn calendar_part(function: &str, time: NaiveDateTime) -> Option<i64> {
    let part = match function {
        "getFullYear" => return Some(time.year().into()),
        "getMonth" => time.month0(),
        "getDayOfYear" => time.ordinal0(),
        "getDayOfMonth" => time.day0(),
        "getDate" => time.day(),
        "getDayOfWeek" => time.weekday().num_days_from_sunday(),
        "getHours" => time.hour(),
        "getMinutes" => time.minute(),
        "getSeconds" => time.second(),
        "getMilliseconds" => time.nanosecond() / 1_000_000,
        _ => return None,
    };
    Some(part.into())
}

/// Gives the time on the clocks of a zone such as `Europe/Paris` or `-08:00`.
fn in_zone(time: &DateTime<FixedOffset>, zone: &str) -> Option<NaiveDateTime> {
    if matches!(zone, "" | "Local") {
        return Some(time.naive_utc());
    }
    let Some((hours, minutes)) = zone.split_once(':') else {
        let rule = zone_rule(zone, time.timestamp())?;
        return Some(time.with_timezone(&rule.offset).naive_local());
    };
    let hours = i64::from(hours.parse::<i32>().ok()?);
    let minutes = i64::from(minutes.parse::<i32>().ok()?);
    let sign = if zone.starts_with('-') { -1 } else { 1 };
    let offset = TimeDelta::try_minutes(hours * 60 + sign * minutes)?;
    time.naive_utc().checked_add_signed(offset)
}
