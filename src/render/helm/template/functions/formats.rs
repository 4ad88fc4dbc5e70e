//! Implements the functions that write and read YAML, JSON and TOML.
//!
//! Each part of a result keeps its source, whether it is known or not. Most of these functions
//! never fail. A writer then gives no text, and Helm's readers give the error in place of the value.

use serde::de::IgnoredAny;

use super::call::Call;
use super::files::file_map;
use super::function::Function;
use super::function::Parameter::{Any, Str};
use super::numbers::int64;
use crate::render::helm::template::failure::{FailureKind, Outcome, mistake};
use crate::render::helm::template::from_yaml::from_node;
use crate::render::helm::template::go_types::{ListType, MapType};
use crate::render::helm::template::json_writer::{JsonStyle, to_json};
use crate::render::helm::template::text::{Source, Text, TextBuilder, UNKNOWN_MARK};
use crate::render::helm::template::toml_writer::to_toml;
use crate::render::helm::template::value::{Data, List, Map, Object, Value};
use crate::render::helm::template::yaml_reader::Documents;
use crate::render::helm::template::yaml_writer::{YamlStyle, to_yaml};

pub const SPRIG: &[Function] = &[
    Function::new("toJson", &[Any], |call| {
        or_empty(write_json(call, JsonStyle::Compact))
    })
    .taking_unknowns(),
    Function::new("mustToJson", &[Any], |call| {
        write_json(call, JsonStyle::Compact)
    })
    .taking_unknowns(),
    Function::new("toPrettyJson", &[Any], |call| {
        or_empty(write_json(call, JsonStyle::Pretty))
    })
    .taking_unknowns(),
    Function::new("mustToPrettyJson", &[Any], |call| {
        write_json(call, JsonStyle::Pretty)
    })
    .taking_unknowns(),
    Function::new("toRawJson", &[Any], |call| write_json(call, JsonStyle::Raw))
        .also(&["mustToRawJson"])
        .taking_unknowns(),
    Function::new("fromJson", &[Str], |call| {
        Ok(read_json(call)?.unwrap_or_default())
    })
    .taking_unknowns(),
    Function::new("mustFromJson", &[Str], |call| {
        read_json(call)?.or_else(|_| mistake("the text for `mustFromJson` is not JSON"))
    })
    .taking_unknowns(),
];

pub const YAML: &[Function] = &[
    Function::new("toYaml", &[Any], |call| {
        or_empty(write_yaml(call, YamlStyle::Compact))
    })
    .taking_unknowns(),
    Function::new("fromYaml", &[Str], |call| yaml_as(call, Shape::Map)).taking_unknowns(),
    Function::new("fromYamlArray", &[Str], |call| yaml_as(call, Shape::List)).taking_unknowns(),
];

pub const HELM: &[Function] = &[
    Function::new("mustToYaml", &[Any], |call| {
        write_yaml(call, YamlStyle::Compact)
    })
    .taking_unknowns(),
    Function::new("toYamlPretty", &[Any], |call| {
        write_yaml(call, YamlStyle::Pretty)
    })
    .taking_unknowns(),
    Function::new("fromJson", &[Str], |call| json_as(call, Shape::Map)).taking_unknowns(),
    Function::new("fromJsonArray", &[Str], |call| json_as(call, Shape::List)).taking_unknowns(),
    Function::new("toToml", &[Any], |call| match write_toml(call) {
        Err(failure) if failure.kind == FailureKind::Mistake => call.string(&failure.message),
        result => result,
    })
    .taking_unknowns(),
    Function::new("mustToToml", &[Any], |call| write_toml(call)).taking_unknowns(),
    Function::new("fromToml", &[Str], read_toml),
];

/// What a reader is meant to give.
#[derive(Clone, Copy)]
enum Shape {
    Map,
    List,
}

/// The value that was read, or the message of Go's error.
type Read<'a> = Result<Value<'a>, Text<'a>>;

