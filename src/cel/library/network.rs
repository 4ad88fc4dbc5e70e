//! Implements Kubernetes' CEL functions for IP addresses and CIDR ranges.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::cel::value::{Stop, Value, error};

pub fn call(function: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    Ok(Some(match (function, arguments) {
        ("isIP", [Value::String(text)]) => address(text).is_ok().into(),
        ("ip", [Value::String(text)]) => Value::Ip(address(text)?),
        ("ip.isCanonical", [Value::String(text)]) => (address(text)?.to_string() == **text).into(),
        ("family", [Value::Ip(address)]) => Value::Int(if address.is_ipv4() { 4 } else { 6 }),
        (_, [Value::Ip(address)]) => return Ok(is_of_class(function, *address).map(Value::Bool)),
        ("isCIDR", [Value::String(text)]) => range(text).is_ok().into(),
        ("cidr", [Value::String(text)]) => Value::Cidr(range(text)?),
        ("ip", [Value::Cidr(range)]) => Value::Ip(range.addr()),
        ("masked", [Value::Cidr(range)]) => Value::Cidr(range.trunc()),
        ("prefixLength", [Value::Cidr(range)]) => Value::Int(range.prefix_len().into()),
        ("containsIP", [Value::Cidr(outer), Value::Ip(inner)]) => outer.contains(inner).into(),
        ("containsIP", [Value::Cidr(outer), Value::String(text)]) => {
            outer.contains(&address(text)?).into()
        }
        ("containsCIDR", [Value::Cidr(outer), Value::Cidr(inner)]) => outer.contains(inner).into(),
        ("containsCIDR", [Value::Cidr(outer), Value::String(text)]) => {
            outer.contains(&range(text)?).into()
        }
        _ => return Ok(None),
    }))
}

/// Parses an IP address. An IPv4 address in IPv6 form is refused.
fn address(text: &str) -> Result<IpAddr, Stop> {
    let parsed = text.parse::<IpAddr>().ok();
    let plain = parsed.filter(|address| address.to_canonical() == *address);
    plain.ok_or_else(|| error("a string is no IP address"))
}

fn range(text: &str) -> Result<IpNet, Stop> {
    let parsed = text.split_once('/').and_then(|(start, written)| {
        let length: u8 = written.parse().ok()?;
        let range = IpNet::new(address(start).ok()?, length).ok()?;
        (length.to_string() == written).then_some(range)
    });
    parsed.ok_or_else(|| error("a string is no CIDR range"))
}

fn is_of_class(function: &str, address: IpAddr) -> Option<bool> {
    let is_link_local = match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    Some(match (function, address) {
        ("isUnspecified", _) => address.is_unspecified(),
        ("isLoopback", _) => address.is_loopback(),
        ("isLinkLocalUnicast", _) => is_link_local,
        ("isLinkLocalMulticast", IpAddr::V4(address)) => address.octets().starts_with(&[224, 0, 0]),
        ("isLinkLocalMulticast", IpAddr::V6(address)) => address.segments()[0] & 0xff0f == 0xff02,
        ("isGlobalUnicast", IpAddr::V4(address)) if address.is_broadcast() => false,
        ("isGlobalUnicast", _) => {
            !(address.is_unspecified()
                || address.is_loopback()
                || address.is_multicast()
                || is_link_local)
        }
        _ => return None,
    })
}
