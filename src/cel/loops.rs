//! Gathers the turns of a macro such as `all` or `map` into its result.

use super::expression::MacroKind;
use super::library::sorted_by;
use super::place::Key;
use super::value::{Answer, Entries, Map, Stop, Value, error};

/// Gives the index or key and the value of the element at `position` of a list or a map. The last
/// element of a map that may have further keys is a gap.
pub fn element_at(range: &Value, position: usize) -> Option<(Key, &Value)> {
    let index = Key::Int(position as i64);
    match range {
        Value::List(list) => Some((index, list.items.get(position)?)),
        Value::Map(map) if map.is_open && position == map.entries.len() => {
            Some((index, &Value::Gap))
        }
        Value::Map(map) => {
            let (key, value) = map.entries.get_index(position)?;
            Some((key.clone(), value))
        }
        _ => None,
    }
}

pub fn truth_of(value: Value) -> Result<bool, Stop> {
    match value {
        Value::Bool(truth) => Ok(truth),
        other => Err(error(format!("{} is no bool", other.type_name()))),
    }
}

/// Tells whether the later of two reasons stands for both, where one operand of `&&` or `||` could
/// still decide. An error is certain only if no operand is unknown.
pub fn outweighs(later: &Stop, earlier: &Stop) -> bool {
    matches!(earlier, Stop::Error(_)) && !matches!(later, Stop::Error(_))
}

/// The results so far of a macro that needs all its turns.
pub struct Gathered {
    kind: MacroKind,
    items: Vec<Value>,
    /// For `sortBy`, the key of each item.
    sort_keys: Vec<Value>,
    entries: Entries,
    has_unknown_turn: bool,
}

impl Gathered {
    pub fn new(kind: MacroKind) -> Gathered {
        Gathered {
            kind,
            items: Vec::new(),
            sort_keys: Vec::new(),
            entries: Entries::default(),
            has_unknown_turn: false,
        }
    }

    /// Adds what the macro's body gave for one element. Tells whether that added to the result.
    pub fn add(&mut self, key: Key, element: &Value, body: Answer) -> Result<bool, Stop> {
        match (self.kind, body) {
            (MacroKind::ToList, Err(Stop::Unknown)) => self.items.push(Value::Gap),
            (_, Err(Stop::Unknown)) => self.has_unknown_turn = true,
            (_, Err(stop)) => return Err(stop),
            (MacroKind::ExistsOne, Ok(value)) => {
                if !truth_of(value)? {
                    return Ok(false);
                }
                self.items.push(element.clone());
            }
            (MacroKind::TransformMap, Ok(value)) => self.insert(key, value)?,
            (MacroKind::TransformMapEntry, Ok(Value::Map(map))) => {
                self.has_unknown_turn |= map.has_gaps;
                for (key, value) in &map.entries {
                    self.insert(key.clone(), value.clone())?;
                }
            }
            (MacroKind::TransformMapEntry, Ok(_)) => {
                return Err(error("`transformMapEntry` needs a map for each entry"));
            }
            (MacroKind::SortBy, Ok(sort_key)) => {
                self.items.push(element.clone());
                self.sort_keys.push(sort_key);
            }
            (_, Ok(value)) => self.items.push(value),
        }
        Ok(true)
    }

    fn insert(&mut self, key: Key, value: Value) -> Result<(), Stop> {
        match self.entries.insert(key, value) {
            Some(_) => Err(error("two entries of the new map have the same key")),
            None => Ok(()),
        }
    }

    pub fn finish(self) -> Answer {
        match self.kind {
            _ if self.has_unknown_turn => Err(Stop::Unknown),
            MacroKind::ExistsOne => Ok((self.items.len() == 1).into()),
            MacroKind::TransformMap | MacroKind::TransformMapEntry => {
                Ok(Map::new(self.entries, false).into())
            }
            MacroKind::SortBy => sorted_by(&self.items, &self.sort_keys),
            _ => Ok(self.items.into_iter().collect()),
        }
    }
}