fn or_empty(written: Outcome<Value<'_>>) -> Outcome<Value<'_>> {
    match written {
        Err(failure) if failure.kind == FailureKind::Mistake => Ok("".into()),
        result => result,
    }
}

/// Gives the value to write, with the content of `.Files` or of the list of APIs filled in.
fn subject<'a>(call: &Call<'_, 'a>) -> Outcome<Value<'a>> {
    let value = call.value(0)?;
    match value.data {
        Data::Object(Object::ApiVersions) => Ok(call.list(0)?.into()),
        Data::Object(Object::Files(chart, chosen)) => file_map(call, chart, chosen),
        _ => Ok(value),
    }
}

fn write_json<'a>(call: &Call<'_, 'a>, style: JsonStyle) -> Outcome<Value<'a>> {
    Ok(to_json(call.heap, subject(call)?, style)?.into())
}

fn write_yaml<'a>(call: &Call<'_, 'a>, style: YamlStyle) -> Outcome<Value<'a>> {
    let value = subject(call)?;
    if matches!(value.data, Data::Unknown(_)) {
        return Ok(value);
    }
    Ok(to_yaml(call.heap, value, style)?.into())
}

fn write_toml<'a>(call: &Call<'_, 'a>) -> Outcome<Value<'a>> {
    let value = call.value(0)?;
    if value.is_nil() {
        return call.wrong_type(value, "a map");
    }
    Ok(to_toml(call.heap, value)?.into())
}

/// Makes the message of an error, of which only the start is known.
fn error_starting<'a>(call: &Call<'_, 'a>, start: &str) -> Outcome<Text<'a>> {
    let mut message = TextBuilder::new(call.heap);
    message.push_from(start, Source::Computed(None))?;
    message.push(Text::unknown(call.heap, call.str(0)?))?;
    Ok(message.finish())
}

fn read_yaml<'a>(call: &Call<'_, 'a>) -> Outcome<Read<'a>> {
    let text = call.text(0)?;
    call.heap.spend_steps(text.str.len() >> 4)?;
    let read = Documents::of_argument(call.host.store(), text);
    let first = read.documents.first();
    if read.is_incomplete || first.is_some_and(|document| document.is_uncertain) {
        return call.unknown().map(Ok);
    }
    match first {
        _ if !read.errors.is_empty() => {
            error_starting(call, "error converting YAML to JSON: ").map(Err)
        }
        None => Ok(Ok(Value::default())),
        Some(document) => from_node(call.heap, &document.root, &|node| {
            text.has_unknown
                || node
                    .text()
                    .is_some_and(|scalar| scalar.contains(UNKNOWN_MARK))
        })
        .map(Ok),
    }
}

fn read_json<'a>(call: &Call<'_, 'a>) -> Outcome<Read<'a>> {
    let text = call.text(0)?;
    let start = text.str.trim_start();
    let is_collection = start.starts_with(['{', '[']);
    if text.has_unknown {
        return match read_yaml(call)? {
            Ok(value) if is_collection => Ok(Ok(value)),
            _ => call.unknown().map(Ok),
        };
    }
    call.heap.spend_steps(text.str.len() >> 6)?;
    if let Err(error) = serde_json::from_str::<IgnoredAny>(text.str) {
        let message = match start.chars().next() {
            _ if start.is_empty() || (error.is_eof() && is_collection) => {
                "unexpected end of JSON input".into()
            }
            Some(first) if first.is_ascii_alphabetic() && !"tfn".contains(first) => {
                format!("invalid character '{first}' looking for beginning of value")
            }
            _ if error.is_eof() => return error_starting(call, "").map(Err),
            _ => return error_starting(call, "invalid character ").map(Err),
        };
        return Ok(Err(Text::computed(call.heap.str(&message)?)));
    }
    match serde_json::from_str::<String>(text.str) {
        Ok(string) => call.string(&string).map(Ok),
        // The reader of YAML finds where each value is written. It refuses a few escapes of JSON.
        Err(_) => read_yaml(call)?.map_or_else(|_| call.unknown(), Ok).map(Ok),
    }
}

fn yaml_as<'a>(call: &Call<'_, 'a>, shape: Shape) -> Outcome<Value<'a>> {
    match (read_yaml(call)?, shape) {
        (Ok(value), Shape::Map) if value.is_nil() => call.dict([]),
        (Ok(value), Shape::List) if value.is_nil() => call.items([]),
        (read, _) => shaped(
            call,
            read,
            shape,
            "error unmarshaling JSON: while decoding JSON: ",
        ),
    }
}

fn json_as<'a>(call: &Call<'_, 'a>, shape: Shape) -> Outcome<Value<'a>> {
    match (read_json(call)?, shape) {
        (Ok(value), Shape::Map) if value.is_nil() => {
            Ok(Map::new(call.heap)?.typed(call.heap, MapType::Nil).into())
        }
        (Ok(value), Shape::List) if value.is_nil() => Ok(List::nil(ListType::Any).into()),
        (read, _) => shaped(call, read, shape, ""),
    }
}

/// Gives the value if it has the shape, and otherwise a value of that shape that holds the error.
/// The message for a wrong shape starts with `context`.
fn shaped<'a>(
    call: &Call<'_, 'a>,
    read: Read<'a>,
    shape: Shape,
    context: &str,
) -> Outcome<Value<'a>> {
    let message = match read {
        Err(message) => message,
        Ok(value) if value.is_unknown() => return call.unknown(),
        Ok(value) => {
            let found = match (value.data, shape) {
                (Data::Map(_), Shape::Map) | (Data::List(_), Shape::List) => return Ok(value),
                (Data::Map(_), _) => "object",
                (Data::List(_), _) => "array",
                (Data::Text(_), _) => "string",
                (Data::Bool(_), _) => "bool",
                _ => "number",
            };
            let wanted = match shape {
                Shape::Map => MapType::Any.name(),
                Shape::List => ListType::Any.name(),
            };
            let message =
                format!("{context}json: cannot unmarshal {found} into Go value of type {wanted}");
            Text::computed(call.heap.str(&message)?)
        }
    };
    match shape {
        Shape::Map => call.dict([("Error", message.into())]),
        Shape::List => call.items([message.into()]),
    }
}

