//! Lets `jsonschema` read the YAML tree in place, which is far cheaper than converting it to JSON.

use std::borrow::Cow;

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, Node as JsonNode, NodeIdentity, Object};

use crate::yaml::{MapKey, Node, Value};

pub struct Tree;

/// Iterates over the entries of a map. An entry whose value is null counts as absent.
pub struct Members<'a>(std::slice::Iter<'a, Node>);

impl Json for Tree {
    type Node<'a> = &'a Node;
    type PreparedKey = MapKey;
    type StringBuffer = ();
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> MapKey {
        key.into()
    }

    fn with_string_node<T>(_: &mut (), string: &str, read: impl FnOnce(&Node) -> T) -> T {
        read(&Node::string(string, Default::default()))
    }
}

impl<'a> JsonNode<'a, Tree> for &'a Node {
    type Object = &'a Node;
    type Array = &'a Node;
    type Number = serde_json::Number;

    fn as_object(&self) -> Option<&'a Node> {
        self.is_map().then_some(self)
    }

    fn as_array(&self) -> Option<&'a Node> {
        self.is_list().then_some(self)
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        if let Value::Str(text) = &self.value {
            Some(Cow::Borrowed(text))
        } else {
            None
        }
    }

    fn as_number(&self) -> Option<serde_json::Number> {
        match self.value {
            Value::Int(number) => Some(number.into()),
            Value::Float(number) => serde_json::Number::from_f64(number),
            _ => None,
        }
    }

    fn as_boolean(&self) -> Option<bool> {
        self.as_bool()
    }

    fn is_null(&self) -> bool {
        Node::is_null(self)
    }

    fn json_type(&self) -> JsonType {
        match self.value {
            Value::Null => JsonType::Null,
            Value::Bool(..) => JsonType::Boolean,
            Value::Int(_) | Value::Float(_) => JsonType::Number,
            Value::Str(_) => JsonType::String,
            Value::List(_) => JsonType::Array,
            Value::Map(_) => JsonType::Object,
        }
    }

    fn to_value(&self) -> Cow<'a, serde_json::Value> {
        Cow::Owned(self.to_json())
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::new(self.address()))
    }
}

impl<'a> Object<'a, Tree> for &'a Node {
    type Node = &'a Node;
    type MemberName = &'a str;
    type MembersIter = Members<'a>;

    fn len(&self) -> usize {
        self.entries().count()
    }

    fn get(&self, key: &MapKey) -> Option<&'a Node> {
        self.field(*key)
    }

    fn members(&self) -> Members<'a> {
        Members(self.children().iter())
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, &'a Node);

    fn next(&mut self) -> Option<Self::Item> {
        self.0
            .find(|entry| !Node::is_null(entry))
            .map(|entry| (entry.key.as_str(), entry))
    }
}

impl<'a> Array<'a, Tree> for &'a Node {
    type Node = &'a Node;
    type ElementsIter = std::slice::Iter<'a, Node>;

    fn len(&self) -> usize {
        self.children().len()
    }

    fn elements(&self) -> Self::ElementsIter {
        self.children().iter()
    }
}
