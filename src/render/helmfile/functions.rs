//! Implements the functions that helmfile adds to Sprig's, or puts in their place.

use std::sync::LazyLock;

use super::data::{to_value, with_words_as_strings};
use crate::render::helm::template::Parameter::{Any, Dict, Str};
use crate::render::helm::template::{
    Call, Data, Documents, Function, FunctionSet, Outcome, TextBuilder, Value, mistake,
};

pub static FUNCTIONS: LazyLock<FunctionSet> = LazyLock::new(|| FunctionSet::sprig().with(OWN));

const OWN: &[Function] = &[
    Function::unknown("env", &[Str]),
    Function::unknown("expandenv", &[Str]),
    Function::unknown("requiredEnv", &[Str]),
    Function::unknown("exec", &[Str, Any]).variadic(Str),
    Function::unknown("envExec", &[Any, Str, Any]).variadic(Str),
    Function::unknown("fetchSecretValue", &[Str]),
    Function::unknown("expandSecretRefs", &[Any]),
    // The executor runs these two itself, so only their names matter here.
    Function::unknown("include", &[Str, Any]),
    Function::unknown("tpl", &[Str, Any]),
    Function::new("isFile", &[Str], ask_host),
    Function::new("isDir", &[Str], ask_host),
    Function::new("readFile", &[Str], ask_host),
    Function::new("readDir", &[Str], ask_host),
    Function::new("readDirEntries", &[Str], ask_host),
    Function::new("required", &[Str, Any], |call| as_in_helm(call, "required")).taking_unknowns(),
    Function::new("sprigGet", &[Dict, Str], |call| as_in_helm(call, "get")).taking_unknowns(),
    Function::new("toYaml", &[Any], to_yaml).taking_unknowns(),
    Function::new("fromYaml", &[Str], from_yaml).taking_unknowns(),
    Function::new("get", &[Str, Any], get)
        .variadic(Any)
        .taking_unknowns(),
    Function::new("getOrNil", &[Str, Any], get_or_nil).taking_unknowns(),
    Function::new("setValueAtPath", &[Str, Any, Dict], set_value_at_path).taking_unknowns(),
];

fn ask_host<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    call.host.call(call)
}

fn as_in_helm<'a>(call: &mut Call<'_, 'a>, name: &str) -> Outcome<Value<'a>> {
    FunctionSet::helm().call(&mut Call {
        name,
        observed: call.observed,
        ..*call
    })
}

/// helmfile writes YAML with the library behind Helm's `toYamlPretty`, and keeps the last newline.
fn to_yaml<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let written = as_in_helm(call, "toYamlPretty")?;
    let Data::Text(text) = written.data else {
        return Ok(written);
    };
    let mut out = TextBuilder::new(call.heap);
    out.push(text)?;
    out.push_syntax("\n")?;
    Ok(out.finish().into())
}

fn from_yaml<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let read = Documents::of_argument(call.host.store(), call.text(0)?);
    let first = read.documents.first();
    if read.is_incomplete || first.is_some_and(|document| document.is_uncertain) {
        return call.unknown();
    }
    match first {
        _ if !read.errors.is_empty() => mistake("the text for `fromYaml` is not YAML"),
        Some(document) => to_value(call.heap, &with_words_as_strings(&document.root)),
        None => Ok(Value::default()),
    }
}

/// What lies at a path of keys.
enum AtPath<'a> {
    Found(Value<'a>),
    MissingKey(&'a str),
    /// The path leads through a value that is no map.
    Blocked(&'a str),
}

/// Follows the call's first argument, a path such as `a.b`, from `start`.
fn follow<'a>(call: &Call<'_, 'a>, start: Value<'a>) -> Outcome<AtPath<'a>> {
    if call.value(0)?.is_unknown() {
        return call.unknown().map(AtPath::Found);
    }
    let mut value = start;
    for key in call.str(0)?.split_terminator('.') {
        if value.is_unknown() {
            return call.unknown().map(AtPath::Found);
        }
        let Some(map) = value.as_map() else {
            return Ok(AtPath::Blocked(key));
        };
        if map.get(key).is_none() && !map.is_open.get() {
            return Ok(AtPath::MissingKey(key));
        }
        value = value.entry(call.heap, map, key);
    }
    Ok(AtPath::Found(value))
}

/// Runs `get PATH [DEFAULT] MAP`. Sprig's `get` takes the map first, and a single key.
fn get<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let (default, start) = match *call.arguments {
        [_, start] => (None, start),
        [_, default, start] => (Some(default), start),
        _ => return mistake("`get` takes a path, perhaps a default, and a map"),
    };
    match (follow(call, start)?, default) {
        (AtPath::Found(value), _) | (AtPath::MissingKey(_), Some(value)) => Ok(value),
        (AtPath::MissingKey(key), None) => {
            Ok(call.host.missing_field(call.heap, key)?.unwrap_or_default())
        }
        (AtPath::Blocked(key), _) => mistake(format!("`get` finds no map to read `{key}` from")),
    }
}

fn get_or_nil<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    Ok(match follow(call, call.value(1)?)? {
        AtPath::Found(value) => value,
        AtPath::MissingKey(_) | AtPath::Blocked(_) => Value::default(),
    })
}

fn set_value_at_path<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let whole = call.value(2)?;
    if call.value(0)?.is_unknown() {
        return call.unknown();
    }
    let mut keys = call.str(0)?.split('.');
    let last = keys.next_back().unwrap_or_default();
    let mut parent = whole;
    for key in keys {
        match parent.as_map() {
            Some(map) => parent = parent.entry(call.heap, map, key),
            None => break,
        }
    }
    match parent.as_map() {
        Some(map) if call.is_guarded => map.set(call.heap, last, call.unknown()?)?,
        Some(map) => map.set(call.heap, last, call.value(1)?)?,
        None if parent.is_unknown() => {}
        None => return mistake("`setValueAtPath` finds no map at its path"),
    }
    Ok(whole)
}
