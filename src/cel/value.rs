//! Defines the values of CEL, and the reasons why an expression may have none.

use std::net::IpAddr;
use std::sync::Arc;

use chrono::{DateTime, FixedOffset};
use indexmap::IndexMap;
use ipnet::IpNet;
use rustc_hash::FxBuildHasher;

use super::amount::Amount;
use super::names::{escape, is_reserved};
use super::place::{Key, Place, Read};

#[derive(Clone)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Arc<str>),
    Bytes(Arc<[u8]>),
    /// A count of nanoseconds.
    Duration(i64),
    Timestamp(DateTime<FixedOffset>),
    List(Arc<List>),
    Map(Arc<Map>),
    Optional(Option<Arc<Value>>),
    Type(&'static str),
    Quantity(Arc<Amount>),
    Url(Arc<str>),
    Ip(IpAddr),
    Cidr(IpNet),
    Semver(Arc<semver::Version>),
    /// One of the `format` library's checks, by its name.
    Format(&'static str),
    /// A value that is there, and is not known.
    Unknown,
    /// In a map, an unknown value that may also be absent. In a list, any number of unknown items.
    Gap,
}

/// Why an expression has no value.
#[derive(Clone)]
pub enum Stop {
    /// The API server ends in this error too.
    Error(String),
    /// The result depends on a value that is not known.
    Unknown,
    /// vpalint cannot work the result out, for this reason.
    Unsupported(String),
    TooCostly,
}

pub type Answer = Result<Value, Stop>;

pub fn error(why: impl Into<String>) -> Stop {
    Stop::Error(why.into())
}

/// What is known of a value as a whole. A collection keeps it, since it is asked for at each step.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// The work of going through the value once. An item and ten bytes each count one.
    pub weight: usize,
    pub depth: usize,
    pub holds_unknown: bool,
}

impl Extent {
    fn around<'a>(values: impl Iterator<Item = &'a Value>) -> Extent {
        let mut whole = Extent {
            weight: 1,
            ..Extent::default()
        };
        for part in values.map(Value::extent) {
            whole.weight = whole.weight.saturating_add(part.weight);
            whole.depth = whole.depth.max(part.depth + 1);
            whole.holds_unknown |= part.holds_unknown;
        }
        whole
    }
}

/// The `x-kubernetes-list-type` that a list has from its schema.
#[derive(Clone, Default)]
pub enum ListType {
    /// No schema describes the list.
    #[default]
    Untyped,
    Atomic,
    Set,
    /// These fields tell the items apart.
    Map(Arc<[String]>),
}

pub struct List {
    pub items: Vec<Value>,
    pub list_type: ListType,
    pub place: Read,
    /// The number of items is not known.
    pub has_gaps: bool,
    extent: Extent,
}

impl List {
    pub fn new(items: Vec<Value>, list_type: ListType) -> List {
        List {
            extent: Extent::around(items.iter()),
            has_gaps: items.iter().any(|item| matches!(item, Value::Gap)),
            items,
            list_type,
            place: None,
        }
    }
}

pub type Entries = IndexMap<Key, Value, FxBuildHasher>;

pub struct Map {
    pub entries: Entries,
    pub place: Read,
    /// A schema describes the map.
    pub is_typed: bool,
    /// The map may have further keys.
    pub is_open: bool,
    /// The number of entries is not known.
    pub has_gaps: bool,
    extent: Extent,
}

impl Map {
    pub fn new(entries: Entries, is_open: bool) -> Map {
        let mut extent = Extent::around(entries.values());
        extent.holds_unknown |= is_open;
        Map {
            has_gaps: is_open || entries.values().any(|value| matches!(value, Value::Gap)),
            entries,
            place: None,
            is_typed: false,
            is_open,
            extent,
        }
    }

    pub fn of_fields(fields: Vec<(String, Value)>, is_open: bool) -> Map {
        let keyed = |(name, value): (String, Value)| (Key::String(name.into()), value);
        Map::new(fields.into_iter().map(keyed).collect(), is_open)
    }

