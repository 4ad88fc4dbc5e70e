//! Defines the values that templates compute with, modelled on Go's.

use std::cell::{Cell, RefCell};
use std::ops::Deref;

use super::failure::Outcome;
pub use super::go_types::{IntType, ListType, MapType};
use super::heap::Heap;
use super::text::{Origin, Source, Text};
use super::unknown::UnknownInput;
use crate::go::time::Time;

#[derive(Clone, Copy, Default)]
pub struct Value<'a> {
    pub data: Data<'a>,
    pub origin: Option<&'a Origin<'a>>,
}

#[derive(Clone, Copy, Default)]
pub enum Data<'a> {
    #[default]
    Nil,
    Bool(bool),
    Int(i64, IntType),
    /// Helm reads every number in a values file as a float.
    Float(f64),
    Text(Text<'a>),
    List(List<'a>),
    Map(&'a Map<'a>),
    /// A value that cannot be known offline. It prints as this placeholder text.
    Unknown(&'a str),
    Object(Object<'a>),
}

/// A Go slice. It never changes, so lists may share their items.
#[derive(Clone, Copy)]
pub struct List<'a> {
    pub items: &'a [Value<'a>],
    pub go_type: ListType,
    /// A nil list is empty, but JSON and YAML write it as `null`.
    pub is_nil: bool,
}

impl<'a> List<'a> {
    pub fn new(items: &'a [Value<'a>], go_type: ListType) -> List<'a> {
        List {
            items,
            go_type,
            is_nil: false,
        }
    }

    pub fn nil(go_type: ListType) -> List<'a> {
        List {
            items: &[],
            go_type,
            is_nil: true,
        }
    }
}

impl<'a> Deref for List<'a> {
    type Target = [Value<'a>];

    fn deref(&self) -> &[Value<'a>] {
        self.items
    }
}

impl<'a> IntoIterator for List<'a> {
    type Item = &'a Value<'a>;
    type IntoIter = std::slice::Iter<'a, Value<'a>>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.iter()
    }
}

/// A Go value of a type that no values file has.
#[derive(Clone, Copy)]
pub enum Object<'a> {
    /// `.Files` of the chart with this number, or the files among them that a glob chose.
    Files(usize, Option<&'a [&'a str]>),
    ApiVersions,
    /// The content of a file, before it is converted to a string.
    Bytes(&'a str),
    Time(&'a Time<'a>),
    /// The result of `semver`.
    Version(&'a VersionText<'a>),
}

pub struct VersionText<'a> {
    pub original: &'a str,
    /// The version with all three numbers, and without a `v`.
    pub normalized: &'a str,
}

/// A map that is shared and changed in place, as a Go map is.
#[derive(Clone, Copy)]
pub struct Map<'a> {
    content: &'a MapContent<'a>,
    /// One map can have two types. A subchart's `.Values` is a plain map in its parent's values.
    pub go_type: MapType,
}

impl<'a> Deref for Map<'a> {
    type Target = MapContent<'a>;

    fn deref(&self) -> &MapContent<'a> {
        self.content
    }
}

type Entries<'a> = bumpalo::collections::Vec<'a, (&'a str, Value<'a>)>;

pub struct MapContent<'a> {
    /// The entries are sorted by key, which is the order in which `range` visits them.
    entries: RefCell<Entries<'a>>,
    /// Values that vpalint cannot see may add keys to an open map, so a key that it lacks is
    /// unknown rather than nil.
    pub is_open: Cell<bool>,
    /// The text that the map prints as, if it stands for a Go struct that has a text of its own.
    pub printed: Cell<Option<&'a str>>,
}

impl<'a> Map<'a> {
    pub fn new(heap: &'a Heap) -> Outcome<&'a Map<'a>> {
        Map::of(heap, [])
    }

    /// Makes a map of the entries. If two have the same key, the later one is kept.
    pub fn of(
        heap: &'a Heap,
        entries: impl IntoIterator<Item = (&'a str, Value<'a>)>,
    ) -> Outcome<&'a Map<'a>> {
        let mut entries = Entries::from_iter_in(entries, &heap.arena);
        entries.reverse();
        entries.sort_by_key(|(key, _)| *key);
        entries.dedup_by_key(|(key, _)| *key);
        Map::of_sorted(heap, entries)
    }

    fn of_sorted(heap: &'a Heap, entries: Entries<'a>) -> Outcome<&'a Map<'a>> {
        heap.spend_bytes(
            size_of::<MapContent>() + entries.capacity() * size_of::<(&str, Value)>(),
        )?;
        let content = heap.keep(MapContent {
            entries: entries.into(),
            is_open: false.into(),
            printed: None.into(),
        });
        Ok(heap.keep(Map {
            content,
            go_type: MapType::Any,
        }))
    }

