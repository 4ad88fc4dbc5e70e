//! Implements the functions that ask for a value's Go type or its length.

use super::call::Call;
use super::function::Function;
use super::function::Parameter::{Any, Str};
use crate::render::helm::template::failure::Outcome;
use crate::render::helm::template::value::{Data, Object, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("len", &[Any], length).taking_unknowns(),
    Function::new("typeOf", &[Any], |call| name(call, type_of)).taking_unknowns(),
    Function::new("kindOf", &[Any], |call| name(call, kind_of)).taking_unknowns(),
    Function::new("typeIs", &[Str, Any], |call| is_named(call, type_of)).taking_unknowns(),
    Function::new("kindIs", &[Str, Any], |call| is_named(call, kind_of)).taking_unknowns(),
    Function::new("typeIsLike", &[Str, Any], |call| {
        match type_of(call.value(1)?) {
            Some(name) if name.strip_prefix('*') == Some(call.str(0)?) => Ok(true.into()),
            _ => is_named(call, type_of),
        }
    })
    .taking_unknowns(),
];

type Namer = fn(Value) -> Option<&'static str>;

fn length<'a>(call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
    let value = call.value(0)?;
    let length = match value.data {
        _ if value.is_unknown() => return call.unknown(),
        Data::Text(text) => text.str.len(),
        Data::List(list) => list.len(),
        Data::Map(map) if !map.is_open.get() => map.len(),
        Data::Object(Object::Bytes(bytes)) => bytes.len(),
        Data::Object(Object::Files(_, Some(names))) => names.len(),
        Data::Object(Object::Files(chart, None)) => call.host.file_names(chart).len(),
        Data::Map(_) | Data::Object(Object::ApiVersions) => return call.unknown(),
        _ => return call.wrong_type(value, "a string, a list or a map"),
    };
    Ok((length as i64).into())
}

fn name<'a>(call: &Call<'_, 'a>, namer: Namer) -> Outcome<Value<'a>> {
    match namer(call.value(0)?) {
        Some(name) => Ok(name.into()),
        None => call.unknown(),
    }
}

fn is_named<'a>(call: &Call<'_, 'a>, namer: Namer) -> Outcome<Value<'a>> {
    let asked = call.text(0)?;
    let name = namer(call.value(1)?).filter(|_| !asked.has_unknown);
    call.boolean(name.map(|name| name == asked.str))
}

/// Gives the value's type, unless it is unknown or a map that stands for a struct.
fn type_of(value: Value) -> Option<&'static str> {
    match value.data {
        Data::Unknown(_) => None,
        Data::Map(map) if map.printed.get().is_some() => None,
        _ => Some(value.type_name()),
    }
}

fn kind_of(value: Value) -> Option<&'static str> {
    let name = type_of(value)?;
    Some(match value.data {
        Data::Nil => "invalid",
        Data::List(_) | Data::Object(Object::ApiVersions | Object::Bytes(_)) => "slice",
        Data::Map(_) | Data::Object(Object::Files(..)) => "map",
        Data::Object(Object::Time(_)) => "struct",
        Data::Object(Object::Version(_)) => "ptr",
        _ => name,
    })
}
