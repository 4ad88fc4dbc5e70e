//! Implements Kubernetes' `format` library, which checks strings such as names and dates.

use crate::cel::value::{Stop, Value};
use crate::go::is_request_uri;
use crate::model::formats::{is_base64, is_date, is_date_time, is_uuid};
use crate::model::names::{
    is_dns_label, is_dns_subdomain, is_label_value, is_lettered_label, is_qualified_name,
};

type Accepts = fn(&str) -> bool;

const FORMATS: [(&str, Accepts); 13] = [
    ("dns1123Label", is_dns_label),
    ("dns1123Subdomain", is_dns_subdomain),
    ("dns1035Label", is_lettered_label),
    ("dns1123LabelPrefix", |text| is_dns_label(&completed(text))),
    ("dns1123SubdomainPrefix", |text| {
        is_dns_subdomain(&completed(text))
    }),
    ("dns1035LabelPrefix", |text| {
        is_lettered_label(&completed(text))
    }),
    ("qualifiedName", is_qualified_name),
    ("labelValue", is_label_value),
    ("uri", is_request_uri),
    ("uuid", |text| is_uuid(text, None)),
    ("byte", is_base64),
    ("date", is_date),
    ("datetime", is_date_time),
];

pub fn call(function: &str, arguments: &[Value]) -> Result<Option<Value>, Stop> {
    let find = |name: &str| FORMATS.into_iter().find(|(own, _)| *own == name);
    let named = |name: &str| find(name).map(|(name, _)| Value::Format(name));
    Ok(match (function, arguments) {
        ("format.named", [Value::String(name)]) => Some(Value::optional(named(name))),
        ("validate", [Value::Format(name), Value::String(text)]) => {
            let is_valid = find(name).is_some_and(|(_, accepts)| accepts(text));
            // The server gives one or more complaints, in words that vpalint does not repeat.
            let complaints = || Value::from_iter([Value::Unknown, Value::Gap]);
            Some(Value::optional((!is_valid).then(complaints)))
        }
        (_, []) => function.strip_prefix("format.").and_then(named),
        _ => None,
    })
}

/// Completes a prefix that ends in a dash. The server puts a letter in place of two characters.
fn completed(prefix: &str) -> String {
    let mut name = prefix.to_string();
    if prefix.len() > 1 && prefix.ends_with('-') {
        name.pop();
        name.pop();
        name.push('a');
    }
    name
}
