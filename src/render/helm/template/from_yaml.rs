//! Converts parsed YAML into template values that remember where they are written.

use super::failure::Outcome;
use super::heap::Heap;
use super::text::{Origin, Source};
use super::value::{Data, Map, Value};
use crate::yaml::{Node, Value as Yaml};

/// Converts a YAML tree to the value that Helm would hold, in which every number is a float.
/// `is_unknown` says which placeholders count as unknown.
pub fn from_node<'a>(
    heap: &'a Heap,
    node: &Node,
    is_unknown: &dyn Fn(&Node) -> bool,
) -> Outcome<Value<'a>> {
    heap.spend_bytes(size_of::<Origin>() + size_of::<Source>())?;
    let origin = heap.keep(Origin {
        value: node.head(),
        key: node.key_span,
        style: node.style,
        ..Origin::NOWHERE
    });
    let data = match &node.value {
        _ if node.is_masked() => Value::unknown(heap, node.span).data,
        Yaml::Str(text) if node.unknown && is_unknown(node) => Data::Unknown(heap.str(text)?),
        Yaml::Str(text) => return Ok(Value::written(heap, heap.str(text)?, origin)),
        Yaml::Null => Data::Nil,
        Yaml::Bool(truth, _) => Data::Bool(*truth),
        Yaml::Int(number) => Data::Float(*number as f64),
        Yaml::Float(number) => Data::Float(*number),
        Yaml::List(items) => {
            let items: Vec<_> = items
                .iter()
                .map(|item| from_node(heap, item, is_unknown))
                .collect::<Outcome<_>>()?;
            Value::from(heap.slice(&items)?).data
        }
        Yaml::Map(entries) => {
            let entry =
                |child: &Node| Ok((child.key.as_str(), from_node(heap, child, is_unknown)?));
            Data::Map(Map::of(
                heap,
                entries.iter().map(entry).collect::<Outcome<Vec<_>>>()?,
            )?)
        }
    };
    Ok(Value {
        data,
        origin: Some(origin),
    })
}
