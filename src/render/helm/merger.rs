//! Merges values as Helm does: the layers of a release over each other, and those over the defaults
//! of its charts.

use super::chart::Chart;
use super::layer::Layer;
use super::release::Release;
use super::subcharts::{Instance, value_at};
use super::template::{
    Data, Failure, FailureKind, Heap, IntType, Map, Outcome, UNKNOWN_MARK, Value, from_node,
};
use crate::load::Store;
use crate::yaml::{Node, Step, Value as Yaml};

/// The most charts that one release may hold. Through aliases, a few small charts can stand for
/// very many.
const MOST_INSTANCES: usize = 512;

pub struct Merger<'a> {
    pub heap: &'a Heap,
    pub store: &'a Store,
    /// The release has a layer that vpalint cannot read, so every default is unknown.
    pub has_hidden: bool,
}

impl<'a> Merger<'a> {
    pub fn copy(&self, map: &'a Map<'a>) -> Outcome<&'a Map<'a>> {
        Ok(Value::from(map)
            .deep_copy(self.heap, 0)?
            .as_map()
            .unwrap_or(map))
    }

    /// Merges the layers of the release as `--values` and `--set` do. A null is kept, so that it
    /// can delete a default later.
    pub fn merge_layers(&self, release: &Release) -> Outcome<&'a Map<'a>> {
        // Only a declared release passes through a tool that may fill in a placeholder.
        let is_unknown = |node: &Node| {
            let text = node.text().unwrap_or_default();
            text.contains(UNKNOWN_MARK)
                || (!text.contains(char::is_whitespace)
                    && ["${", "<path:", "ENC["]
                        .iter()
                        .any(|prefix| text.starts_with(prefix)))
        };
        let all = Map::new(self.heap)?;
        for layer in &release.layers {
            for node in layer.maps(self.store) {
                match from_node(self.heap, node, &is_unknown)?.data {
                    Data::Map(map) => self.overlay(all, map)?,
                    Data::Unknown(_) => self.hide(all)?,
                    _ => {}
                }
            }
            match layer {
                Layer::Set(path, node) => {
                    let value = from_node(self.heap, node, &is_unknown)?;
                    let data = if let Yaml::Int(number) = node.value {
                        Data::Int(number, IntType::Int64)
                    } else {
                        value.data
                    };
                    self.set(all.into(), path, Value { data, ..value })?;
                }
                Layer::Hidden(_) => self.hide(all)?,
                Layer::File(_) | Layer::Values(_) => {}
            }
        }
        Ok(all)
    }

    /// Writes `upper` over `lower`. Two maps under one key are merged, and any other value is
    /// replaced.
    fn overlay(&self, lower: &'a Map<'a>, upper: &'a Map<'a>) -> Outcome<()> {
        for (key, value) in upper.entries() {
            match (lower.table(key), value.as_map()) {
                (Some(lower), Some(upper)) => self.overlay(lower, upper)?,
                _ => lower.set(self.heap, key, value)?,
            }
        }
        Ok(())
    }

