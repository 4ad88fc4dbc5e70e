//! Implements the methods of `.Files` and `.Capabilities.APIVersions`.

use base64::Engine;

use super::call::{Call, ChartFile, Host};
use super::strings::clean_path;
use super::version;
use crate::go::glob::{Glob, GlobError};
use crate::model::group_of;
use crate::render::helm::template::failure::Outcome;
use crate::render::helm::template::heap::Heap;
use crate::render::helm::template::value::{Data, MapType, Object, Value};
use crate::render::helm::template::yaml_writer::to_yaml;
use crate::yaml::BASE64;

/// Tells whether `name` is a method of the value, and so no key.
pub fn is_method(receiver: Value, name: &str) -> bool {
    match receiver.data {
        Data::Map(map) => map.go_type == MapType::Values && name == "AsMap",
        Data::Object(_) => true,
        _ => false,
    }
}

pub fn method<'a>(call: &mut Call<'_, 'a>, receiver: Value<'a>) -> Outcome<Value<'a>> {
    let Data::Object(object) = receiver.data else {
        return Ok(receiver);
    };
    match (object, call.name) {
        _ if call.has_unknown() => call.unknown(),
        (Object::Version(written), _) => version::method(call, written),
        (Object::ApiVersions, "Has") => {
            let is_served = call.host.api_versions().contains(&call.str(0)?);
            let group = group_of(call.str(0)?);
            call.observed.assumes_missing_api |= !is_served && group.contains('.');
            Ok(is_served.into())
        }
        (Object::Files(chart, _), "Get" | "GetBytes" | "Lines") => {
            let text = get(call, chart)?;
            let Some(whole) = text.as_str().filter(|_| call.name == "Lines") else {
                return Ok(text);
            };
            call.items(whole.split_terminator('\n').map(Value::from))
        }
        (Object::Files(chart, chosen), "Glob") => {
            let all = names(call.host, chart, chosen);
            call.heap.spend_steps(1000 + all.len())?;
            let matching: Vec<&str> = match Glob::new(call.str(0)?, Some('/')) {
                Ok(glob) => all.into_iter().filter(|name| glob.is_match(name)).collect(),
                // Helm takes a pattern that does not compile to match every file.
                Err(GlobError::Invalid) => all,
                Err(GlobError::TooLarge) => return call.unknown(),
            };
            Ok(Object::Files(chart, Some(call.heap.slice(&matching)?)).into())
        }
        (Object::Files(chart, chosen), "AsConfig" | "AsSecrets") => {
            let entry = |(name, text): (Value<'a>, Value<'a>)| {
                let secret = text
                    .as_str()
                    .filter(|_| call.name == "AsSecrets")
                    .map(|content| call.string(&BASE64.encode(content)));
                Ok((
                    name.as_str()
                        .and_then(|path| path.rsplit('/').next())
                        .unwrap_or_default(),
                    secret.unwrap_or(Ok(text))?,
                ))
            };
            let entries = file_entries(call.heap, call.host, chart, chosen)?
                .into_iter()
                .map(entry);
            Ok(to_yaml(call.heap, call.dict(entries.collect::<Outcome<Vec<_>>>()?)?)?.into())
        }
        _ => call.unknown(),
    }
}

fn get<'a>(call: &mut Call<'_, 'a>, chart: usize) -> Outcome<Value<'a>> {
    let name = call.str(0)?;
    let leaves_chart = name.starts_with('/') || clean_path(name).split('/').next() == Some("..");
    let file = if leaves_chart {
        ChartFile::Outside
    } else {
        call.host.file(chart, name)
    };
    if matches!(file, ChartFile::Outside) && call.observed.outside_paths.is_empty() {
        call.observed.outside_paths.push((name.into(), None));
    }
    content(
        call.heap,
        if leaves_chart {
            ChartFile::Missing
        } else {
            file
        },
        name,
    )
}

fn content<'a>(heap: &'a Heap, file: ChartFile, name: &str) -> Outcome<Value<'a>> {
    heap.spend_steps(100)?;
    Ok(match file {
        ChartFile::Text(text) => heap.str(&text)?.into(),
        ChartFile::Missing => "".into(),
        ChartFile::Unknown | ChartFile::Outside => Value::unknown(heap, name),
    })
}

fn names<'a>(host: &dyn Host<'a>, chart: usize, chosen: Option<&[&'a str]>) -> Vec<&'a str> {
    chosen.map_or_else(
        || host.file_names(chart).iter().map(String::as_str).collect(),
        <[_]>::to_vec,
    )
}

/// Gives each file's name with its content.
pub fn file_entries<'a>(
    heap: &'a Heap,
    host: &dyn Host<'a>,
    chart: usize,
    chosen: Option<&[&'a str]>,
) -> Outcome<Vec<(Value<'a>, Value<'a>)>> {
    names(host, chart, chosen)
        .into_iter()
        .map(|name| Ok((name.into(), content(heap, host.file(chart, name), name)?)))
        .collect()
}
