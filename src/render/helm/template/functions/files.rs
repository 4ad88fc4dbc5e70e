//! Implements the methods of `.Files`.
//!
//! `chosen` holds the names that a glob matched, and is `None` for all files of the chart.

use base64::Engine;

use super::call::{Call, ChartFile, Host};
use super::paths::{base_name, clean_path};
use crate::go::glob::{Glob, GlobError};
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::go_types::ListType;
use crate::render::helm::template::heap::Heap;
use crate::render::helm::template::value::{Data, Object, Value};
use crate::render::helm::template::yaml_writer::{YamlStyle, to_yaml};
use crate::suggest::counted;
use crate::yaml::BASE64;

type Chosen<'a> = Option<&'a [&'a str]>;

pub fn method<'a>(call: &mut Call<'_, 'a>, chart: usize, chosen: Chosen<'a>) -> Outcome<Value<'a>> {
    match (call.name, call.arguments.len()) {
        ("Get", 1) => Ok(as_text(get(call, chart, chosen)?)),
        ("GetBytes", 1) => get(call, chart, chosen),
        ("Lines", 1) => {
            let file = get(call, chart, chosen)?;
            match as_text(file).as_str() {
                Some(text) => call.typed_items(
                    ListType::Strings,
                    text.split_terminator('\n').map(Value::from),
                ),
                None => Ok(file),
            }
        }
        ("Glob", 1) => glob(call, chart, chosen),
        ("AsConfig", 0) => as_yaml(call, chart, chosen, |bytes| Ok(bytes.into())),
        ("AsSecrets", 0) => as_yaml(call, chart, chosen, |bytes| {
            call.string(&BASE64.encode(bytes))
        }),
        // `.Files` is a map, so any other field is the name of a file.
        (name, 0) if !matches!(name, "Get" | "GetBytes" | "Lines" | "Glob") => {
            file_bytes(call, chart, chosen, name)
        }
        (name, count) => mistake(format!(
            "`.Files` has no method `{name}` for {}",
            counted(count, "argument")
        )),
    }
}

fn get<'a>(call: &mut Call<'_, 'a>, chart: usize, chosen: Chosen<'a>) -> Outcome<Value<'a>> {
    let name = call.str(0)?;
    let file = find(call, chart, chosen, name);
    if (leaves_chart(name) || matches!(file, ChartFile::Outside))
        && call.observed.outside_paths.is_empty()
    {
        call.observed.outside_paths.push((name.into(), None));
    }
    content(call.heap, file, name)
}

pub fn file_bytes<'a>(
    call: &Call<'_, 'a>,
    chart: usize,
    chosen: Chosen<'a>,
    name: &str,
) -> Outcome<Value<'a>> {
    content(call.heap, find(call, chart, chosen, name), name)
}

fn find(call: &Call, chart: usize, chosen: Chosen, name: &str) -> ChartFile {
    if leaves_chart(name) || chosen.is_some_and(|names| !names.contains(&name)) {
        return ChartFile::Missing;
    }
    call.host.file(chart, name)
}

fn leaves_chart(name: &str) -> bool {
    name.starts_with('/') || clean_path(name).split('/').next() == Some("..")
}

/// Gives a file's bytes, or an unknown value.
fn content<'a>(heap: &'a Heap, file: ChartFile, name: &str) -> Outcome<Value<'a>> {
    heap.spend_steps(100)?;
    Ok(match file {
        ChartFile::Text(text) => Object::Bytes(heap.str(&text)?).into(),
        ChartFile::Missing => Object::Bytes("").into(),
        ChartFile::Unknown | ChartFile::Outside => Value::unknown(heap, name),
    })
}

fn as_text(file: Value<'_>) -> Value<'_> {
    match file.data {
        Data::Object(Object::Bytes(bytes)) => bytes.into(),
        _ => file,
    }
}

fn glob<'a>(call: &Call<'_, 'a>, chart: usize, chosen: Chosen<'a>) -> Outcome<Value<'a>> {
    let pattern = call.str(0)?;
    let mut matching = names(call.host, chart, chosen);
    call.heap
        .spend_steps(1000 + pattern.len() + matching.len())?;
    match Glob::new(pattern, Some('/')) {
        Ok(glob) => matching.retain(|name| glob.is_match(name)),
        // Helm takes a pattern that does not compile to match every file.
        Err(GlobError::Invalid) => {}
        Err(GlobError::TooLarge) => return call.unknown(),
    }
    Ok(Object::Files(chart, Some(call.heap.slice(&matching)?)).into())
}

/// Writes the files as the `data` of a ConfigMap or a Secret, each under its base name.
fn as_yaml<'a>(
    call: &Call<'_, 'a>,
    chart: usize,
    chosen: Chosen<'a>,
    encode: impl Fn(&'a str) -> Outcome<Value<'a>>,
) -> Outcome<Value<'a>> {
    let mut entries = Vec::new();
    for name in names(call.host, chart, chosen) {
        let file = content(call.heap, call.host.file(chart, name), name)?;
        let encoded = as_text(file).as_str().map_or(Ok(file), &encode)?;
        entries.push((base_name(name), encoded));
    }
    Ok(to_yaml(call.heap, call.dict(entries)?, YamlStyle::Compact)?.into())
}

fn names<'a>(host: &dyn Host<'a>, chart: usize, chosen: Chosen<'a>) -> Vec<&'a str> {
    match chosen {
        Some(names) => names.to_vec(),
        None => host.file_names(chart).iter().map(String::as_str).collect(),
    }
}

/// Gives each file's name with its bytes.
pub fn file_entries<'a>(
    heap: &'a Heap,
    host: &dyn Host<'a>,
    chart: usize,
    chosen: Chosen<'a>,
) -> Outcome<Vec<(Value<'a>, Value<'a>)>> {
    names(host, chart, chosen)
        .into_iter()
        .map(|name| Ok((name.into(), content(heap, host.file(chart, name), name)?)))
        .collect()
}

/// Gives a map from each file's name to its bytes.
pub fn file_map<'a>(call: &Call<'_, 'a>, chart: usize, chosen: Chosen<'a>) -> Outcome<Value<'a>> {
    let entries = file_entries(call.heap, call.host, chart, chosen)?.into_iter();
    call.dict(entries.map(|(name, bytes)| (name.as_str().unwrap_or_default(), bytes)))
}
