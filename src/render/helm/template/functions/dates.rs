//! Implements the functions on times and durations. Those that would read the clock are unknown.
//!
//! The local time zone is UTC, as it is in the controllers of Flux and Argo CD.

use chrono::{Datelike, TimeDelta, Timelike};

use super::call::Call;
use super::function::Function;
use super::function::Parameter::{self, Any, Str};
use super::numbers::{int64, parse_decimal};
use crate::go::duration::{self, HOUR, MINUTE, SECOND, parse_nanoseconds};
use crate::go::time::{self, Time};
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::go_types::IntType;
use crate::render::helm::template::value::{Data, Object, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("date", &[Str, Any], |call| {
        format(call, call.str(0)?, call.value(1)?, "UTC")
    }),
    Function::new("dateInZone", &[Str, Any, Str], |call| {
        format(call, call.str(0)?, call.value(1)?, call.str(2)?)
    })
    .also(&["date_in_zone"]),
    Function::new("htmlDate", &[Any], |call| {
        format(call, DATE_ONLY, call.value(0)?, "UTC")
    }),
    Function::new("htmlDateInZone", &[Any, Str], |call| {
        format(call, DATE_ONLY, call.value(0)?, call.str(1)?)
    }),
    Function::new("toDate", &[Str, Str], |call| {
        Ok(time_value(call, parse(call)?.unwrap_or(Time::zero())))
    }),
    Function::new("mustToDate", &[Str, Str], |call| match parse(call)? {
        Some(time) => Ok(time_value(call, time)),
        None => mistake("the text for `mustToDate` does not fit the layout"),
    }),
    Function::new("dateModify", &[Str, Parameter::Time], |call| {
        shift(call, parse_nanoseconds(call.str(0)?).unwrap_or(0))
    })
    .also(&["date_modify"]),
    Function::new(
        "mustDateModify",
        &[Str, Parameter::Time],
        |call| match parse_nanoseconds(call.str(0)?) {
            Some(nanoseconds) => shift(call, nanoseconds),
            None => mistake("`mustDateModify` needs a duration such as `-1h30m`"),
        },
    )
    .also(&["must_date_modify"]),
    Function::new("unixEpoch", &[Parameter::Time], |call| {
        call.string(&time_argument(call, 0)?.at.timestamp().to_string())
    }),
    Function::new("duration", &[Any], from_seconds),
    Function::new("durationRound", &[Any], round_duration),
];

const DATE_ONLY: &str = "2006-01-02";
const DAY: u64 = 24 * HOUR;
const ROUNDED_UNITS: [(u64, &str); 6] = [
    (365 * DAY, "y"),
    (30 * DAY, "mo"),
    (DAY, "d"),
    (HOUR, "h"),
    (MINUTE, "m"),
    (SECOND, "s"),
];

pub fn method<'a>(call: &Call<'_, 'a>, time: Time<'a>) -> Outcome<Value<'a>> {
    let at = time.at;
    Ok(match (call.name, call.arguments.len()) {
        ("Format", 1) => format_with_limit(call, call.str(0)?, |layout| time.format(layout))?,
        ("String", 0) => call.string(&time.text())?,
        ("UTC" | "Local", 0) => time_value(call, time.in_utc()),
        ("Unix", 0) => int64(at.timestamp()),
        ("UnixMilli", 0) => int64(at.timestamp_millis()),
        ("Year", 0) => i64::from(at.year()).into(),
        ("YearDay", 0) => i64::from(at.ordinal()).into(),
        ("Day", 0) => i64::from(at.day()).into(),
        ("Hour", 0) => i64::from(at.hour()).into(),
        ("Minute", 0) => i64::from(at.minute()).into(),
        ("Second", 0) => i64::from(at.second()).into(),
        ("IsZero", 0) => (at == Time::zero().at).into(),
        ("Before", 1) => (at < time_argument(call, 0)?.at).into(),
        ("After", 1) => (at > time_argument(call, 0)?.at).into(),
        ("Equal", 1) => (at == time_argument(call, 0)?.at).into(),
        _ => call.unknown()?,
    })
}

fn time_value<'a>(call: &Call<'_, 'a>, time: Time<'a>) -> Value<'a> {
    Object::Time(call.heap.keep(time)).into()
}

fn time_argument<'a>(call: &Call<'_, 'a>, index: usize) -> Outcome<Time<'a>> {
    let value = call.value(index)?;
    match value.data {
        Data::Object(Object::Time(time)) => Ok(*time),
        _ => call.wrong_type(value, "a time"),
    }
}

fn format<'a>(
    call: &Call<'_, 'a>,
    layout: &str,
    value: Value<'a>,
    zone: &str,
) -> Outcome<Value<'a>> {
    let time = match value.data {
        Data::Object(Object::Time(time)) => Some(*time),
        Data::Int(seconds, IntType::Int | IntType::Int64) => Time::from_unix(seconds),
        // Sprig takes any other value, even a float, to mean the present time.
        _ => None,
    };
    match time {
        Some(time) => format_with_limit(call, layout, |layout| time.format_in(layout, zone)),
        None => call.unknown(),
    }
}

fn format_with_limit<'a>(
    call: &Call<'_, 'a>,
    layout: &str,
    write: impl Fn(&str) -> String,
) -> Outcome<Value<'a>> {
    call.heap.spend_steps(layout.len())?;
    call.string(&write(layout))
}

fn parse<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Time<'a>>> {
    let layout = call.str(0)?;
    call.heap.spend_steps(layout.len())?;
    Ok(time::parse(layout, call.str(1)?))
}

fn shift<'a>(call: &Call<'_, 'a>, nanoseconds: i64) -> Outcome<Value<'a>> {
    let time = time_argument(call, 1)?;
    match time
        .at
        .checked_add_signed(TimeDelta::nanoseconds(nanoseconds))
    {
        Some(at) => Ok(time_value(call, Time { at, ..time })),
        None => call.unknown(),
    }
}

/// Writes a count of seconds as a duration. Sprig takes an `int` or a float for 0.
fn from_seconds<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let seconds = match call.value(0)?.data {
        Data::Text(text) => parse_decimal(text.str),
        Data::Int(seconds, IntType::Int64) => seconds,
        _ => 0,
    };
    call.string(&duration::format(seconds.wrapping_mul(SECOND as i64)))
}

/// Writes a duration in the largest unit that it exceeds.
fn round_duration<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let nanoseconds = match call.value(0)?.data {
        Data::Text(text) => parse_nanoseconds(text.str).unwrap_or(0),
        Data::Int(nanoseconds, IntType::Int64) => nanoseconds,
        // This asks how long ago the time was.
        Data::Object(Object::Time(_)) => return call.unknown(),
        _ => 0,
    };
    let size = nanoseconds.unsigned_abs();
    match ROUNDED_UNITS.into_iter().find(|(unit, _)| size > *unit) {
        Some((unit, name)) => call.string(&format!("{}{name}", size / unit)),
        None => call.string("0s"),
    }
}
