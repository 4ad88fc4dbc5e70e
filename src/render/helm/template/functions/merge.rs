//! Implements `merge` and `mergeOverwrite`, as Go's `mergo` package does.

use super::call::Call;
use super::function::Function;
use super::function::Parameter::Dict;
use crate::render::helm::template::failure::Outcome;
use crate::render::helm::template::go_types::MapType;
use crate::render::helm::template::value::{Data, Map, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("merge", &[Dict], |call| {
        Merger {
            call,
            overwrites: false,
        }
        .run()
    })
    .variadic(Dict)
    .also(&["mustMerge"])
    .taking_unknowns(),
    Function::new("mergeOverwrite", &[Dict], |call| {
        Merger {
            call,
            overwrites: true,
        }
        .run()
    })
    .variadic(Dict)
    .also(&["mustMergeOverwrite"])
    .taking_unknowns(),
];

struct Merger<'m, 'c, 'a> {
    call: &'m Call<'c, 'a>,
    /// Without this, only a value that is absent or empty is replaced.
    overwrites: bool,
}

impl<'a> Merger<'_, '_, 'a> {
    /// Merges the other arguments into the first, which changes it.
    fn run(&self) -> Outcome<Value<'a>> {
        let call = self.call;
        let first = call.value(0)?;
        if first.is_unknown() {
            return call.unknown();
        }
        let mut target = call.map(0)?;
        for source in &call.arguments[1..] {
            if source.is_nil_collection() {
                continue;
            }
            if target.go_type == MapType::Nil {
                target = Map::new(call.heap)?;
            }
            match source.as_map() {
                Some(source) => self.merge(target, source, 0)?,
                None => self.absorb_unknown(target)?,
            }
        }
        if target.go_type == MapType::Values {
            target = target.typed(call.heap, MapType::Any);
        }
        Ok(Value {
            data: Data::Map(target),
            ..first
        })
    }

    /// Merges an unknown map into `target`. It may add any key, and may replace each value that the
    /// call is allowed to replace.
    fn absorb_unknown(&self, target: &Map<'a>) -> Outcome<()> {
        let heap = self.call.heap;
        heap.spend_steps(target.len())?;
        target.is_open.set(true);
        for (key, value) in target.entries() {
            if self.overwrites || value.truth() != Some(true) {
                target.set(heap, key, Value::unknown(heap, key))?;
            }
        }
        Ok(())
    }

    fn merge(&self, target: &Map<'a>, source: &Map<'a>, depth: usize) -> Outcome<()> {
        let heap = self.call.heap;
        let depth = heap.descend(depth)?;
        heap.spend_steps(source.len())?;
        target
            .is_open
            .set(target.is_open.get() || source.is_open.get());
        for (key, new) in source.entries() {
            let old = target.get(key);
            let old_map = old
                .and_then(|old| old.as_map())
                .filter(|map| map.go_type != MapType::Nil);
            let fills_gap = !new.is_nil() && old.is_none_or(|old| old.truth() == Some(false));
            if let (Some(old), Some(new)) = (old_map, new.as_map()) {
                if !old.is_same(new) {
                    self.merge(old, new, depth)?;
                }
            } else if self.overwrites || fills_gap {
                let new = if self.call.is_guarded {
                    Value::unknown(heap, key)
                } else {
                    new
                };
                target.set(heap, key, new)?;
            }
        }
        Ok(())
    }
}
