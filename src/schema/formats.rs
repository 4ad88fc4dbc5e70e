//! Checks the string formats that Kubernetes checks. Kubernetes ignores all other formats, and so
//! does vpalint.

use std::net::{Ipv4Addr, Ipv6Addr};

use base64::Engine;
use chrono::{DateTime, NaiveDate};

use crate::go::{is_request_uri, parse_duration};
use crate::model::{Quantity, names};
use crate::yaml::BASE64;

pub struct Format {
    /// The format's name without dashes, as Kubernetes compares it.
    name: &'static str,
    description: &'static str,
    pub accepts: fn(&str) -> bool,
}

const fn format(
    name: &'static str,
    description: &'static str,
    accepts: fn(&str) -> bool,
) -> Format {
    Format {
        name,
        description,
        accepts,
    }
}

const QUANTITY: &str = "a quantity such as `250m`, `512Mi` or `2G`";
pub const CRD_QUANTITY: Format = format("crd quantity", QUANTITY, is_crd_quantity);

pub const ALL: [Format; 21] = [
    CRD_QUANTITY,
    format("goquantity", QUANTITY, |text| {
        Quantity::parse(text.trim()).is_some()
    }),
    format("byte", "base64", |text| {
        BASE64.decode(text.replace(['\r', '\n'], "")).is_ok()
    }),
    format("date", "a date such as `2025-03-01`", |text| {
        text.len() == 10 && NaiveDate::parse_from_str(text, "%Y-%m-%d").is_ok()
    }),
    format(
        "datetime",
        "a time such as `2025-03-01T10:00:00Z`",
        |text| !text.contains(' ') && DateTime::parse_from_rfc3339(text).is_ok(),
    ),
    format(
        "duration",
        "a duration such as `90s` or `2h30m`",
        is_duration,
    ),
    format("ipv4", "an IPv4 address", is_ipv4),
    format("ipv6", "an IPv6 address", |text| {
        text.parse::<Ipv6Addr>().is_ok()
    }),
    format("cidr", "an address range such as `10.0.0.0/8`", |text| {
        text.parse::<ipnet::IpNet>().is_ok()
    }),
    format("mac", "a MAC address", |text| {
        [12, 16, 40].contains(&hex_digits(text, &[':', '-', '.'])) && text.contains([':', '-', '.'])
    }),
    format("uuid", "a UUID", |text| is_uuid(text, None)),
    format("uuid3", "a version 3 UUID", |text| is_uuid(text, Some('3'))),
    format("uuid4", "a version 4 UUID", |text| is_uuid(text, Some('4'))),
    format("uuid5", "a version 5 UUID", |text| is_uuid(text, Some('5'))),
    format("bsonobjectid", "24 hexadecimal digits", |text| {
        hex_digits(text, &[]) == 24
    }),
    format("hexcolor", "a colour such as `#ffcc00`", |text| {
        [3, 6].contains(&hex_digits(text.strip_prefix('#').unwrap_or(text), &[]))
    }),
    format("uri", "an absolute URI or path", is_request_uri),
    format("email", "an email address", |text| {
        text.rsplit_once('@')
            .is_some_and(|(user, host)| !user.is_empty() && !host.is_empty())
    }),
    format("hostname", "a host name", is_hostname),
    format("k8sshortname", "a DNS label", names::is_dns_label),
    format("k8slongname", "a DNS subdomain", names::is_dns_subdomain),
];

impl Format {
    /// Gives the name to register the format under, for which `jsonschema` has no check of its own.
    pub fn id(&self) -> String {
        format!("k8s {}", self.name)
    }
}

pub fn named(name: &str) -> Option<&'static Format> {
    let name = name.replace('-', "");
    ALL.iter().find(|format| format.name == name)
}

pub fn describe(id: &str) -> &'static str {
    ALL.iter()
        .find(|format| format.id() == id)
        .map_or("in its format", |format| format.description)
}

/// Tells whether `QUANTITY_PATTERN` matches the text.
pub fn is_crd_quantity(text: &str) -> bool {
    let is_number = |number: &str| {
        number.contains(|character: char| character.is_ascii_digit())
            && number.matches('.').count() <= 1
    };
    let is_exponent =
        |rest: &str| matches!(Quantity::split(rest), (number, "") if is_number(number));
    let (number, suffix) = Quantity::split(text);
    is_number(number)
        && (matches!(
            suffix.as_bytes(),
            [] | [b'n' | b'u' | b'm' | b'k' | b'M' | b'G' | b'T' | b'P' | b'E']
                | [b'K' | b'M' | b'G' | b'T' | b'P' | b'E', b'i']
        ) || suffix.strip_prefix(['e', 'E']).is_some_and(is_exponent))
}

/// Accepts a duration in Go's syntax, or any number that is followed by a word that names a unit.
fn is_duration(text: &str) -> bool {
    const SHORT: [&str; 11] = ["ns", "us", "µs", "ms", "s", "m", "h", "hr", "d", "w", "wk"];
    const STEMS: [&str; 8] = [
        "nano", "micro", "milli", "sec", "min", "hour", "day", "week",
    ];
    let lowered = text.to_lowercase();
    let mut units = lowered
        .split(|character: char| character.is_ascii_digit())
        .skip(1)
        .filter_map(|rest| {
            rest.trim_start()
                .split(|character: char| !character.is_alphabetic())
                .next()
        });
    parse_duration(text).is_some()
        || units
            .any(|unit| SHORT.contains(&unit) || STEMS.iter().any(|stem| unit.starts_with(stem)))
}

/// Accepts an IPv4 address, even with leading zeros, which Kubernetes still takes here.
fn is_ipv4(text: &str) -> bool {
    let is_octet = |part: &str| !part.starts_with('+') && part.parse::<u8>().is_ok();
    text.parse::<Ipv4Addr>().is_ok()
        || (text.split('.').count() == 4 && text.split('.').all(is_octet))
        || (text.contains('.') && text.parse::<Ipv6Addr>().is_ok())
}

/// Counts the hexadecimal digits. Gives 0 if the text holds anything besides them and the
/// separators.
fn hex_digits(text: &str, separators: &[char]) -> usize {
    let digits = text.replace(separators, "");
    if digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        digits.len()
    } else {
        0
    }
}

fn is_uuid(text: &str, version: Option<char>) -> bool {
    hex_digits(text, &['-']) == 32
        && version.is_none_or(|version| text.replace('-', "").chars().nth(12) == Some(version))
}

fn is_hostname(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && !label.starts_with('-')
            && !label.contains([' ', '_', '/', ':', '*', '@'])
    };
    text.len() <= 255 && text.split('.').all(is_label)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_quantity_function_agrees_with_its_pattern() {
        let pattern = regex::Regex::new(super::super::translate::QUANTITY_PATTERN).unwrap();
        proptest!(crate::seeded(3000), |(text in "[-+]?[0-9.]{0,3}[eEiKkmMG ]{0,2}[-+]?[0-9.]{0,2}")| {
            prop_assert_eq!(is_crd_quantity(&text), pattern.is_match(&text));
        });
    }
}
