//! Defines the forms that strings must have: names, paths, ports and percentages.

use crate::model::names::*;
use crate::rules::shared::validator::{Field, Syntax, syntax};

const QUALIFIED_SYNTAX: &str = "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at \
                                each end, after an optional DNS name and `/`";

pub const DNS_LABEL: Syntax = syntax("a valid name", is_dns_label, LABEL_SYNTAX);
pub const DNS_NAME: Syntax = syntax("a valid name", is_dns_subdomain, SUBDOMAIN_SYNTAX);
pub const QUALIFIED_NAME: Syntax = syntax("a valid name", is_qualified_name, QUALIFIED_SYNTAX);
pub const LABEL_KEY: Syntax = syntax("a label key", is_qualified_name, QUALIFIED_SYNTAX);
pub const LABEL_VALUE: Syntax = syntax("a label value", is_label_value, VALUE_SYNTAX);
pub const CASELESS_NAME: Syntax = syntax(
    "a valid name",
    |name| is_qualified_name(&name.to_lowercase()),
    QUALIFIED_SYNTAX,
);
pub const PATH_SEGMENT: Syntax = syntax("a valid name", is_path_segment, "leave out `/` and `%`");
pub const FINALIZER: Syntax = syntax(
    "a finalizer of a built-in kind",
    |name| {
        is_qualified_name(name)
            && (name.contains('/')
                || matches!(name, "kubernetes" | "orphan" | "foregroundDeletion"))
    },
    "put a domain before it, as in `example.com/cleanup`",
);
pub const DATA_KEY: Syntax = syntax(
    "a key of a ConfigMap or Secret",
    |key| {
        (1..=253).contains(&key.len())
            && key
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
            && key != "."
            && !key.starts_with("..")
    },
    "use at most 253 letters, digits, `-`, `_` and `.`, and do not start with `..`",
);
pub const PORT_NAME: Syntax = syntax(
    "a port name",
    |name| {
        name.len() <= 15
            && is_dns_label(name)
            && !name.contains("--")
            && name.bytes().any(|byte| byte.is_ascii_lowercase())
    },
    "use at most 15 lower-case letters, digits and single `-`, with at least one letter; write a number without \
     quotes",
);
pub const FORWARD_PATH: Syntax = syntax("a path without `..`", has_no_backstep, "leave out `..`");
pub const INNER_PATH: Syntax = syntax(
    "a path that stays inside its directory",
    is_inner_path,
    "write a relative path without `..`",
);
pub const FILE_PATH: Syntax = syntax(
    "a path for a file in the volume",
    |path| is_inner_path(path) && !path.starts_with(".."),
    "write a relative path without `..`",
);
pub const ABSOLUTE_PATH: Syntax = syntax(
    "an absolute path",
    |path| path.starts_with('/'),
    "start it with `/`",
);
pub const DRIVER_NAME: Syntax = syntax(
    "a driver name of at most 63 characters",
    |name| name.len() <= 63 && is_dns_subdomain(&name.to_lowercase()),
    SUBDOMAIN_SYNTAX,
);
pub const API_VERSION_NAME: Syntax = syntax("a version", is_lettered_label, LETTERED_LABEL_SYNTAX);
const PERCENTAGE: Syntax = syntax(
    "a percentage",
    |text| text.strip_suffix('%').is_some_and(is_digits),
    "write one such as `25%`, or a number without quotes",
);

pub const PROTOCOLS: &[&str] = &["TCP", "UDP", "SCTP"];
pub const PULL_POLICIES: &[&str] = &["Always", "IfNotPresent", "Never"];
pub const PORTS: std::ops::RangeInclusive<i64> = 1..=65535;

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Tells whether the text is an identifier as C and CEL have them.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Tells whether the text has the form `example.com/some/path`, as the name of a controller does.
pub fn is_domain_and_path(text: &str) -> bool {
    let is_path_byte =
        |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte);
    text.split_once('/').is_some_and(|(domain, path)| {
        is_dns_subdomain(domain) && !path.is_empty() && path.bytes().all(is_path_byte)
    })
}

fn has_no_backstep(path: &str) -> bool {
    path.split('/').all(|part| part != "..")
}

pub fn is_inner_path(path: &str) -> bool {
    !path.starts_with('/') && has_no_backstep(path)
}

pub fn check_port_or_name(port: Field) {
    port.within(PORTS);
    port.check_syntax(&PORT_NAME);
}

/// Checks a number of pods or a percentage of them, and gives the number: 25 for both `25` and
/// `25%`.
pub fn check_count_or_percentage(field: Field) -> Option<i64> {
    field.at_least(0);
    field.check_syntax(&PERCENTAGE);
    field.int().or_else(|| {
        field
            .text()?
            .strip_suffix('%')
            .filter(|digits| is_digits(digits))?
            .parse()
            .ok()
    })
}

/// Works like `check_count_or_percentage`, and also refuses a percentage above 100.
pub fn check_share(field: Field) -> Option<i64> {
    let number = check_count_or_percentage(field);
    if field.int().is_none() && number.is_some_and(|percent| percent > 100) {
        field.refuse(
            format!("`{}` cannot be more than 100%", field.key()),
            "lower it",
        );
    }
    number
}
