//! Implements Kubernetes' CEL functions for URLs, IP addresses and CIDR ranges.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;

use cel::Value;
use cel::objects::Opaque;
use ipnet::IpNet;

use super::opaque::{Outcome, opaque};
use crate::go::is_request_uri;

pub const NAMES: [&str; 20] = [
    "isURL",
    "url",
    "getScheme",
    "getHost",
    "getHostname",
    "getPort",
    "getEscapedPath",
    "getQuery",
    "isIP",
    "ip",
    "ip.isCanonical",
    "family",
    "isLoopback",
    "isUnspecified",
    "isCIDR",
    "cidr",
    "containsIP",
    "containsCIDR",
    "prefixLength",
    "masked",
];

#[derive(Debug, PartialEq, Eq)]
enum Network {
    /// A URL is kept as it is written, since Go adds no default port or path, and changes no
    /// letter's case.
    Url(String),
    Address(IpAddr),
    Range(IpNet),
}

impl Opaque for Network {
    fn runtime_type_name(&self) -> &str {
        match self {
            Network::Url(_) => "kubernetes.URL",
            Network::Address(_) => "net.IP",
            Network::Range(_) => "net.CIDR",
        }
    }
}

fn wrap(value: Network) -> Value {
    Value::Opaque(Arc::new(value))
}

/// Parses an IP address. An IPv4 address in IPv6 form is refused.
fn address(text: &str) -> Option<IpAddr> {
    text.parse::<IpAddr>()
        .ok()
        .filter(|address| address.to_canonical() == *address)
}

fn range(text: &str) -> Option<IpNet> {
    address(text.split_once('/')?.0).and(text.parse().ok())
}

pub fn call(name: &str, arguments: &[Value]) -> Outcome {
    let (receiver, rest) = arguments.split_first()?;
    if let Value::String(text) = receiver {
        let parsed = |value: Option<Network>| {
            Some(
                value
                    .map(wrap)
                    .ok_or(format!("`{text}` is no valid {name}")),
            )
        };
        return match name {
            "isURL" => Some(Ok(is_request_uri(text).into())),
            "isIP" => Some(Ok(address(text).is_some().into())),
            "isCIDR" => Some(Ok(range(text).is_some().into())),
            "ip.isCanonical" => Some(Ok((address(text)?.to_string() == **text).into())),
            "url" => parsed(is_request_uri(text).then(|| Network::Url(text.to_string()))),
            "ip" => parsed(address(text).map(Network::Address)),
            "cidr" => parsed(range(text).map(Network::Range)),
            _ => None,
        };
    }
    Some(Ok(match (opaque(receiver)?, name, rest) {
        (Network::Url(text), _, []) => url_part(text, name)?,
        (Network::Address(address), "family", []) => {
            Value::Int(if address.is_ipv4() { 4 } else { 6 })
        }
        (Network::Address(address), "isLoopback", []) => address.is_loopback().into(),
        (Network::Address(address), "isUnspecified", []) => address.is_unspecified().into(),
        (Network::Range(range), "ip", []) => wrap(Network::Address(range.addr())),
        (Network::Range(range), "masked", []) => wrap(Network::Range(range.trunc())),
        (Network::Range(range), "prefixLength", []) => Value::Int(range.prefix_len().into()),
        (Network::Range(outer), "containsIP", [Value::String(text)]) => {
            outer.contains(&address(text)?).into()
        }
        (Network::Range(outer), "containsCIDR", [Value::String(text)]) => {
            outer.contains(&range(text)?).into()
        }
        (Network::Range(outer), "containsIP" | "containsCIDR", [inner]) => match opaque(inner)? {
            Network::Address(address) => outer.contains(address).into(),
            Network::Range(range) => outer.contains(range).into(),
            Network::Url(_) => return None,
        },
        _ => return None,
    }))
}

fn url_part(text: &str, name: &str) -> Option<Value> {
    let text = text.split('#').next()?;
    let (text, query) = text.split_once('?').unwrap_or((text, ""));
    let (scheme, rest) = text
        .split_once(':')
        .filter(|_| !text.starts_with('/'))
        .unwrap_or(("", text));
    let (authority, path) = rest.strip_prefix("//").map_or(("", rest), |rest| {
        rest.split_at(rest.find('/').unwrap_or(rest.len()))
    });
    let host = authority.rsplit('@').next()?;
    let (hostname, port) = host
        .rsplit_once(':')
        .filter(|(_, port)| !port.contains(']'))
        .unwrap_or((host, ""));
    Some(match name {
        "getScheme" => scheme.to_lowercase().into(),
        "getHost" => host.into(),
        "getHostname" => hostname.trim_matches(['[', ']']).into(),
        "getPort" => port.into(),
        "getEscapedPath" => path.replace(' ', "%20").into(),
        "getQuery" => {
            let mut values: HashMap<String, Vec<String>> = HashMap::new();
            for (key, value) in url::form_urlencoded::parse(query.as_bytes()) {
                values.entry(key.into()).or_default().push(value.into());
            }
            values.into()
        }
        _ => return None,
    })
}
