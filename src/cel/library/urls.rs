//! Implements Kubernetes' CEL functions for URLs.

use indexmap::IndexMap;

use crate::cel::value::{Map, Stop, Value, error};
use crate::go::is_request_uri;
use crate::go::url::{Url, hostname};

pub fn call(function: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    Ok(match (function, arguments) {
        ("isURL", [Value::String(text)]) => Some(is_request_uri(text).into()),
        ("url", [Value::String(text)]) => {
            if !is_request_uri(text) {
                return Err(error("`url` is given a string that is no URL"));
            }
            let url = parse(text)?;
            let scheme_end = url.scheme.len();
            Some(Value::Url((url.scheme + &text[scheme_end..]).into()))
        }
        (_, [Value::Url(text)]) => part(function, text, &parse(text)?),
        _ => None,
    })
}

/// Releases of Go differ on the few URLs that `is_request_uri` takes and this refuses.
fn parse(text: &str) -> Result<Url<'_>, Stop> {
    Url::parse(text).ok_or_else(|| Stop::Unsupported("a URL is ambiguous".into()))
}

fn part(function: &str, text: &str, url: &Url) -> Option<Value> {
    let host = String::from_utf8_lossy(&url.host);
    Some(match function {
        "getScheme" => url.scheme.as_str().into(),
        "getHost" => Value::from(&*host),
        "getHostname" => hostname(&host).into(),
        "getPort" => {
            let port = host.rsplit_once(':').map(|(_, port)| port);
            port.filter(|port| !port.contains(']')).unwrap_or("").into()
        }
        "getEscapedPath" => escaped_path(text, url).into(),
        "getQuery" => query(url.query),
        _ => return None,
    })
}

/// Gives the path as it is written if that needs no further escapes, and else escapes it anew.
fn escaped_path(text: &str, url: &Url) -> String {
    let before_query = text.split(['?', '#']).next().unwrap_or_default();
    // The written path is the shortest end of the text that decodes to as many bytes as the path.
    let mut start = before_query.len();
    for _ in 0..url.path.len() {
        let is_escape = start >= 3 && before_query.as_bytes()[start - 3] == b'%';
        start = start.saturating_sub(if is_escape { 3 } else { 1 });
    }
    let is_plain =
        |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~!$&'()*+,;=:@[]%/".contains(&byte);
    match before_query.get(start..) {
        Some(written) if written.bytes().all(is_plain) => written.into(),
        _ => Url {
            path: url.path.clone(),
            ..Url::default()
        }
        .text(),
    }
}

/// Gives the values of each parameter. Go drops a parameter with a semicolon or a bad escape.
fn query(text: &str) -> Value {
    let is_escape = |after: &str| {
        let digits = after.as_bytes().get(..2);
        digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    };
    let mut parameters: IndexMap<String, Vec<Value>> = IndexMap::new();
    for pair in text.split('&') {
        if !pair.contains(';') && pair.split('%').skip(1).all(is_escape) {
            for (name, value) in url::form_urlencoded::parse(pair.as_bytes()) {
                let values = parameters.entry(name.into()).or_default();
                values.push(Value::from(&*value));
            }
        }
    }
    let fields = parameters
        .into_iter()
        .map(|(name, values)| (name, Value::from_iter(values)));
    Map::of_fields(fields.collect(), false).into()
}
