//! Implements `urlParse` and `urlJoin`. Their failures leave out the URL, which may hold a password.

use super::call::Call;
use super::function::Function;
use super::function::Parameter::{Dict, Str};
use crate::go::url::{Url, hostname};
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::value::{Data, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("urlParse", &[Str], parse),
    Function::new("urlJoin", &[Dict], join),
];

fn parse<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let Some(url) = Url::parse(call.str(0)?) else {
        return mistake("the text for `urlParse` is no URL");
    };
    let host = call.bytes(&url.host)?;
    let name = match host.as_str() {
        Some(host) => call.string(hostname(host))?,
        None => host,
    };
    call.dict([
        ("scheme", call.string(&url.scheme)?),
        ("opaque", call.string(url.opaque)?),
        ("userinfo", call.string(url.user.as_deref().unwrap_or(""))?),
        ("host", host),
        ("hostname", name),
        ("path", call.bytes(&url.path)?),
        ("query", call.string(url.query)?),
        ("fragment", call.bytes(&url.fragment)?),
    ])
}

fn join<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let parts = call.map(0)?;
    call.heap.spend_steps(parts.len())?;
    if parts.is_open.get() || parts.entries().iter().any(|(_, part)| part.is_unknown()) {
        return call.unknown();
    }
    let part = |key: &str| -> Outcome<&'a str> {
        let value = parts.get(key).unwrap_or("".into());
        match value.data {
            Data::Text(text) => Ok(text.str),
            _ => call.wrong_type(value, &format!("a string as `{key}`")),
        }
    };
    let user = match part("userinfo")? {
        "" => None,
        written => match Url::parse(&format!("proto://{written}@host")) {
            Some(url) => url.user,
            None => return mistake("the `userinfo` for `urlJoin` is not valid"),
        },
    };
    let url = Url {
        scheme: part("scheme")?.into(),
        opaque: part("opaque")?,
        user,
        host: part("host")?.as_bytes().into(),
        path: part("path")?.as_bytes().into(),
        query: part("query")?,
        fragment: part("fragment")?.as_bytes().into(),
    };
    call.string(&url.text())
}
