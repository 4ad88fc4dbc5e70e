//! Splits and joins URLs as Go's `net/url` package does.
//!
//! Go keeps each part as it is written. The `url` crate follows browsers, which add a path, drop a
//! default port and refuse a relative URL.

use std::borrow::Cow;
use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

/// These are the characters that are escaped in each part of a URL.
const QUERY: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');
const USER: &AsciiSet = &QUERY
    .remove(b'$')
    .remove(b'&')
    .remove(b'+')
    .remove(b',')
    .remove(b';')
    .remove(b'=');
const PATH: &AsciiSet = &USER.remove(b'/').remove(b':').remove(b'@');
const FRAGMENT: &AsciiSet = &PATH
    .remove(b'?')
    .remove(b'!')
    .remove(b'(')
    .remove(b')')
    .remove(b'*');
const HOST: &AsciiSet = &FRAGMENT
    .add(b'/')
    .add(b'@')
    .add(b'?')
    .remove(b'\'')
    .remove(b'[')
    .remove(b']')
    .remove(b'<')
    .remove(b'>')
    .remove(b'"');

#[derive(Default)]
pub struct Url<'a> {
    pub scheme: String,
    /// What follows the scheme if that is no path, as in `mailto:someone`.
    pub opaque: &'a str,
    /// The user and the password, with their escapes.
    pub user: Option<String>,
    /// The host with its port. Like the path and the fragment, it has its escapes decoded.
    pub host: Cow<'a, [u8]>,
    pub path: Cow<'a, [u8]>,
    pub query: &'a str,
    pub fragment: Cow<'a, [u8]>,
}

impl<'a> Url<'a> {
    /// Parses a URL as `url.Parse` does. Gives `None` if Go refuses it.
    pub fn parse(text: &'a str) -> Option<Url<'a>> {
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        if text.contains(|character: char| character.is_ascii_control()) {
            return None;
        }
        let (scheme, rest) = text
            .split_once(':')
            .filter(|(scheme, _)| is_scheme(scheme))
            .unwrap_or(("", text));
        let (mut rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut url = Url {
            scheme: scheme.to_ascii_lowercase(),
            query,
            fragment: unescape(fragment)?,
            ..Url::default()
        };
        if !scheme.is_empty() && !rest.starts_with('/') {
            url.opaque = rest;
            return Some(url);
        }
        if looks_like_scheme(rest) {
            return None;
        }
        if let Some(after) = rest.strip_prefix("//")
            && !(scheme.is_empty() && after.starts_with('/'))
        {
            let (mut host, path) = after.split_at(after.find('/').unwrap_or(after.len()));
            if let Some((user, after_user)) = host.rsplit_once('@') {
                url.user = Some(normalize_user(user)?);
                host = after_user;
            }
            url.host = parse_host(&url.scheme, host)?;
            rest = path;
        }
        url.path = unescape(rest)?;
        Some(url)
    }

    /// Writes the URL as its `String` method does.
    pub fn text(&self) -> String {
        let mut text = self.scheme.clone();
        if !text.is_empty() {
            text.push(':');
        }
        if self.opaque.is_empty() {
            self.write_host_and_path(&mut text);
        }
        text += self.opaque;
        if !self.query.is_empty() {
            text += &format!("?{}", self.query);
        }
        if !self.fragment.is_empty() {
            text += &format!("#{}", percent_encode(&self.fragment, FRAGMENT));
        }
        text
    }

    fn write_host_and_path(&self, text: &mut String) {
        let path = match &*self.path {
            b"*" => "*".into(),
            path => percent_encode(path, PATH).to_string(),
        };
        let has_host = !self.host.is_empty();
        if has_host || self.user.is_some() || !(self.scheme.is_empty() || path.is_empty()) {
            text.push_str("//");
        }
        if let Some(user) = &self.user {
            text.push_str(&format!("{user}@"));
        }
        text.extend(percent_encode(&self.host, HOST));
        if has_host && !path.is_empty() && !path.starts_with('/') {
            text.push('/');
        }
        if text.is_empty() && looks_like_scheme(&path) {
            text.push_str("./");
        }
        text.push_str(&path);
    }
}

/// Gives a host without its port, and without the brackets of an IPv6 address.
pub fn hostname(host: &str) -> &str {
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| is_port(port))
        .map_or(host, |(name, _)| name);
    name.strip_prefix('[')
        .and_then(|address| address.strip_suffix(']'))
        .unwrap_or(name)
}

/// Escapes text as `url.QueryEscape` does.
pub fn escape_query(text: &str) -> String {
    percent_encode(text.as_bytes(), QUERY)
        .to_string()
        .replace("%20", "+")
}

pub(super) fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

/// Tells whether a path has a colon before its first slash.
fn looks_like_scheme(path: &str) -> bool {
    path.split('/')
        .next()
        .is_some_and(|step| step.contains(':'))
}

fn is_port(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn unescape(text: &str) -> Option<Cow<'_, [u8]>> {
    for after in text.split('%').skip(1) {
        if !after.get(..2)?.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
    }
    Some(percent_decode_str(text).into())
}

fn normalize_user(user: &str) -> Option<String> {
    let is_allowed =
        |byte: u8| byte.is_ascii_alphanumeric() || b"-._:~!$&'()*+,;=%@".contains(&byte);
    if !user.bytes().all(is_allowed) {
        return None;
    }
    let mut parts = Vec::new();
    for part in user.splitn(2, ':') {
        parts.push(percent_encode(&unescape(part)?, USER).to_string());
    }
    Some(parts.join(":"))
}

fn parse_host<'a>(scheme: &str, host: &'a str) -> Option<Cow<'a, [u8]>> {
    let port = if let Some(bracketed) = host.strip_prefix('[') {
        let (address, after) = bracketed.rsplit_once(']')?;
        address.split("%25").next()?.parse::<Ipv6Addr>().ok()?;
        if after.is_empty() {
            after
        } else {
            after.strip_prefix(':')?
        }
    } else if matches!(scheme, "http" | "https") {
        host.split_once(':').map_or("", |(_, port)| port)
    } else {
        // The URL of a database may list several hosts, each with a port.
        host.rsplit_once(':').map_or("", |(_, port)| port)
    };
    let is_allowed = |byte: u8| {
        !byte.is_ascii()
            || byte.is_ascii_alphanumeric()
            || b"%-_.~!$&'()*+,;=:[]<>\"".contains(&byte)
    };
    // Of ASCII, only the percent sign itself may be escaped.
    let escapes_ascii = |after: &str| after < "8" && !after.starts_with("25");
    let is_valid = is_port(port)
        && host.rfind('[').is_none_or(|at| at == 0)
        && host.bytes().all(is_allowed)
        && !host.split('%').skip(1).any(escapes_ascii);
    unescape(host).filter(|_| is_valid)
}
