//! Copies values from one heap to another, and their changes back again.
//!
//! What is shared in one heap is shared in the other, so a map that two variables hold stays one
//! map. On the way back, each copy turns into its original again, and only new things are copied.

use rustc_hash::FxHashMap;

use super::failure::Outcome;
use super::heap::Heap;
use super::text::{Origin, Source, Text};
use super::value::{Data, List, Map, MapContent, Object, Value, VersionText};
use crate::go::time::Time;

/// A loop can nest a string in itself without limit. Past this depth, a copy forgets where the
/// parts came from.
const MOST_SOURCE_LEVELS: usize = 256;

/// The address and the size of something in a heap.
type Address = (usize, usize);

fn address<T: ?Sized>(thing: &T) -> Address {
    (std::ptr::from_ref(thing).addr(), size_of_val(thing))
}

/// Pairs each original of one type with its copy.
struct Copies<'from, 'to, Original: ?Sized, Copied: ?Sized> {
    pairs: FxHashMap<Address, (&'from Original, &'to Copied)>,
}

impl<Original: ?Sized, Copied: ?Sized> Default for Copies<'_, '_, Original, Copied> {
    fn default() -> Self {
        Copies {
            pairs: FxHashMap::default(),
        }
    }
}

impl<'from, 'to, Original: ?Sized, Copied: ?Sized> Copies<'from, 'to, Original, Copied> {
    fn get(&self, original: &Original) -> Option<&'to Copied> {
        self.pairs.get(&address(original)).map(|&(_, copy)| copy)
    }

    fn add(&mut self, original: &'from Original, copy: &'to Copied) -> &'to Copied {
        self.pairs.insert(address(original), (original, copy));
        copy
    }

    fn reversed(self) -> Copies<'to, 'from, Copied, Original> {
        let mut reversed = Copies::default();
        for (original, copy) in self.pairs.into_values() {
            reversed.add(copy, original);
        }
        reversed
    }
}

type Parts<'a> = [(u32, Source<'a>)];

pub struct Transfer<'from, 'to> {
    heap: &'to Heap,
    strings: Copies<'from, 'to, str, str>,
    origins: Copies<'from, 'to, Origin<'from>, Origin<'to>>,
    sources: Copies<'from, 'to, Source<'from>, Source<'to>>,
    parts: Copies<'from, 'to, Parts<'from>, Parts<'to>>,
    lists: Copies<'from, 'to, [Value<'from>], [Value<'to>]>,
    /// The index in `maps` of each map that was met, by the address of its content.
    map_indexes: FxHashMap<Address, usize>,
    maps: Vec<(&'from Map<'from>, &'to Map<'to>)>,
    /// The copies from this index on still lack their entries. Filling them later copes with a map
    /// that holds itself.
    first_unfilled: usize,
}

impl<'from, 'to> Transfer<'from, 'to> {
    pub fn to(heap: &'to Heap) -> Self {
        Transfer {
            heap,
            strings: Copies::default(),
            origins: Copies::default(),
            sources: Copies::default(),
            parts: Copies::default(),
            lists: Copies::default(),
            map_indexes: FxHashMap::default(),
            maps: Vec::new(),
            first_unfilled: 0,
        }
    }

    /// Gives each original map the entries that its copy has by now, and returns the transfer that
    /// leads back to `heap`.
    pub fn back(self, heap: &'from Heap) -> Outcome<Transfer<'to, 'from>> {
        let mut back = Transfer {
            strings: self.strings.reversed(),
            origins: self.origins.reversed(),
            sources: self.sources.reversed(),
            parts: self.parts.reversed(),
            lists: self.lists.reversed(),
            ..Transfer::to(heap)
        };
        for (original, copy) in self.maps {
            back.add_map(copy, original);
        }
        back.fill_maps()?;
        Ok(back)
    }

