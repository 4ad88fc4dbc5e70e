//! Lists the string formats that a schema may ask for. Any other format is ignored.

use chrono::DateTime;

use super::dialect::Dialect;
use crate::go::{is_request_uri, parse_duration};
use crate::model::formats::{
    is_base64, is_cidr, is_date, is_date_time, is_email, is_hex, is_hostname, is_ipv4, is_ipv6,
    is_mac, is_uuid,
};
use crate::model::{Quantity, names};
use crate::yaml::decode_base64;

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
const TIME: &str = "a time such as `2025-03-01T10:00:00Z`";
pub const CRD_QUANTITY: Format = format("crd quantity", QUANTITY, is_crd_quantity);

pub const ALL: [Format; 23] = [
    CRD_QUANTITY,
    format("goquantity", QUANTITY, |text| {
        Quantity::parse(text.trim()).is_some()
    }),
    format("gobytes", "base64", |text| decode_base64(text).is_some()),
    format("gotime", TIME, |text| {
        !text.contains(' ') && DateTime::parse_from_rfc3339(text).is_ok()
    }),
    format("byte", "base64 on one line, and not empty", is_base64),
    format("date", "a date such as `2025-03-01`", is_date),
    format("datetime", TIME, is_date_time),
    format(
        "duration",
        "a duration such as `90s` or `2h30m`",
        is_duration,
    ),
    format("ipv4", "an IPv4 address", is_ipv4),
    format("ipv6", "an IPv6 address", is_ipv6),
    format("cidr", "an address range such as `10.0.0.0/8`", is_cidr),
    format("mac", "a MAC address", is_mac),
    format("uuid", "a UUID", |text| is_uuid(text, None)),
    format("uuid3", "a version 3 UUID", |text| is_uuid(text, Some(3))),
    format("uuid4", "a version 4 UUID", |text| is_uuid(text, Some(4))),
    format("uuid5", "a version 5 UUID", |text| is_uuid(text, Some(5))),
    format("bsonobjectid", "24 hexadecimal digits", |text| {
        is_hex(text, 24)
    }),
    format("hexcolor", "a colour such as `#ffcc00`", |text| {
        let digits = text.strip_prefix('#').unwrap_or(text);
        is_hex(digits, 3) || is_hex(digits, 6)
    }),
    format("uri", "an absolute URI or path", is_request_uri),
    format("email", "an email address", is_email),
    format(
        "hostname",
        "a host name, either one word or a domain such as `my-db.example.com`",
        is_hostname,
    ),
    format("k8sshortname", "a DNS label", names::is_dns_label),
    format("k8slongname", "a DNS subdomain", names::is_dns_subdomain),
];

impl Format {
    /// Gives the name to register the format under, for which `jsonschema` has no check of its own.
    pub fn id(&self) -> String {
        format!("k8s {}", self.name)
    }
}

/// A built-in kind's bytes and times are checked only by Go's decoders, which draw other lines.
pub fn named(name: &str, dialect: Dialect) -> Option<&'static Format> {
    let name = match name {
        "byte" if !dialect.is_custom => "gobytes".into(),
        "date-time" if !dialect.is_custom => "gotime".into(),
        _ => name.replace('-', ""),
    };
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// kube-apiserver 1.34 took the first list of each row in a custom resource, and refused the
    /// second.
    #[test]
    fn a_custom_resource_gets_the_verdicts_of_the_api_server() {
        let rows: &[(&str, &[&str], &[&str])] = &[
            (
                "byte",
                &["YQ==", "YR=="],
                &["", "YQ", "YWJj\nZA==", "YQ==\n", "a-_a", "===="],
            ),
            (
                "date",
                &["2025-03-01"],
                &[
                    "2025-3-1",
                    "2025-02-30",
                    "+025-03-01",
                    "2025- 3-01",
                    " 2025-3-01",
                ],
            ),
            (
                "date-time",
                &[
                    "2025-03-01T10:00:00Z",
                    "2025-03-01t10:00:00z",
                    "2025-03-01T10:00:00+24:00",
                    "2025-03-01T10:00:00,5Z",
                ],
                &[
                    "2025-03-01T10:00:60Z",
                    "2025-03-01T10:00:00",
                    "2025-03-01T10:00:00+0100",
                    "2025-03-01",
                    "2025-03-01T10:00Z",
                    "",
                ],
            ),
            (
                "ipv4",
                &["1.2.3.4", "01.2.3.4", "0001.2.3.4", "::ffff:1.2.3.4"],
                &["1.2.3", "1.2.3.4/8", ""],
            ),
            (
                "cidr",
                &[
                    "10.0.0.0/8",
                    "10.0.0.1/8",
                    "010.0.0.0/8",
                    "10.0.0.0/08",
                    "::/0",
                    "::ffff:1.2.3.4/120",
                ],
                &["10.0.0.0", "10.0.0.0/33", ""],
            ),
            (
                "mac",
                &["00:11:22:33:44:55", "00-11-22-33-44-55", "0011.2233.4455"],
                &["001122334455", "00:11-22:33:44:55", "0:0112233:4455", ""],
            ),
            (
                "uuid",
                &[
                    "123e4567-e89b-12d3-a456-426614174000",
                    "123e4567e89b12d3a456426614174000",
                    "123E4567-E89B-12D3-A456-426614174000",
                ],
                &["1-23e4567e89b12d3a456426614174000", ""],
            ),
            (
                "uuid4",
                &["123e4567-e89b-42d3-a456-426614174000"],
                &["123e4567-e89b-42d3-0456-426614174000"],
            ),
            ("uuid3", &["123e4567-e89b-32d3-0456-426614174000"], &[]),
            (
                "email",
                &["a@b.c", "a@b", "A <a@b.c>"],
                &["a b@c.d", "a@", "a@b@c", "a@b.c, d@e.f", ""],
            ),
            (
                "hostname",
                &["a.b.com", "a", "A.COM", "é.com", "a+b.com"],
                &[
                    "a_b.com", "a.b.com.", "-a.com", "a-.com", "1.2.3.4", "a.b1", "*.a.com",
                    "a.b:80", "", "my-svc", "a-b-c", "svc.ns1", "a.b.c",
                ],
            ),
        ];
        let custom = Dialect {
            is_custom: true,
            ..Dialect::default()
        };
        for (name, accepted, refused) in rows {
            let accepts = named(name, custom).unwrap().accepts;
            for text in accepted.iter().chain(*refused) {
                assert_eq!(accepts(text), accepted.contains(text), "{name}: {text:?}");
            }
        }
    }

    #[test]
    fn a_secret_may_have_an_empty_or_a_wrapped_value() {
        let accepts = named("byte", Dialect::default()).unwrap().accepts;
        assert!(accepts("") && accepts("YWJj\nZA==\n") && !accepts("YQ"));
    }

    #[test]
    fn the_quantity_function_agrees_with_its_pattern() {
        let pattern = regex::Regex::new(super::super::translate::QUANTITY_PATTERN).unwrap();
        proptest!(crate::seeded(3000), |(text in "[-+]?[0-9.]{0,3}[eEiKkmMG ]{0,2}[-+]?[0-9.]{0,2}")| {
            prop_assert_eq!(is_crd_quantity(&text), pattern.is_match(&text));
        });
    }
}