fn read_toml<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let text = call.str(0)?;
    call.heap.spend_steps(text.len() >> 2)?;
    match toml::from_str::<toml::Table>(text) {
        Ok(table) => from_toml(call, &toml::Value::Table(table), text.contains("[["), 0),
        Err(_) => call.dict([("Error", error_starting(call, "toml: ")?.into())]),
    }
}

/// Converts a TOML value. Go gives a list of tables a type of its own if `[[headers]]` made it.
fn from_toml<'a>(
    call: &Call<'_, 'a>,
    value: &toml::Value,
    has_list_headers: bool,
    depth: usize,
) -> Outcome<Value<'a>> {
    let depth = call.heap.descend(depth)?;
    match value {
        toml::Value::String(text) => call.string(text),
        toml::Value::Integer(number) => Ok(int64(*number)),
        toml::Value::Float(number) => Ok((*number).into()),
        toml::Value::Boolean(truth) => Ok((*truth).into()),
        toml::Value::Datetime(time) => Ok(Value::unknown(call.heap, time.to_string())),
        toml::Value::Array(items) => {
            let mut converted = Vec::new();
            for item in items {
                converted.push(from_toml(call, item, has_list_headers, depth)?);
            }
            let has_tables = has_list_headers && items.first().is_some_and(toml::Value::is_table);
            call.typed_items(
                if has_tables {
                    ListType::Maps
                } else {
                    ListType::Any
                },
                converted,
            )
        }
        toml::Value::Table(table) => {
            let mut entries = Vec::new();
            for (key, item) in table {
                entries.push((
                    call.heap.str(key)?,
                    from_toml(call, item, has_list_headers, depth)?,
                ));
            }
            call.dict(entries)
        }
    }
}
