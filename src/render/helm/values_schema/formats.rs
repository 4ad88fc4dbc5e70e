//! Checks the string formats that Helm's validator knows. It lets any other format pass.

use std::net::{Ipv4Addr, Ipv6Addr};

use chrono::{DateTime, NaiveDate};
use url::Url;

use crate::go::GoPattern;

/// Tells whether Helm takes the text as this format. Gives `None` if that is not certain.
pub fn accepts(format: &str, text: &str) -> Option<bool> {
    Some(match format {
        "date" => text.len() == 10 && NaiveDate::parse_from_str(text, "%Y-%m-%d").is_ok(),
        "date-time" => is_date_time(text),
        "time" => is_date_time(&format!("2000-01-01T{text}")),
        "duration" => is_duration(text),
        "period" => text.split_once('/').is_some_and(|(start, end)| {
            (is_date_time(start) && (is_date_time(end) || is_duration(end)))
                || (is_duration(start) && is_date_time(end))
        }),
        "email" => is_email(text),
        "hostname" => is_hostname(text),
        "ipv4" => text.parse::<Ipv4Addr>().is_ok(),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "json-pointer" => is_json_pointer(text),
        "relative-json-pointer" => {
            let rest = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
            let digits = text.len() - rest.len();
            (digits == 1 || (digits > 1 && !text.starts_with('0')))
                && (rest == "#" || is_json_pointer(rest))
        }
        "regex" => GoPattern::of(text).is_ok(),
        "semver" => semver::Version::parse(text).is_ok(),
        "uuid" => {
            text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                && text
                    .bytes()
                    .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        }
        "uri" | "iri" if !has_scheme(text) => false,
        "uri-reference" | "iri-reference" if text.contains('\\') => false,
        // Go's parser and the crate's draw the line at different places for unusual addresses.
        "uri" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => {
            let is_plain =
                |byte: u8| byte.is_ascii_alphanumeric() || b"-._~/?#&=:@+".contains(&byte);
            let parses = !text.contains(':') || Url::parse(text).is_ok();
            return (text.bytes().all(is_plain) && parses).then_some(true);
        }
        _ => true,
    })
}

fn has_scheme(text: &str) -> bool {
    text.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    })
}

fn is_date_time(text: &str) -> bool {
    !text.contains(' ') && DateTime::parse_from_rfc3339(text).is_ok()
}

/// This is a duration of ISO 8601, such as `PT30S`. Go's own `30s` is none.
fn is_duration(text: &str) -> bool {
    const DURATION: &str = r"^P(\d+W|(\d+Y)?(\d+M)?(\d+D)?(T(\d+H)?(\d+M)?(\d+S)?)?)$";
    !text.ends_with(['P', 'T'])
        && GoPattern::of(DURATION).is_ok_and(|pattern| pattern.is_match(text) == Some(true))
}

fn is_hostname(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.trim_matches('-') == label
            && label
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let name = text.strip_suffix('.').unwrap_or(text);
    name.len() <= 253 && name.split('.').all(is_label)
}

fn is_email(text: &str) -> bool {
    let Some((user, host)) = text.rsplit_once('@') else {
        return false;
    };
    let is_atom = |atom: &str| {
        let is_allowed =
            |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-/=?^_`{|}~".contains(&byte);
        !atom.is_empty() && atom.bytes().all(is_allowed)
    };
    let is_user = user.is_empty() || user.starts_with('"') || user.split('.').all(is_atom);
    let is_host = match host
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        Some(address) => match address.strip_prefix("IPv6:") {
            Some(address) => address.parse::<Ipv6Addr>().is_ok(),
            None => address.parse::<Ipv4Addr>().is_ok(),
        },
        None => is_hostname(host),
    };
    text.len() <= 254 && user.len() <= 64 && is_user && is_host
}

fn is_json_pointer(text: &str) -> bool {
    let mut escaped = text.split('~').skip(1);
    (text.is_empty() || text.starts_with('/')) && escaped.all(|rest| rest.starts_with(['0', '1']))
}
