//! Lists what a `range` goes over.

use std::ops::Range;

use super::executor::Executor;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::functions;
use crate::render::helm::template::text::{Source, Text, UNKNOWN_MARK};
use crate::render::helm::template::tree::BranchNode;
use crate::render::helm::template::value::{Data, IntType, Object, Value};

/// The keys and the items that a loop has not reached yet.
pub(super) enum Items<'a> {
    Entries(std::vec::IntoIter<(Value<'a>, Value<'a>)>),
    /// Numbers are not listed ahead, since a loop over a huge one may end early with `break`.
    Numbers(Range<i64>, IntType),
}

impl<'a> Items<'a> {
    pub(super) fn is_empty(&self) -> bool {
        match self {
            Items::Entries(entries) => entries.len() == 0,
            Items::Numbers(numbers, _) => numbers.is_empty(),
        }
    }

    pub(super) fn take_next(&mut self) -> Option<(Value<'a>, Value<'a>)> {
        match self {
            Items::Entries(entries) => entries.next(),
            Items::Numbers(numbers, int_type) => Some((
                Value::default(),
                Data::Int(numbers.next()?, *int_type).into(),
            )),
        }
    }
}

impl<'a> Executor<'a> {
    /// Gives the known items of the value, in Go's order.
    pub(super) fn items_of(&self, value: Value<'a>, branch: &BranchNode) -> Outcome<Items<'a>> {
        let numbered = |(index, item)| (Value::from(index as i64), item);
        let entries: Vec<(Value, Value)> = match value.data {
            Data::Nil => Vec::new(),
            _ if value.is_unknown() => Vec::new(),
            Data::List(items) => items.iter().copied().enumerate().map(numbered).collect(),
            Data::Map(map) => map
                .entries()
                .into_iter()
                .map(|(key, item)| (self.key_as_value(key, item), item))
                .collect(),
            Data::Int(..) if branch.pipe.variables.len() > 1 => {
                return mistake("`range` over a number takes one variable, and is given two");
            }
            Data::Int(count, int_type) => return Ok(Items::Numbers(0..count, int_type)),
            Data::Object(Object::Files(chart, names)) => {
                functions::file_entries(self.heap, self.host, chart, names)?
            }
            Data::Object(Object::ApiVersions) => self
                .host
                .api_versions()
                .iter()
                .map(|&api| api.into())
                .enumerate()
                .map(numbered)
                .collect(),
            _ => return mistake(format!("`range` cannot go over {}", value.describe())),
        };
        self.heap.spend_steps(entries.len())?;
        Ok(Items::Entries(entries.into_iter()))
    }

    /// Turns a map's key into a string that knows where it is written.
    fn key_as_value(&self, key: &'a str, item: Value<'a>) -> Value<'a> {
        let source = item.origin.map_or(Source::Computed(None), Source::Key);
        Text {
            str: key,
            source: self.heap.keep(source),
            has_unknown: key.contains(UNKNOWN_MARK),
        }
        .into()
    }
}
