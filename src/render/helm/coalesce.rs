//! Fills a release's values with the defaults of its charts, which Helm calls coalescing.
//!
//! The steps share and change maps exactly where Helm's do, because charts can see the result. A
//! nested global of a subchart, for example, also turns up in its parent.

use std::cell::{Cell, RefCell};

use super::helm_version::HelmVersion;
use super::instance::Instance;
use super::template::{Data, Heap, Map, Outcome, Value};

/// What a null does to the default below it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nulls {
    Delete,
    /// The null stays, so that it can delete a default in a later step.
    Stay,
}

pub struct Coalescer<'a> {
    pub heap: &'a Heap,
    helm: HelmVersion,
    /// A null among the defaults was dropped, which Helm 3 would have kept.
    pub has_dropped_null: Cell<bool>,
    /// The first subchart whose values are no map, with those values. Helm stops at it.
    pub mismatch: RefCell<Option<(&'a str, Value<'a>)>>,
}

impl<'a> Coalescer<'a> {
    pub fn new(heap: &'a Heap, helm: HelmVersion) -> Self {
        Coalescer {
            heap,
            helm,
            has_dropped_null: Cell::new(false),
            mismatch: RefCell::new(None),
        }
    }

    pub fn copy(&self, map: &'a Map<'a>) -> Outcome<&'a Map<'a>> {
        let copy = Value::from(map).deep_copy(self.heap, 0)?;
        Ok(copy.as_map().unwrap_or(map))
    }

    /// Fills `values` with the defaults of a chart and its subcharts.
    pub fn coalesce(
        &self,
        instance: &Instance<'a>,
        values: &'a Map<'a>,
        nulls: Nulls,
    ) -> Outcome<()> {
        self.add_defaults(instance, values, nulls)?;
        for subchart in &instance.subcharts {
            let given = values.get(subchart.name);
            let own = match given.and_then(|given| given.as_map()) {
                Some(own) => own,
                None => {
                    let own = Map::new(self.heap)?;
                    values.set(self.heap, subchart.name, own.into())?;
                    own
                }
            };
            self.pass_globals(values, own)?;
            self.coalesce(subchart, own, nulls)?;
            match given {
                Some(given) if given.is_unknown() => {
                    hide(self.heap, own)?;
                    mark_open(own);
                }
                Some(given) if given.as_map().is_none() => {
                    self.mismatch
                        .borrow_mut()
                        .get_or_insert((subchart.name, given));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_defaults(
        &self,
        instance: &Instance<'a>,
        values: &'a Map<'a>,
        nulls: Nulls,
    ) -> Outcome<()> {
        for (key, default) in self.copy(instance.defaults)?.entries() {
            match (values.get(key).map(|value| value.data), default.as_map()) {
                (None, _) if self.drop_nulls(default, nulls) => {}
                (None, _) => values.set(self.heap, key, default)?,
                (Some(Data::Nil), _) if nulls == Nulls::Delete => values.remove(key),
                (Some(Data::Map(given)), Some(defaults)) => {
                    // A null for a subchart has yet to meet that chart's own defaults.
                    let nulls = instance.subchart(key).map_or(nulls, |_| Nulls::Stay);
                    self.drop_nulls(default, nulls);
                    self.fill(given, defaults, nulls)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Takes the nulls out of a default, as Helm 4 does. Tells whether all of it is to be dropped.
    fn drop_nulls(&self, default: Value<'a>, nulls: Nulls) -> bool {
        if nulls == Nulls::Stay || self.helm == HelmVersion::Three {
            return false;
        }
        if let Some(map) = default.as_map() {
            for (key, inner) in map.entries() {
                if self.drop_nulls(inner, nulls) {
                    map.remove(key);
                }
            }
        }
        if default.is_nil() {
            self.has_dropped_null.set(true);
        }
        default.is_nil()
    }

    /// Adds to `upper` what only `lower` has, at every depth.
    pub fn fill(&self, upper: &'a Map<'a>, lower: &'a Map<'a>, nulls: Nulls) -> Outcome<()> {
        self.fill_at(upper, lower, nulls, 0)
    }

    fn fill_at(
        &self,
        upper: &'a Map<'a>,
        lower: &'a Map<'a>,
        nulls: Nulls,
        depth: usize,
    ) -> Outcome<()> {
        // Imports share maps, so a map can come to hold itself.
        let depth = self.heap.descend(depth)?;
        upper
            .is_open
            .set(upper.is_open.get() || lower.is_open.get());
        for (key, below) in lower.entries() {
            match (upper.get(key).map(|value| value.data), below.as_map()) {
                (None, _) => upper.set(self.heap, key, below)?,
                (Some(Data::Nil), _) if nulls == Nulls::Delete => upper.remove(key),
                (Some(Data::Map(inner)), Some(below)) => {
                    self.fill_at(inner, below, nulls, depth)?
                }
                _ => {}
            }
        }
        // Helm 4 writes the nulls into the lower map too, which shows where an import shares it.
        if nulls == Nulls::Stay && self.helm == HelmVersion::Four {
            for (key, null) in upper
                .entries()
                .into_iter()
                .filter(|(_, value)| value.is_nil())
            {
                lower.set(self.heap, key, null)?;
            }
        }
        Ok(())
    }

    /// Writes the globals of a chart over those of its subchart. A map and a value of another type
    /// never replace each other.
    fn pass_globals(&self, parent: &'a Map<'a>, child: &'a Map<'a>) -> Outcome<()> {
        let or_empty = |values: &'a Map<'a>| match values.get("global") {
            Some(globals) => Ok(globals),
            None => Map::new(self.heap).map(Value::from),
        };
        let from_parent = or_empty(parent)?;
        if from_parent.is_unknown() {
            return child.set(self.heap, "global", from_parent);
        }
        let of_child = or_empty(child)?;
        let (Some(passed), Some(own)) = (from_parent.as_map(), of_child.as_map()) else {
            return Ok(());
        };
        for (key, value) in passed.entries() {
            match (value.as_map(), own.get(key).map(|earlier| earlier.as_map())) {
                (Some(map), earlier @ (None | Some(Some(_)))) => {
                    let merged = Map::of(self.heap, map.entries())?;
                    if let Some(earlier) = earlier.flatten() {
                        self.fill(merged, earlier, Nulls::Stay)?;
                    }
                    let data = Data::Map(merged);
                    own.set(self.heap, key, Value { data, ..value })?;
                }
                (Some(_), Some(None)) => {}
                (None, Some(Some(_))) if !value.is_unknown() => {}
                (None, _) => own.set(self.heap, key, value)?,
            }
        }
        child.set(self.heap, "global", of_child)
    }
}

/// Makes every value in the map unknown, since something that vpalint cannot read may replace it.
pub fn hide<'a>(heap: &'a Heap, map: &'a Map<'a>) -> Outcome<()> {
    for (key, value) in map.entries() {
        if let Some(inner) = value.as_map() {
            hide(heap, inner)?;
        } else {
            let written_at = value.origin.map(|origin| origin.value);
            map.set(heap, key, Value::unknown(heap, (key, written_at)))?;
        }
    }
    Ok(())
}

/// Notes that the map, and each map inside it, may have more keys than vpalint can see.
pub fn mark_open(map: &Map) {
    map.is_open.set(true);
    for (_, value) in map.entries() {
        if let Some(inner) = value.as_map() {
            mark_open(inner);
        }
    }
}
