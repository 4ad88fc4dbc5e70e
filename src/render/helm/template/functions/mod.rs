//! Finds and calls the template functions of Go, Sprig and Helm.
//!
//! None of them reads the environment, the network or a file outside the chart.

mod call;
mod dicts;
mod encoding;
mod files;
mod lists;
mod logic;
mod numbers;
mod patterns;
mod strings;
pub mod version;

pub use call::{Call, ChartFile, Host, Observations, Switch};
pub use files::{file_entries, method};

use super::failure::{Outcome, mistake};
use super::value::{Data, Value};
use crate::suggest::is_typo;

/// A group runs the call if it has a function of that name, and gives `None` otherwise.
type FunctionGroup = for<'c, 'a> fn(&mut Call<'c, 'a>) -> Outcome<Option<Value<'a>>>;

/// The functions of these groups accept unknown arguments, and work out what follows from them.
const GROUPS_TAKING_UNKNOWNS: [FunctionGroup; 6] = [
    logic::call,
    strings::layout,
    dicts::call,
    lists::structure,
    encoding::encode,
    patterns::replace_nothing,
];
/// The functions of these groups give an unknown result if any argument is unknown.
const GROUPS_NEEDING_KNOWNS: [FunctionGroup; 6] = [
    strings::call,
    numbers::call,
    lists::search,
    encoding::decode,
    patterns::call,
    version::call,
];

/// A name that looks like a typo of one of these is reported as a mistake. Any other name may be a
/// real function that vpalint lacks.
const COMMON_FUNCTIONS: [&str; 12] = [
    "include",
    "toYaml",
    "nindent",
    "indent",
    "default",
    "quote",
    "printf",
    "required",
    "toJson",
    "toString",
    "trimSuffix",
    "contains",
];
/// These are real functions whose names are close to a common one, so they are never taken for
/// typos.
const LOOKALIKES: [&str; 2] = ["toToml", "toYamlPretty"];

pub fn call<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    // A function such as `mustMerge` differs from `merge` only in how it fails. `mustFromJson` is
    // the exception, because Helm replaces Sprig's `fromJson` but not its `mustFromJson`.
    let plain = call
        .name
        .strip_prefix("must")
        .filter(|rest| rest.is_ascii() && !matches!(*rest, "" | "FromJson"));
    let plain = plain.map(|rest| rest[..1].to_lowercase() + &rest[1..]);
    let call = &mut Call {
        name: plain.as_deref().unwrap_or(call.name),
        observed: call.observed,
        ..*call
    };
    call.heap
        .spend_steps(call.arguments.iter().map(cost).sum())?;
    let is_unknown = |value: &Value| match value.data {
        Data::List(items) => items.iter().any(Value::is_unknown),
        _ => value.is_unknown(),
    };
    for group in GROUPS_TAKING_UNKNOWNS {
        if let Some(value) = group(call)? {
            return Ok(value);
        }
    }
    for group in GROUPS_NEEDING_KNOWNS
        .iter()
        .filter(|_| !call.arguments.iter().any(is_unknown))
    {
        if let Some(value) = group(call)? {
            return Ok(value);
        }
    }
    let is_meant = |meant: &&&str| {
        **meant != call.name && is_typo(call.name, meant) && !call.arguments.iter().any(is_unknown)
    };
    match COMMON_FUNCTIONS
        .iter()
        .find(is_meant)
        .filter(|_| !LOOKALIKES.contains(&call.name))
    {
        Some(meant) => mistake(format!(
            "there is no function `{}`; did you mean `{meant}`?",
            call.name
        )),
        // `lookup` and the functions for time, random values and certificates give an unknown value
        // here too.
        None => call.unknown(),
    }
}

/// Gives the steps to count for an argument, since a function may go through all of it.
fn cost(value: &Value) -> usize {
    match value.data {
        Data::Text(text) => text.str.len() >> 10,
        Data::List(items) => items.len() >> 6,
        _ => 0,
    }
}
