//! Lists the functions of Kubernetes' CEL environment, and calls them.

mod conversions;
mod formats;
mod formatting;
mod lists;
mod network;
mod optionals;
mod quantities;
mod strings;
mod times;
mod urls;
mod versions;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::operators;
use super::value::{Answer, Stop, Value, wrong_types};

pub use lists::sorted_by;

/// The first release whose new expressions may use CEL's own extension for lists.
pub const LISTS_RELEASE: u32 = 35;

/// Functions that one file implements, and that came with one release.
struct Library {
    /// Gives `None` if the library has no function of that name for the types of the arguments.
    call: fn(&str, &[Value]) -> Result<Option<Value>, Stop>,
    /// The first minor release that takes the functions in a new expression. That is one after the
    /// release that added them, so that a cluster can be rolled back.
    first_release: u32,
    /// The names of the functions, with spaces between them.
    names: &'static str,
}

const fn library(
    call: fn(&str, &[Value]) -> Result<Option<Value>, Stop>,
    first_release: u32,
    names: &'static str,
) -> Library {
    Library {
        call,
        first_release,
        names,
    }
}

#[rustfmt::skip]
static LIBRARIES: &[Library] = &[
    library(operators::call, 0, "! == != < <= > >= in + - * / %"),
    library(conversions::call, 0, "size dyn type bool int uint double string bytes duration timestamp"),
    library(times::call, 0, "getFullYear getMonth getDayOfYear getDayOfMonth getDate getDayOfWeek \
        getHours getMinutes getSeconds getMilliseconds"),
    library(strings::call, 0, "contains startsWith endsWith matches find findAll charAt indexOf \
        lastIndexOf lowerAscii upperAscii replace split substring trim join"),
    // Kubernetes 1.37 adds this one, which vpalint does not evaluate.
    library(|_, _| Err(Stop::Unsupported("it calls `includes`".into())), 38, "includes"),
    library(formatting::call, 30, "format strings.quote"),
    library(lists::call, 0, "isSorted sum min max indexOf lastIndexOf"),
    library(lists::call, 30, "sets.contains sets.equivalent sets.intersects"),
    library(lists::call, LISTS_RELEASE, "slice flatten distinct reverse sort lists.range"),
    library(optionals::call, 29, "optional.of optional.ofNonZeroValue optional.none hasValue value \
        or orValue"),
    library(optionals::call, 33, "first last optional.unwrap unwrapOpt"),
    library(urls::call, 0, "isURL url getScheme getHost getHostname getPort getEscapedPath getQuery"),
    library(quantities::call, 29, "isQuantity quantity sign isInteger asInteger asApproximateFloat \
        add sub isLessThan isGreaterThan compareTo"),
    library(network::call, 31, "isIP ip ip.isCanonical family isUnspecified isLoopback \
        isLinkLocalMulticast isLinkLocalUnicast isGlobalUnicast isCIDR cidr containsIP containsCIDR \
        prefixLength masked"),
    library(formats::call, 32, "format.named validate format.dns1123Label format.dns1123Subdomain \
        format.dns1035Label format.dns1123LabelPrefix format.dns1123SubdomainPrefix \
        format.dns1035LabelPrefix format.qualifiedName format.labelValue format.uri format.uuid \
        format.byte format.date format.datetime"),
    library(versions::call, 34, "isSemver semver major minor patch isLessThan isGreaterThan compareTo"),
    library(ask_authorizer, 0, "path group serviceAccount resource subresource namespace name check \
        allowed reason errored error"),
    library(ask_authorizer, 32, "fieldSelector labelSelector"),
];

/// Only a cluster knows what a user may do.
fn ask_authorizer(_: &str, _: &[Value]) -> Result<Option<Value>, Stop> {
    Err(Stop::Unknown)
}

static BY_NAME: LazyLock<FxHashMap<&str, Vec<&Library>>> = LazyLock::new(|| {
    let mut by_name: FxHashMap<&str, Vec<&Library>> = FxHashMap::default();
    for library in LIBRARIES {
        for name in library.names.split_whitespace() {
            by_name.entry(name).or_default().push(library);
        }
    }
    by_name
});

/// Gives the first minor release with a function of this name, if any has one.
pub fn first_release(function: &str) -> Option<u32> {
    let libraries = BY_NAME.get(function)?.iter();
    libraries.map(|library| library.first_release).min()
}

pub fn call(function: &str, arguments: &[Value]) -> Answer {
    let Some(libraries) = BY_NAME.get(function) else {
        let why = format!("Kubernetes has no function `{function}`");
        return Err(Stop::Unsupported(why));
    };
    let holds_unknown = |argument: &Value| argument.extent().holds_unknown;
    let minds_unknown =
        is_shallow(function) || matches!(function, "==" | "!=" | "in" | "+" | "size");
    if !minds_unknown && arguments.iter().any(holds_unknown) {
        return Err(Stop::Unknown);
    }
    for library in libraries {
        if let Some(value) = (library.call)(function, arguments)? {
            return value.known();
        }
    }
    Err(wrong_types(function, arguments))
}

/// Tells whether the function never looks at what a list, a map or an optional holds.
fn is_shallow(function: &str) -> bool {
    matches!(
        function,
        "dyn" | "type" | "optional.of" | "hasValue" | "value"
    )
}

/// Estimates the work of a call and the size of its result, so that too large a call is never made.
pub fn cost(function: &str, arguments: &[Value]) -> usize {
    let weight = |position: usize| {
        let argument = arguments.get(position);
        argument.map_or(0, |argument| argument.extent().weight)
    };
    match (function, arguments) {
        _ if is_shallow(function) => 0,
        ("size", [Value::List(_) | Value::Map(_)]) => 0,
        ("==" | "!=", [Value::Null, _] | [_, Value::Null]) => 0,
        ("in", [_, Value::Map(_)]) => weight(0),
        ("lists.range", [Value::Int(count)]) => usize::try_from(*count).unwrap_or(0),
        ("distinct", _) => weight(0).saturating_mul(weight(0)),
        ("sets.contains" | "sets.equivalent" | "sets.intersects", _) => {
            weight(0).saturating_mul(weight(1))
        }
        ("join", [_, _]) => weight(0).saturating_mul(weight(1)),
        ("replace", [Value::String(text), Value::String(old), ..]) => {
            let count = text.matches(&**old).count();
            weight(0).saturating_add(count.saturating_mul(weight(2)))
        }
        // A pattern may have to be compiled, and each byte of the text may become an item.
        ("matches", _) => weight(0) + 5 * weight(1),
        ("find" | "findAll" | "split" | "format", _) => {
            weight(0).saturating_add(weight(1)).saturating_mul(10)
        }
        _ => (0..arguments.len())
            .map(weight)
            .fold(0, usize::saturating_add),
    }
}
