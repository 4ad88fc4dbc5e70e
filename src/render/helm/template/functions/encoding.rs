//! Implements the functions for YAML, JSON, base64, URLs and hashes.

use std::sync::LazyLock;

use base64::Engine;
use regex::Regex;
use sha2::{Digest, Sha256, Sha512};

use super::call::Call;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::from_yaml::from_node;
use crate::render::helm::template::json_writer::{JsonStyle, to_json};
use crate::render::helm::template::print::hex;
use crate::render::helm::template::text::UNKNOWN_MARK;
use crate::render::helm::template::value::{Data, Value};
use crate::render::helm::template::yaml_reader::Documents;
use crate::render::helm::template::yaml_writer::to_yaml;
use crate::yaml::{BASE64, Node};

/// Runs the functions that write or read YAML and JSON. Each part of the result keeps its source,
/// whether it is known or not.
pub fn encode<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    let style = match call.name {
        "toYaml" | "toYamlPretty" if matches!(call.value(0)?.data, Data::Unknown(_)) => {
            return call.value(0).map(Some);
        }
        "toYaml" | "toYamlPretty" => return Ok(Some(to_yaml(call.heap, call.value(0)?)?.into())),
        "fromYaml" | "fromJson" | "fromYamlArray" | "fromJsonArray" | "mustFromJson" => {
            return parse(call).map(Some);
        }
        "toJson" => JsonStyle::Compact,
        "toPrettyJson" => JsonStyle::Pretty,
        "toRawJson" => JsonStyle::Raw,
        _ => return Ok(None),
    };
    Ok(Some(to_json(call.heap, call.value(0)?, style)?.into()))
}

/// Runs `fromYaml` and its relatives. Helm's own functions never fail, and give the error in place
/// of the value. Only Sprig's `mustFromJson` fails.
fn parse<'a>(call: &Call<'_, 'a>) -> Outcome<Value<'a>> {
    let text = call.text(0)?;
    let wants_list = call.name.ends_with("Array");
    call.heap.spend_steps(text.str.len() >> 4)?;
    let read = Documents::of_argument(call.host.store(), text);
    let first = read.documents.first();
    if read.is_incomplete || first.is_some_and(|document| document.is_uncertain) {
        return call.unknown();
    }
    let is_malformed = !read.errors.is_empty()
        || (call.name.starts_with("fromJson") && !text.str.trim_start().starts_with(['{', '[']));
    let takes_any = call.name == "mustFromJson";
    let is_wanted = |root: &Node| {
        takes_any
            || if wants_list {
                root.is_list()
            } else {
                root.is_map()
            }
    };
    match first.map(|document| &document.root) {
        Some(root) if !is_malformed && is_wanted(root) => from_node(call.heap, root, &|node| {
            text.has_unknown
                || node
                    .text()
                    .is_some_and(|scalar| scalar.contains(UNKNOWN_MARK))
        }),
        _ if takes_any => mistake("the text for `mustFromJson` is not JSON"),
        None if !is_malformed && wants_list => call.items([]),
        None if !is_malformed => call.dict([]),
        _ if wants_list => call.items([PARSE_ERROR.into()]),
        _ => call.dict([("Error", PARSE_ERROR.into())]),
    }
}

const PARSE_ERROR: &str = "error unmarshaling JSON";

pub fn decode<'a>(call: &mut Call<'_, 'a>) -> Outcome<Option<Value<'a>>> {
    let computed = match call.name {
        "b64enc" => BASE64.encode(call.str(0)?),
        "b64dec" => match BASE64
            .decode(call.str(0)?.replace(['\r', '\n'], ""))
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok())
        {
            Some(text) => text,
            None => return Ok(None),
        },
        "sha1sum" => sha1_smol::Sha1::from(call.str(0)?).digest().to_string(),
        "sha256sum" => hex(&Sha256::digest(call.str(0)?)),
        "sha512sum" => hex(&Sha512::digest(call.str(0)?)),
        "adler32sum" => adler2::adler32_slice(call.str(0)?.as_bytes()).to_string(),
        "urlquery" => {
            url::form_urlencoded::byte_serialize(call.printed(call.value(0)?)?.as_bytes())
                .collect::<String>()
                .replace("%7E", "~")
                .replace('*', "%2A")
        }
        "urlParse" => return url_parts(call).map(Some),
        _ => return Ok(None),
    };
    call.string(&computed).map(Some)
}

/// Implements `urlParse` with a pattern. Go keeps each part as it is written, whereas the `url`
/// crate would add a path or drop a port.
fn url_parts<'a>(call: &Call<'_, 'a>) -> Outcome<Value<'a>> {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        let authority = r"//(?:(?<userinfo>[^/?#]*)@)?(?<host>(?<hostname>[^/?#]*?)(?::[0-9]*)?)";
        let pattern = format!(
            r"(?s)^(?:(?<scheme>[A-Za-z][A-Za-z0-9+.-]*):(?<opaque>[^/?#][^?#]*)?)?(?:{authority})?(?<path>/[^?#]*|^[^:?#]*)?(?:\?(?<query>[^#]*))?(?:#(?<fragment>.*))?$"
        );
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let Some(found) = PARTS.captures(call.str(0)?) else {
        return call.unknown();
    };
    call.dict(PARTS.capture_names().flatten().map(|name| {
        (
            name,
            found.name(name).map_or("", |part| part.as_str()).into(),
        )
    }))
}
