//! Checks IP addresses and address ranges.
//!
//! Most fields long took forms that programs read in different ways, such as `010.0.0.1`.
//! Kubernetes 1.36 refuses those.

use std::net::{IpAddr, Ipv4Addr};

use ipnet::IpNet;

use super::syntax::is_digits;
use crate::rules::shared::validator::{Field, Syntax, syntax};

const STRICT_SINCE: u32 = 36;

const IP: Syntax = syntax(
    "an IP address",
    |text| parse_ip(text).is_some(),
    "write one such as `192.0.2.1`",
);
const REACHABLE_IP: Syntax = syntax(
    "an address that can be reached from elsewhere",
    |text| parse_ip(text).is_none_or(is_reachable),
    "write an IP address that is not loopback, link-local or all zeros",
);

/// Parses an IP address, and accepts leading zeros.
pub fn parse_ip(text: &str) -> Option<IpAddr> {
    let padded = || {
        let octets = text
            .split('.')
            .map(|part| part.parse().ok().filter(|_| is_digits(part)));
        let octets: [u8; 4] = octets.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Some(Ipv4Addr::from(octets).into())
    };
    text.parse().ok().or_else(padded)
}

pub fn parse_cidr(text: &str) -> Option<IpNet> {
    let (address, length) = text
        .split_once('/')
        .filter(|(_, length)| is_digits(length))?;
    IpNet::new(parse_ip(address)?, length.parse().ok()?).ok()
}

/// Gives `IPv4` or `IPv6` for a field that holds an address or a range.
pub fn ip_family(field: Field) -> Option<&'static str> {
    let ip = parse_ip(field.text()?.split('/').next()?)?.to_canonical();
    Some(if ip.is_ipv4() { "IPv4" } else { "IPv6" })
}

fn is_reachable(ip: IpAddr) -> bool {
    let ip = ip.to_canonical();
    let is_link_local = match ip {
        IpAddr::V4(ip) => ip.is_link_local() || ip.octets()[..3] == [224, 0, 0],
        IpAddr::V6(ip) => ip.is_unicast_link_local() || ip.segments()[0] & 0xff0f == 0xff02,
    };
    !ip.is_unspecified() && !ip.is_loopback() && !is_link_local
}

/// Tells whether the address has no leading zeros, and is no IPv4 address in the form of IPv6.
fn is_unambiguous(text: &str) -> bool {
    text.parse::<IpAddr>()
        .is_ok_and(|ip| ip.to_canonical() == ip)
}

pub fn check_ip(field: Field) {
    field.check_syntax(&IP);
    if let Some(text) = field.text()
        && let Some(ip) = parse_ip(text)
        && !is_unambiguous(text)
    {
        field.since(STRICT_SINCE).refuse(
            format!("`{text}` is an ambiguous way to write an IP address"),
            format!("write `{}`", ip.to_canonical()),
        );
    }
}

/// Checks an address to which other machines send traffic.
pub fn check_reachable_ip(field: Field) {
    check_ip(field);
    field.check_syntax(&REACHABLE_IP);
}

pub fn check_cidr(field: Field) {
    if let Some(text) = field.set().and_then(Field::text) {
        check_cidr_text(field, text);
    }
}

/// Checks a range that is all or part of the field's text.
pub fn check_cidr_text(field: Field, text: &str) {
    let Some(range) = parse_cidr(text) else {
        field.refuse(
            format!("`{text}` is not an address range"),
            "write an address and a prefix length, such as `192.0.2.0/24`",
        );
        return;
    };
    let address = text.split('/').next().unwrap_or(text);
    let has_padded_length = !text.ends_with(&format!("/{}", range.prefix_len()));
    let strict = field.since(STRICT_SINCE);
    if !is_unambiguous(address) || has_padded_length {
        strict.refuse(
            format!("`{text}` is an ambiguous way to write an address range"),
            "leave out leading zeros, and write IPv4 without `::ffff:`",
        );
    } else if range != range.trunc() {
        strict.refuse(
            format!("`{text}` has bits set after its prefix"),
            format!(
                "write `{}` for the range, or `{address}/{}` for the one address",
                range.trunc(),
                range.max_prefix_len()
            ),
        );
    }
}

/// Checks that a list of addresses or ranges has at most one of each IP family.
pub fn check_one_of_each_family(list: Field) {
    list.at_most_items(2);
    let mut items = list.items();
    if let (Some(first), Some(second)) = (items.next(), items.next())
        && let Some(family) = ip_family(first)
        && ip_family(second) == Some(family)
    {
        second.refuse_with(
            first,
            "the other one",
            format!("both of `{}` are {family}", list.key()),
            "keep at most one for IPv4 and one for IPv6",
        );
    }
}