    fn set(&self, parent: Value<'a>, path: &[Step], value: Value<'a>) -> Outcome<Value<'a>> {
        let data = match path {
            [] => return Ok(value),
            [Step::Key(key), rest @ ..] => {
                let map = parent.as_map().map_or_else(|| Map::new(self.heap), Ok)?;
                map.set(
                    self.heap,
                    self.heap.str(key)?,
                    self.set(map.get(key).unwrap_or_default(), rest, value)?,
                )?;
                Data::Map(map)
            }
            [Step::Index(index), rest @ ..] => {
                let mut items = parent.items().to_vec();
                items.resize(items.len().max(index + 1), Value::default());
                items[*index] = self.set(items[*index], rest, value)?;
                Value::from(self.heap.slice(&items)?).data
            }
        };
        Ok(Value { data, ..parent })
    }

    /// Makes every value unknown, since a layer that vpalint cannot read may replace any of them.
    fn hide(&self, map: &'a Map<'a>) -> Outcome<()> {
        for (key, value) in map.entries() {
            if let Some(inner) = value.as_map() {
                self.hide(inner)?;
            } else {
                let written_at = value.origin.map(|origin| origin.value);
                map.set(self.heap, key, Value::unknown(self.heap, (key, written_at)))?;
            }
        }
        Ok(())
    }

    pub fn instance(
        &self,
        chart: &'a Chart,
        name: &'a str,
        entry: Option<&'a Node>,
        count: &mut usize,
    ) -> Outcome<Instance<'a>> {
        *count += 1;
        if *count > MOST_INSTANCES {
            return Failure::of(FailureKind::Limit, "the chart has more than 512 subcharts");
        }
        let defaults = Map::new(self.heap)?;
        for object in chart
            .values
            .iter()
            .flat_map(|&id| &self.store.file(id).content().objects)
        {
            if let Some(map) = from_node(self.heap, &object.node, &|_| false)?.as_map() {
                self.overlay(defaults, map)?;
            }
        }
        if self.has_hidden {
            self.hide(defaults)?;
        }
        let requirements = &chart.requirements;
        let present = chart
            .dependencies
            .iter()
            .filter_map(|dependency| Some((dependency.chart.as_deref()?, dependency)));
        let subcharts = present
            .map(|(chart, dependency)| {
                let entry = requirements.iter().find(|entry| {
                    entry.str_at("alias").or(entry.str_at("name")) == Some(&dependency.key)
                });
                self.instance(chart, &dependency.key, entry, count)
            })
            .collect::<Outcome<_>>()?;
        let missing = chart
            .dependencies
            .iter()
            .filter(|dependency| dependency.chart.is_none())
            .collect();
        Ok(Instance {
            chart,
            name,
            entry,
            defaults,
            subcharts,
            missing,
            is_uncertain: false,
        })
    }

    /// Fills `values` with the defaults of a chart and its subcharts.
    pub fn coalesce(&self, instance: &Instance<'a>, values: &'a Map<'a>) -> Outcome<()> {
        let is_subchart = |key: &str| {
            instance
                .subcharts
                .iter()
                .any(|subchart| subchart.name == key)
        };
        self.fill(values, self.copy(instance.defaults)?, &is_subchart)?;
        for subchart in &instance.subcharts {
            let own = self.ensure_table(values, subchart.name)?;
            let globals = values
                .table("global")
                .map_or_else(|| Map::new(self.heap), |globals| self.copy(globals))?;
            self.overlay(self.ensure_table(own, "global")?, globals)?;
            self.coalesce(subchart, own)?;
        }
        Ok(())
    }

    /// Adds the defaults that `values` lacks. A null in `values` deletes the key. The null stays
    /// where `keeps_null` says that it must still delete a subchart's default.
    fn fill(
        &self,
        values: &'a Map<'a>,
        defaults: &'a Map<'a>,
        keeps_null: &dyn Fn(&str) -> bool,
    ) -> Outcome<()> {
        for (key, default) in defaults.entries() {
            match (values.get(key).map(|value| value.data), default.as_map()) {
                (None, _) => values.set(self.heap, key, default)?,
                (Some(Data::Nil), _) if !keeps_null(key) => values.remove(key),
                (Some(Data::Map(inner)), Some(default)) => {
                    let keeps = keeps_null(key);
                    self.fill(inner, default, &|_| keeps)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives the map under `key`, and creates that map if there is none.
    fn ensure_table(&self, parent: &'a Map<'a>, key: &'a str) -> Outcome<&'a Map<'a>> {
        if let Some(map) = parent.table(key) {
            return Ok(map);
        }
        let map = Map::new(self.heap)?;
        parent.set(self.heap, key, map.into())?;
        Ok(map)
    }

    /// Adds to a chart's defaults what it imports from its subcharts.
    pub fn import_values(&self, instance: &Instance<'a>) -> Outcome<()> {
        for subchart in &instance.subcharts {
            self.import_values(subchart)?;
            for import in subchart
                .entry
                .map_or(&[][..], |entry| entry.items_at("import-values"))
            {
                let exported = import.as_str().map(|name| format!("exports.{name}"));
                let Some(child) = exported.as_deref().or(import.str_at("child")) else {
                    continue;
                };
                let all = Map::new(self.heap)?;
                self.coalesce(instance, all)?;
                let Some(found) = all
                    .table(subchart.name)
                    .and_then(|own| value_at(own, child)?.as_map())
                else {
                    continue;
                };
                let mut keys = import
                    .str_at("parent")
                    .unwrap_or(".")
                    .split('.')
                    .filter(|key| !key.is_empty());
                self.fill(
                    keys.try_fold(instance.defaults, |map, key| self.ensure_table(map, key))?,
                    found,
                    &|_| true,
                )?;
            }
        }
        Ok(())
    }
}