    /// Gives the same map as another type. A change to either shows in both.
    pub fn typed(&'a self, heap: &'a Heap, go_type: MapType) -> &'a Map<'a> {
        if self.go_type == go_type {
            return self;
        }
        heap.keep(Map { go_type, ..*self })
    }

    /// Tells whether both are one map, so that a change to either shows in both.
    pub fn is_same(&self, other: &Map<'a>) -> bool {
        std::ptr::eq(self.content, other.content)
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.entries
            .borrow()
            .binary_search_by_key(&key, |(key, _)| key)
    }

    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        self.position(key)
            .ok()
            .map(|index| self.entries.borrow()[index].1)
    }

    pub fn table(&self, key: &str) -> Option<&'a Map<'a>> {
        self.get(key)?.as_map()
    }

    pub fn set(&self, heap: &Heap, key: &'a str, value: Value<'a>) -> Outcome<()> {
        match self.position(key) {
            Ok(index) => self.entries.borrow_mut()[index].1 = value,
            Err(index) => {
                heap.spend_bytes(4 * size_of::<Value>() + self.len() - index)?;
                self.entries.borrow_mut().insert(index, (key, value));
            }
        }
        Ok(())
    }

    pub fn remove(&self, key: &str) {
        if let Ok(index) = self.position(key) {
            self.entries.borrow_mut().remove(index);
        }
    }

    pub fn len(&self) -> usize {
        self.entries.borrow().len()
    }

    /// Gives a copy of the entries, so that the map may change while they are used.
    pub fn entries(&self) -> Vec<(&'a str, Value<'a>)> {
        self.entries.borrow().to_vec()
    }
}

macro_rules! conversions {
    ($($type:ty => |$value:ident| $data:expr,)*) => {
        $(impl<'a> From<$type> for Value<'a> {
            fn from($value: $type) -> Self {
                Value { data: $data, origin: None }
            }
        })*
    };
}

conversions! {
    Data<'a> => |data| data,
    bool => |truth| Data::Bool(truth),
    i64 => |number| Data::Int(number, IntType::Int),
    f64 => |number| Data::Float(number),
    &'a str => |text| Data::Text(Text::computed(text)),
    Text<'a> => |text| Data::Text(text),
    &'a [Value<'a>] => |items| Data::List(List::new(items, ListType::Any)),
    List<'a> => |list| Data::List(list),
    &'a Map<'a> => |map| Data::Map(map),
    Object<'a> => |object| Data::Object(object),
}

impl<'a> Value<'a> {
    pub fn unknown(heap: &'a Heap, inputs: impl UnknownInput) -> Value<'a> {
        Data::Unknown(Text::unknown(heap, inputs).str).into()
    }

    /// Makes a string value that is written at `origin`.
    pub fn written(heap: &'a Heap, str: &'a str, origin: &'a Origin<'a>) -> Value<'a> {
        let text = Text {
            str,
            source: heap.keep(Source::Value(origin)),
            has_unknown: false,
        };
        Value {
            data: Data::Text(text),
            origin: Some(origin),
        }
    }

