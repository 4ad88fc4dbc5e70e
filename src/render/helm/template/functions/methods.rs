//! Calls the methods of the values that have some, such as `.Values.Table` and `.Files.Get`.

use super::call::Call;
use super::{dates, files, version};
use crate::render::helm::template::failure::{Failure, FailureKind, Outcome, mistake};
use crate::render::helm::template::go_types::MapType;
use crate::render::helm::template::text::TextBuilder;
use crate::render::helm::template::value::{Data, Map, Object, Value};
use crate::render::helm::template::yaml_writer::{YamlStyle, to_yaml};

/// Tells whether `name` is a method of the value, and so no key.
pub fn is_method(receiver: Value, name: &str) -> bool {
    match receiver.data {
        Data::Map(map) => {
            map.go_type == MapType::Values
                && matches!(name, "AsMap" | "Table" | "PathValue" | "YAML")
        }
        Data::Object(_) => true,
        _ => false,
    }
}

pub fn method<'a>(call: &mut Call<'_, 'a>, receiver: Value<'a>) -> Outcome<Value<'a>> {
    match (receiver.data, call.name, call.arguments.len()) {
        _ if call.has_unknown() => call.unknown(),
        (Data::Object(Object::Files(chart, chosen)), ..) => files::method(call, chart, chosen),
        (Data::Object(Object::Version(written)), ..) => version::method(call, written),
        (Data::Object(Object::Time(time)), ..) => dates::method(call, *time),
        (Data::Object(Object::ApiVersions), "Has", 1) => {
            let api = call.str(0)?;
            Ok(call.is_served(api).into())
        }
        (Data::Map(map), "AsMap", 0) => as_plain_map(call, receiver, map),
        (Data::Map(_), "YAML", 0) => {
            let mut out = TextBuilder::new(call.heap);
            out.push(to_yaml(call.heap, receiver, YamlStyle::Compact)?)?;
            out.push_syntax("\n")?;
            Ok(out.finish().into())
        }
        (Data::Map(_), "Table", 1) => match follow_path(call, receiver)? {
            table if table.is_unknown() || table.as_map().is_some() => {
                Ok(table.into_helm_values(call.heap))
            }
            other => call.wrong_type(other, "the path of a map"),
        },
        (Data::Map(_), "PathValue", 1) => match follow_path(call, receiver)? {
            table if table.as_map().is_some() => {
                call.wrong_type(table, "the path of a value that is no map")
            }
            value => Ok(value),
        },
        (_, name, count) => mistake(format!(
            "the value has no method `{name}` for {}",
            crate::suggest::counted(count, "argument")
        )),
    }
}

fn as_plain_map<'a>(
    call: &Call<'_, 'a>,
    receiver: Value<'a>,
    map: &'a Map<'a>,
) -> Outcome<Value<'a>> {
    Ok(Value {
        data: Data::Map(map.typed(call.heap, MapType::Any)),
        ..receiver
    })
}

/// Gives the value at the path in the first argument, whose keys are joined by dots.
fn follow_path<'a>(call: &Call<'_, 'a>, mut value: Value<'a>) -> Outcome<Value<'a>> {
    let path = call.str(0)?;
    for key in path.split('.') {
        call.heap.spend_steps(1)?;
        value = match value.data {
            _ if value.is_unknown() => return call.unknown(),
            Data::Map(map) if map.is_open.get() || map.get(key).is_some() => {
                value.entry(call.heap, map, key)
            }
            _ => {
                return Failure::of(
                    FailureKind::NotSet,
                    format!("`{}` finds nothing at `{path}`", call.name),
                );
            }
        };
    }
    Ok(value)
}
