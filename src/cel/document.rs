//! Converts a manifest to a CEL value without a schema, which is how an admission policy sees it.

use std::sync::Arc;

use super::place::{Key, Read};
use super::value::{Entries, List, ListType, Map, Value};
use crate::yaml::{self, Node, is_placeholder};

/// Converts an object. If it `is_tracked`, an evaluation tells which of its fields it read.
pub fn document_value(root: &Node, is_tracked: bool) -> Value {
    convert(root, is_tracked.then(Arc::default))
}

/// Converts a scalar, or a node that is not known. Gives `None` for any other list or map.
pub fn scalar_value(node: &Node) -> Option<Value> {
    Some(match &node.value {
        _ if node.is_masked() => Value::Gap,
        _ if node.unknown => Value::Unknown,
        yaml::Value::Null => Value::Null,
        yaml::Value::Bool(truth, _) => Value::Bool(*truth),
        yaml::Value::Int(number) => Value::Int(*number),
        yaml::Value::Float(number) => Value::Double(*number),
        yaml::Value::Str(text) => text.as_str().into(),
        yaml::Value::List(_) | yaml::Value::Map(_) => return None,
    })
}

/// Tells whether a key of the map is a placeholder, so that the map may have any key.
pub fn has_unknown_keys(map: &Node) -> bool {
    map.entries().any(|entry| is_placeholder(&entry.key))
}

fn convert(node: &Node, place: Read) -> Value {
    if let Some(scalar) = scalar_value(node) {
        return scalar;
    }
    let convert_child = |child: &Node, key: Key| {
        let parent = place.as_ref().filter(|_| child.is_collection());
        convert(child, parent.map(|parent| parent.child(key)))
    };
    if node.is_list() {
        let mut items = Vec::new();
        for (index, item) in (0..).zip(node.items()) {
            items.push(convert_child(item, Key::Int(index)));
        }
        let mut list = List::new(items, ListType::Untyped);
        list.place = place;
        return list.into();
    }
    let mut entries = Entries::default();
    for entry in node.entries().filter(|entry| !is_placeholder(&entry.key)) {
        let key = Key::String(entry.key.as_str().into());
        entries.insert(key.clone(), convert_child(entry, key));
    }
    let mut map = Map::new(entries, has_unknown_keys(node));
    map.place = place;
    map.into()
}