    /// Gives the value as Helm's `Values` type, if it is a map.
    pub fn into_helm_values(self, heap: &'a Heap) -> Value<'a> {
        match self.data {
            Data::Map(map) => Value {
                data: Data::Map(map.typed(heap, MapType::Values)),
                ..self
            },
            _ => self,
        }
    }

    /// Gives the items of a list, and none for any other value.
    pub fn items(&self) -> &'a [Value<'a>] {
        match self.data {
            Data::List(list) => list.items,
            _ => &[],
        }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self.data, Data::Nil)
    }

    pub fn is_nil_collection(&self) -> bool {
        match self.data {
            Data::List(list) => list.is_nil,
            Data::Map(map) => map.go_type == MapType::Nil,
            _ => false,
        }
    }

    /// Tells whether the value itself is unknown. A map or a list that only holds unknown values is
    /// not.
    pub fn is_unknown(&self) -> bool {
        matches!(
            self.data,
            Data::Unknown(_)
                | Data::Text(Text {
                    has_unknown: true,
                    ..
                })
        )
    }

    pub fn as_map(&self) -> Option<&'a Map<'a>> {
        if let Data::Map(map) = self.data {
            Some(map)
        } else {
            None
        }
    }

    pub fn as_str(&self) -> Option<&'a str> {
        if let Data::Text(text) = self.data {
            Some(text.str)
        } else {
            None
        }
    }

    /// Tells whether `if` takes the value as true. Gives `None` if that is unknown.
    pub fn truth(&self) -> Option<bool> {
        match self.data {
            Data::Unknown(_) => None,
            Data::Nil => Some(false),
            Data::Bool(truth) => Some(truth),
            Data::Int(number, _) => Some(number != 0),
            Data::Float(number) => Some(number != 0.0),
            Data::Text(text) => text.is_filled(),
            Data::List(items) => Some(!items.is_empty()),
            Data::Map(map) if map.len() == 0 && map.is_open.get() => None,
            Data::Map(map) => Some(map.len() > 0),
            Data::Object(Object::Files(_, Some(names))) => Some(!names.is_empty()),
            Data::Object(Object::Bytes(bytes)) => Some(!bytes.is_empty()),
            Data::Object(_) => Some(true),
        }
    }

    /// Gives the name of the value's type in Go.
    pub fn type_name(&self) -> &'static str {
        match self.data {
            Data::Nil => "<nil>",
            Data::Bool(_) => "bool",
            Data::Int(_, int_type) => int_type.name(),
            Data::Float(_) => "float64",
            Data::Text(_) | Data::Unknown(_) => "string",
            Data::List(list) => list.go_type.name(),
            Data::Map(map) => map.go_type.name(),
            Data::Object(Object::ApiVersions) => "common.VersionSet",
            Data::Object(Object::Bytes(_)) => "[]uint8",
            Data::Object(Object::Files(..)) => "engine.files",
            Data::Object(Object::Time(_)) => "time.Time",
            Data::Object(Object::Version(_)) => "*semver.Version",
        }
    }

    /// Describes the value's type in the words of a values file, for messages.
    pub fn describe(&self) -> &'static str {
        match self.data {
            Data::Nil => "not set",
            Data::Bool(_) => "a boolean",
            Data::Int(_, _) => "an integer",
            Data::Float(_) => "a float",
            Data::Text(_) | Data::Unknown(_) => "a string",
            Data::List(_) | Data::Object(Object::ApiVersions) => "a list",
            Data::Map(_) | Data::Object(Object::Files(..)) => "a map",
            Data::Object(Object::Bytes(_)) => "the bytes of a file",
            Data::Object(Object::Time(_)) => "a time",
            Data::Object(Object::Version(_)) => "a version",
        }
    }

    /// Gives the value under `key` in `map`, which is the map that `self` holds. A missing key
    /// gives the zero value of the map's items, or an unknown value if the map is open.
    pub fn entry(&self, heap: &'a Heap, map: &Map<'a>, key: &'a str) -> Value<'a> {
        map.get(key).unwrap_or_else(|| match self.origin {
            origin if map.is_open.get() => {
                Value::unknown(heap, (origin.map(|origin| origin.value), key))
            }
            _ if map.go_type == MapType::Strings => "".into(),
            Some(
                origin @ Origin {
                    path: Some(path), ..
                },
            ) => {
                let path = &*heap.arena.alloc_slice_copy(&[path, &[key][..]].concat());
                Value {
                    data: Data::Nil,
                    origin: Some(heap.keep(Origin {
                        path: Some(path),
                        ..*origin
                    })),
                }
            }
            _ => Value::default(),
        })
    }

    /// Copies every map and list in the value.
    pub fn deep_copy(&self, heap: &'a Heap, depth: usize) -> Outcome<Value<'a>> {
        if !matches!(self.data, Data::List(_) | Data::Map(_)) {
            // The limits on memory bound how many of these can be copied.
            return Ok(*self);
        }
        let depth = heap.descend(depth)?;
        let data = match self.data {
            Data::List(items) => {
                let copies: Vec<_> = items
                    .iter()
                    .map(|item| item.deep_copy(heap, depth))
                    .collect::<Outcome<_>>()?;
                Data::List(List {
                    items: heap.slice(&copies)?,
                    ..items
                })
            }
            Data::Map(map) => {
                let mut entries = Entries::with_capacity_in(map.len(), &heap.arena);
                entries.extend_from_slice_copy(&map.entries.borrow());
                let copy = Map::of_sorted(heap, entries)?;
                copy.is_open.set(map.is_open.get());
                copy.printed.set(map.printed.get());
                for (_, value) in copy.entries.borrow_mut().iter_mut() {
                    *value = value.deep_copy(heap, depth)?;
                }
                Data::Map(copy.typed(heap, map.go_type))
            }
            data => data,
        };
        Ok(Value { data, ..*self })
    }
}