    /// Gives the value under `key`, or `None` if there certainly is none.
    pub fn get(&self, key: &Key) -> Result<Option<&Value>, Stop> {
        let under_other_spelling = || {
            let other = match key {
                Key::Int(number) => Key::Uint(u64::try_from(*number).ok()?),
                Key::Uint(number) => Key::Int(i64::try_from(*number).ok()?),
                Key::String(name) if self.is_typed && is_reserved(name) => {
                    Key::String(escape(name).into())
                }
                _ => return None,
            };
            self.entries.get(&other)
        };
        match self.entries.get(key).or_else(under_other_spelling) {
            Some(Value::Gap) => Err(Stop::Unknown),
            None if self.is_open => Err(Stop::Unknown),
            found => Ok(found),
        }
    }
}

impl Value {
    pub fn optional(value: Option<Value>) -> Value {
        Value::Optional(value.map(Arc::new))
    }

    /// Gives the value itself, unless it is not known.
    pub fn known(&self) -> Answer {
        match self {
            Value::Unknown | Value::Gap => Err(Stop::Unknown),
            _ => Ok(self.clone()),
        }
    }

    pub fn as_key(&self) -> Option<Key> {
        Some(match self {
            Value::Bool(truth) => Key::Bool(*truth),
            Value::Int(number) => Key::Int(*number),
            Value::Uint(number) => Key::Uint(*number),
            Value::Double(number) if *number == *number as i64 as f64 => Key::Int(*number as i64),
            Value::String(text) => Key::String(text.clone()),
            _ => return None,
        })
    }

    /// Gives the field of the object that holds this list or map.
    pub fn place(&self) -> Option<&Arc<Place>> {
        match self {
            Value::List(list) => list.place.as_ref(),
            Value::Map(map) => map.place.as_ref(),
            _ => None,
        }
    }

    pub fn extent(&self) -> Extent {
        let bytes = match self {
            Value::List(list) => return list.extent,
            Value::Map(map) => return map.extent,
            Value::Optional(Some(inner)) => return Extent::around([&**inner].into_iter()),
            Value::String(text) | Value::Url(text) => text.len(),
            Value::Bytes(bytes) => bytes.len(),
            _ => 0,
        };
        Extent {
            weight: 1 + bytes / 10,
            depth: 0,
            holds_unknown: matches!(self, Value::Unknown | Value::Gap),
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Value::Null => "null_type",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Uint(_) => "uint",
            Value::Double(_) => "double",
            Value::String(_) => "string",
            Value::Bytes(_) => "bytes",
            Value::Duration(_) => "google.protobuf.Duration",
            Value::Timestamp(_) => "google.protobuf.Timestamp",
            Value::List(_) => "list",
            Value::Map(_) => "map",
            Value::Optional(_) => "optional_type",
            Value::Type(_) => "type",
            Value::Quantity(_) => "kubernetes.Quantity",
            Value::Url(_) => "kubernetes.URL",
            Value::Ip(_) => "net.IP",
            Value::Cidr(_) => "net.CIDR",
            Value::Semver(_) => "kubernetes.Semver",
            Value::Format(_) => "kubernetes.NamedFormat",
            Value::Unknown | Value::Gap => "dyn",
        }
    }
}

/// Gives the type that an expression can call by this name.
pub fn type_named(name: &str) -> Option<Value> {
    const NAMES: &str = "null_type bool int uint double string bytes list map type optional_type \
                         google.protobuf.Duration google.protobuf.Timestamp net.IP net.CIDR";
    NAMES.split(' ').find(|own| *own == name).map(Value::Type)
}

/// Makes the error for a function or an operator that is given values of the wrong types.
pub fn wrong_types(function: &str, arguments: &[Value]) -> Stop {
    let types: Vec<&str> = arguments.iter().map(Value::type_name).collect();
    error(format!("`{function}` does not take ({})", types.join(", ")))
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value::Bool(truth)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::String(text.into())
    }
}

impl From<&Key> for Value {
    fn from(key: &Key) -> Value {
        match key {
            Key::Bool(truth) => Value::Bool(*truth),
            Key::Int(number) => Value::Int(*number),
            Key::Uint(number) => Value::Uint(*number),
            Key::String(text) => Value::String(text.clone()),
        }
    }
}

impl From<List> for Value {
    fn from(list: List) -> Value {
        Value::List(Arc::new(list))
    }
}

impl From<Map> for Value {
    fn from(map: Map) -> Value {
        Value::Map(Arc::new(map))
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<Items: IntoIterator<Item = Value>>(items: Items) -> Value {
        List::new(items.into_iter().collect(), ListType::Untyped).into()
    }
}
