//! The functions of Go, Sprig and Helm. None reads the environment, the network or a file outside the chart.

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

/// `None` if the group has no function of that name.
type Group = for<'c, 'a> fn(&mut Call<'c, 'a>) -> Outcome<Option<Value<'a>>>;

/// These take unknown arguments, and know what follows from them.
const WITH_UNKNOWNS: [Group; 6] = [
    logic::call,
    strings::layout,
    dicts::call,
    lists::structure,
    encoding::encode,
    patterns::replace_nothing,
];
/// The result of these is unknown if any argument is.
const WITH_KNOWNS: [Group; 6] = [
    strings::call,
    numbers::call,
    lists::search,
    encoding::decode,
    patterns::call,
    version::call,
];

/// A slip for one of these is a mistake. Any other name may be a function that vpalint lacks.
const COMMON: [&str; 12] = [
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
/// Real functions that vpalint lacks, and whose names are close to those.
const LOOKALIKES: [&str; 2] = ["toToml", "toYamlPretty"];

pub fn call<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    // `mustMerge` is `merge`, but for how it fails. Helm replaces `fromJson`, and leaves Sprig's `mustFromJson`.
    let plain = call
        .name
        .strip_prefix("must")
        .filter(|it| it.is_ascii() && !matches!(*it, "" | "FromJson"));
    let plain = plain.map(|it| it[..1].to_lowercase() + &it[1..]);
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
    for group in WITH_UNKNOWNS {
        if let Some(value) = group(call)? {
            return Ok(value);
        }
    }
    for group in WITH_KNOWNS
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
    match COMMON
        .iter()
        .find(is_meant)
        .filter(|_| !LOOKALIKES.contains(&call.name))
    {
        Some(meant) => mistake(format!(
            "there is no function `{}`; did you mean `{meant}`?",
            call.name
        )),
        // `lookup`, time, random values and certificates end here too.
        None => call.unknown(),
    }
}

/// A function may go through all of an argument.
fn cost(value: &Value) -> usize {
    match value.data {
        Data::Text(text) => text.str.len() >> 10,
        Data::List(items) => items.len() >> 6,
        _ => 0,
    }
}