    pub fn value(&mut self, value: Value<'from>) -> Outcome<Value<'to>> {
        let copy = self.unfilled_value(value, 0)?;
        self.fill_maps()?;
        Ok(copy)
    }

    pub fn text(&mut self, text: Text<'from>) -> Outcome<Text<'to>> {
        let forgotten = if text.has_unknown {
            &Source::Unknown
        } else {
            &Source::Computed(None)
        };
        Ok(Text {
            str: self.str(text.str)?,
            source: self.shared_source(text.source, forgotten, 0)?,
            has_unknown: text.has_unknown,
        })
    }

    /// Copies a value, but leaves the maps in it to `fill_maps`.
    fn unfilled_value(&mut self, value: Value<'from>, depth: usize) -> Outcome<Value<'to>> {
        let data = match value.data {
            Data::Nil => Data::Nil,
            Data::Bool(truth) => Data::Bool(truth),
            Data::Int(number, int_type) => Data::Int(number, int_type),
            Data::Float(number) => Data::Float(number),
            Data::Text(text) => Data::Text(self.text(text)?),
            Data::Unknown(name) => Data::Unknown(self.str(name)?),
            Data::List(list) => Data::List(List {
                items: self.items(list.items, depth)?,
                go_type: list.go_type,
                is_nil: list.is_nil,
            }),
            Data::Map(map) => Data::Map(self.map(map)?),
            Data::Object(object) => Data::Object(self.object(object)?),
        };
        let origin = value.origin.map(|origin| self.origin(origin)).transpose()?;
        Ok(Value { data, origin })
    }

    fn object(&mut self, object: Object<'from>) -> Outcome<Object<'to>> {
        Ok(match object {
            Object::Files(chart, names) => {
                Object::Files(chart, names.map(|names| self.strs(names)).transpose()?)
            }
            Object::ApiVersions => Object::ApiVersions,
            Object::Bytes(bytes) => Object::Bytes(self.str(bytes)?),
            Object::Time(time) => Object::Time(self.heap.keep(Time {
                at: time.at,
                zone: self.str(time.zone)?,
            })),
            Object::Version(version) => Object::Version(self.heap.keep(VersionText {
                original: self.str(version.original)?,
                normalized: self.str(version.normalized)?,
            })),
        })
    }

    fn items(&mut self, items: &'from [Value<'from>], depth: usize) -> Outcome<&'to [Value<'to>]> {
        if let Some(copy) = self.lists.get(items) {
            return Ok(copy);
        }
        let depth = self.heap.descend(depth)?;
        let mut copies = Vec::with_capacity(items.len());
        for &item in items {
            copies.push(self.unfilled_value(item, depth)?);
        }
        Ok(self.lists.add(items, self.heap.slice(&copies)?))
    }

    fn map(&mut self, map: &'from Map<'from>) -> Outcome<&'to Map<'to>> {
        let copy = match self.map_indexes.get(&address::<MapContent>(map)) {
            Some(&index) => self.maps[index].1,
            None => self.add_map(map, Map::new(self.heap)?),
        };
        Ok(copy.typed(self.heap, map.go_type))
    }

    fn add_map(&mut self, original: &'from Map<'from>, copy: &'to Map<'to>) -> &'to Map<'to> {
        self.map_indexes
            .insert(address::<MapContent>(original), self.maps.len());
        self.maps.push((original, copy));
        copy
    }

    fn fill_maps(&mut self) -> Outcome<()> {
        while let Some(&(original, copy)) = self.maps.get(self.first_unfilled) {
            self.first_unfilled += 1;
            for (key, _) in copy.entries().into_iter().rev() {
                if original.get(key).is_none() {
                    copy.remove(key);
                }
            }
            for (key, value) in original.entries() {
                copy.set(self.heap, self.str(key)?, self.unfilled_value(value, 0)?)?;
            }
            copy.is_open.set(original.is_open.get());
            copy.printed.set(self.optional_str(original.printed.get())?);
        }
        Ok(())
    }

    fn str(&mut self, text: &'from str) -> Outcome<&'to str> {
        if text.is_empty() {
            return Ok("");
        }
        match self.strings.get(text) {
            Some(copy) => Ok(copy),
            None => Ok(self.strings.add(text, self.heap.str(text)?)),
        }
    }

    fn optional_str(&mut self, text: Option<&'from str>) -> Outcome<Option<&'to str>> {
        text.map(|text| self.str(text)).transpose()
    }

    fn strs(&mut self, texts: &[&'from str]) -> Outcome<&'to [&'to str]> {
        let copies: Vec<_> = texts
            .iter()
            .map(|text| self.str(text))
            .collect::<Outcome<_>>()?;
        self.heap.slice(&copies)
    }

    fn origin(&mut self, origin: &'from Origin<'from>) -> Outcome<&'to Origin<'to>> {
        if let Some(copy) = self.origins.get(origin) {
            return Ok(copy);
        }
        self.heap.spend_bytes(size_of::<Origin>())?;
        let copy = Origin {
            value: origin.value,
            key: origin.key,
            style: origin.style,
            path: origin.path.map(|path| self.strs(path)).transpose()?,
            compared_with: self.optional_str(origin.compared_with)?,
        };
        Ok(self.origins.add(origin, self.heap.keep(copy)))
    }

    /// Copies a source that other sources may point to. `forgotten` stands for what is too deep.
    fn shared_source(
        &mut self,
        source: &'from Source<'from>,
        forgotten: &'to Source<'to>,
        depth: usize,
    ) -> Outcome<&'to Source<'to>> {
        if let Some(copy) = self.sources.get(source) {
            return Ok(copy);
        }
        self.heap.spend_bytes(size_of::<Source>())?;
        let copy = self.source(*source, forgotten, depth)?;
        Ok(self.sources.add(source, self.heap.keep(copy)))
    }

    fn source(
        &mut self,
        source: Source<'from>,
        forgotten: &'to Source<'to>,
        depth: usize,
    ) -> Outcome<Source<'to>> {
        let depth = depth + 1;
        Ok(match source {
            _ if depth > MOST_SOURCE_LEVELS => *forgotten,
            Source::Literal(span) => Source::Literal(span),
            Source::Value(origin) => Source::Value(self.origin(origin)?),
            Source::Encoded(origin) => Source::Encoded(self.origin(origin)?),
            Source::Key(origin) => Source::Key(self.origin(origin)?),
            Source::Computed(origin) => {
                Source::Computed(origin.map(|origin| self.origin(origin)).transpose()?)
            }
            Source::Syntax => Source::Syntax,
            Source::Unknown => Source::Unknown,
            Source::Action(at, inner) => {
                Source::Action(at, self.shared_source(inner, forgotten, depth)?)
            }
            Source::Guarded(inner, has_other) => {
                Source::Guarded(self.shared_source(inner, forgotten, depth)?, has_other)
            }
            Source::Part(inner, offset) => {
                Source::Part(self.shared_source(inner, forgotten, depth)?, offset)
            }
            Source::Joined(parts) if let Some(copy) = self.parts.get(parts) => Source::Joined(copy),
            Source::Joined(parts) => {
                let mut copies = Vec::with_capacity(parts.len());
                for &(start, part) in parts {
                    copies.push((start, self.source(part, forgotten, depth)?));
                }
                Source::Joined(self.parts.add(parts, self.heap.slice(&copies)?))
            }
        })
    }
}
