//! Merges the layers of a release over each other as Helm does, and reads the defaults of its charts.

use super::chart::Chart;
use super::coalesce::hide;
use super::instance::Instance;
use super::layer::Layer;
use super::release::Release;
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
                    Data::Unknown(_) => hide(self.heap, all)?,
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
                Layer::Hidden(_) => hide(self.heap, all)?,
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

    /// Builds the tree of a chart and its subcharts, with all of them switched on and no alias
    /// applied.
    pub fn instance(
        &self,
        chart: &'a Chart,
        alias: &'a str,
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
            hide(self.heap, defaults)?;
        }
        let mut subcharts = Vec::new();
        for dependency in &chart.dependencies {
            if let Some(subchart) = &dependency.chart {
                subcharts.push(self.instance(subchart, &dependency.key, count)?);
            }
        }
        let missing = chart
            .dependencies
            .iter()
            .filter(|dependency| dependency.chart.is_none())
            .collect();
        Ok(Instance {
            chart,
            name: chart.name(),
            alias,
            defaults,
            subcharts,
            requirements: chart.requirements.iter().collect(),
            missing,
            is_processed: false,
            is_uncertain: false,
        })
    }
}
