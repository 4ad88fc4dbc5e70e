//! Helm's merging of values, and the subcharts that they switch on.

use super::chart::{Chart, Dependency};
use super::layer::Layer;
use super::release::{Basis, Release};
use super::template::{
    Data, Failure, FailureKind, Heap, JsonStyle, Map, Origin, Outcome, UNKNOWN_MARK, Value,
    from_node, to_json,
};
use crate::load::Store;
use crate::source::FileId;
use crate::yaml::{Node, Step, Value as Yaml};

/// With aliases, a few small charts can stand for very many.
const MOST_INSTANCES: usize = 512;

/// A chart at one place in the tree of subcharts.
pub struct Instance<'a> {
    pub chart: &'a Chart,
    /// Its name there, which may be an alias.
    pub name: &'a str,
    entry: Option<&'a Node>,
    defaults: &'a Map<'a>,
    pub subcharts: Vec<Instance<'a>>,
    /// The dependencies that are on, or may be, and are not there.
    pub missing: Vec<&'a Dependency>,
    /// Whether it is on depends on an unknown value.
    pub is_uncertain: bool,
}

/// The subcharts that are on, and the values of them all.
pub fn resolve<'a>(
    heap: &'a Heap,
    store: &'a Store,
    release: &'a Release,
) -> Outcome<(Instance<'a>, Value<'a>)> {
    let merger = Merger {
        heap,
        store,
        has_hidden: release.has_hidden_values(),
    };
    let given = merger.given(release)?;
    let mut root = merger.instance(&release.chart, release.chart.name(), None, &mut 0)?;
    if release.ignores_defaults {
        root.defaults = Map::new(heap)?;
    }
    if !root.subcharts.is_empty() || !root.missing.is_empty() {
        let all = merger.copy(given)?;
        merger.coalesce(&root, all)?;
        prune(&mut root, all, all.table("tags"));
        merger.import_values(&root)?;
    }
    merger.coalesce(&root, given)?;
    open_missing(heap, &root, given)?;
    if merger.has_hidden {
        open(given);
    }
    let is_exploring = matches!(release.basis, Basis::Explored { .. });
    Ok((
        root,
        if is_exploring {
            with_paths(heap, given.into(), &[])?
        } else {
            given.into()
        },
    ))
}

/// The release's own layers as JSON, for the real `helm`. `None` if any value is unknown.
pub fn given_as_json(store: &Store, release: &Release) -> Option<String> {
    let heap = Heap::default();
    let given = Merger {
        heap: &heap,
        store,
        has_hidden: false,
    }
    .given(release)
    .ok()?;
    let json = to_json(&heap, given.into(), JsonStyle::Raw).ok()?;
    (!json.has_unknown && !release.has_hidden_values()).then(|| json.str.into())
}

/// For each chart of the release that has a `values.schema.json`: that file, and the chart's values as JSON.
pub fn values_with_schemas(store: &Store, release: &Release) -> Vec<(FileId, String)> {
    let schema_of = |chart: &Chart| {
        let name = "values.schema.json";
        chart
            .files
            .may_read(store, &chart.files.directory.join(name))
            .then(|| chart.files.load(store, name).ok())?
    };
    let heap = Heap::default();
    let has_schema = release
        .chart
        .tree()
        .into_iter()
        .any(|chart| schema_of(chart).is_some());
    // A release whose values cannot be merged renders nothing, and has a finding for that.
    let Some(Ok((root, values))) = has_schema.then(|| resolve(&heap, store, release)) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    let mut pending = vec![(&root, values)];
    while let Some((instance, values)) = pending.pop() {
        if let Some(schema) = schema_of(instance.chart) {
            found.push((
                schema,
                to_json(&heap, values, JsonStyle::Raw)
                    .map_or(String::new(), |json| json.str.into()),
            ));
        }
        for subchart in &instance.subcharts {
            pending.extend(
                values
                    .as_map()
                    .and_then(|map| map.get(subchart.name))
                    .map(|own| (subchart, own)),
            );
        }
    }
    found
}

struct Merger<'a> {
    heap: &'a Heap,
    store: &'a Store,
    has_hidden: bool,
}

impl<'a> Merger<'a> {
    fn copy(&self, map: &'a Map<'a>) -> Outcome<&'a Map<'a>> {
        Ok(Value::from(map)
            .deep_copy(self.heap, 0)?
            .as_map()
            .unwrap_or(map))
    }

    /// The layers of the release, merged as `--values` and `--set` merge them. A null stays.
    fn given(&self, release: &Release) -> Outcome<&'a Map<'a>> {
        // Only a declared release passes through a tool that may fill in a placeholder.
        let is_unknown = |node: &Node| {
            let text = node.text().unwrap_or_default();
            text.contains(UNKNOWN_MARK)
                || (!text.contains(char::is_whitespace)
                    && ["${", "<path:", "ENC["]
                        .iter()
                        .any(|it| text.starts_with(it)))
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
                        Data::Int(number)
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

    fn overlay(&self, lower: &'a Map<'a>, upper: &'a Map<'a>) -> Outcome<()> {
        upper.entries().into_iter().try_for_each(|(key, value)| {
            match (lower.table(key), value.as_map()) {
                (Some(lower), Some(upper)) => self.overlay(lower, upper),
                _ => lower.set(self.heap, key, value),
            }
        })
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
                let mut items = if let Data::List(items) = parent.data {
                    items.to_vec()
                } else {
                    Vec::new()
                };
                items.resize(items.len().max(index + 1), Value::default());
                items[*index] = self.set(items[*index], rest, value)?;
                Data::List(self.heap.slice(&items)?)
            }
        };
        Ok(Value { data, ..parent })
    }

    /// Makes every value unknown, since a layer out of sight may replace it.
    fn hide(&self, map: &'a Map<'a>) -> Outcome<()> {
        map.entries()
            .into_iter()
            .try_for_each(|(key, value)| match value.as_map() {
                Some(inner) => self.hide(inner),
                None => map.set(
                    self.heap,
                    key,
                    Value::unknown(self.heap, (key, value.origin.map(|it| it.value))),
                ),
            })
    }

    fn instance(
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
            from_node(self.heap, &object.node, &|_| false)?
                .as_map()
                .map_or(Ok(()), |map| self.overlay(defaults, map))?;
        }
        if self.has_hidden {
            self.hide(defaults)?;
        }
        let present = chart
            .dependencies
            .iter()
            .filter_map(|it| Some((it.chart.as_deref()?, it)));
        let subcharts = present
            .map(|(chart, it)| self.instance(chart, &it.key, Some(&it.entry), count))
            .collect::<Outcome<_>>()?;
        let missing = chart
            .dependencies
            .iter()
            .filter(|it| it.chart.is_none())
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
    fn coalesce(&self, instance: &Instance<'a>, values: &'a Map<'a>) -> Outcome<()> {
        let is_subchart = |key: &str| instance.subcharts.iter().any(|it| it.name == key);
        self.fill(values, self.copy(instance.defaults)?, &is_subchart)?;
        for subchart in &instance.subcharts {
            let own = self.table(values, subchart.name)?;
            let globals = values
                .table("global")
                .map_or_else(|| Map::new(self.heap), |it| self.copy(it))?;
            self.overlay(self.table(own, "global")?, globals)?;
            self.coalesce(subchart, own)?;
        }
        Ok(())
    }

    /// Adds what `values` lacks. A null deletes the default, unless `keeps_null` says that a subchart's default is still to come.
    fn fill(
        &self,
        values: &'a Map<'a>,
        defaults: &'a Map<'a>,
        keeps_null: &dyn Fn(&str) -> bool,
    ) -> Outcome<()> {
        for (key, default) in defaults.entries() {
            match (values.get(key).map(|it| it.data), default.as_map()) {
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

    /// The map under `key`, which is made if it is not there.
    fn table(&self, parent: &'a Map<'a>, key: &'a str) -> Outcome<&'a Map<'a>> {
        if let Some(map) = parent.table(key) {
            return Ok(map);
        }
        let map = Map::new(self.heap)?;
        parent.set(self.heap, key, map.into()).map(|()| map)
    }

    /// Adds to a chart's defaults what it imports from its subcharts.
    fn import_values(&self, instance: &Instance<'a>) -> Outcome<()> {
        for subchart in &instance.subcharts {
            self.import_values(subchart)?;
            for import in subchart
                .entry
                .map_or(&[][..], |it| it.items_at("import-values"))
            {
                let exported = import.as_str().map(|name| format!("exports.{name}"));
                let Some(child) = exported.as_deref().or(import.str_at("child")) else {
                    continue;
                };
                let all = Map::new(self.heap)?;
                self.coalesce(instance, all)?;
                let Some(found) = all
                    .table(subchart.name)
                    .and_then(|it| value_at(it, child)?.as_map())
                else {
                    continue;
                };
                let mut keys = import
                    .str_at("parent")
                    .unwrap_or(".")
                    .split('.')
                    .filter(|it| !it.is_empty());
                self.fill(
                    keys.try_fold(instance.defaults, |map, key| self.table(map, key))?,
                    found,
                    &|_| true,
                )?;
            }
        }
        Ok(())
    }
}

pub fn value_at<'a>(values: &'a Map<'a>, path: &str) -> Option<Value<'a>> {
    path.split('.').try_fold(Value::from(values), |value, key| {
        if value.is_unknown() {
            Some(value)
        } else {
            value.as_map()?.get(key)
        }
    })
}

/// Takes out the subcharts that a condition or their tags switch off.
fn prune<'a>(instance: &mut Instance<'a>, values: &'a Map<'a>, tags: Option<&'a Map<'a>>) {
    let is_on = |entry: &Node| {
        let is_switch = |value: &Value| matches!(value.data, Data::Bool(_) | Data::Unknown(_));
        let conditions = entry.str_at("condition").unwrap_or_default().split(',');
        let condition = conditions
            .filter_map(|path| value_at(values, path.trim()))
            .find(is_switch);
        let by_tags: Vec<Value> = entry
            .items_at("tags")
            .iter()
            .filter_map(|tag| tags?.get(tag.as_str()?))
            .filter(is_switch)
            .collect();
        condition
            .or(by_tags.iter().copied().find(|it| it.truth() != Some(false)))
            .map_or(Some(by_tags.is_empty()), |it| it.truth())
    };
    instance
        .missing
        .retain(|it| is_on(&it.entry) != Some(false));
    instance.subcharts.retain_mut(|subchart| {
        let is_on = subchart.entry.map_or(Some(true), is_on);
        subchart.is_uncertain = is_on.is_none() || instance.is_uncertain;
        values
            .table(subchart.name)
            .into_iter()
            .for_each(|own| prune(subchart, own, tags));
        is_on != Some(false)
    });
}

/// A missing dependency would add its defaults under its key, and what the chart imports from it.
fn open_missing<'a>(heap: &'a Heap, instance: &Instance<'a>, values: &'a Map<'a>) -> Outcome<()> {
    for dependency in &instance.missing {
        if values.table(&dependency.key).is_none() {
            values.set(heap, &dependency.key, Map::new(heap)?.into())?;
        }
        values.table(&dependency.key).into_iter().for_each(open);
        if !dependency.entry.items_at("import-values").is_empty() {
            open(values);
        }
    }
    instance.subcharts.iter().try_for_each(|it| {
        values
            .table(it.name)
            .map_or(Ok(()), |own| open_missing(heap, it, own))
    })
}

fn open(map: &Map) {
    map.is_open.set(true);
    map.entries()
        .iter()
        .filter_map(|(_, it)| it.as_map())
        .for_each(open);
}

/// Tells each value in a map its path, so that a condition shows which value decided it.
fn with_paths<'a>(heap: &'a Heap, value: Value<'a>, path: &'a [&'a str]) -> Outcome<Value<'a>> {
    for (map, (key, inner)) in value
        .as_map()
        .into_iter()
        .flat_map(|map| map.entries().into_iter().map(move |it| (map, it)))
    {
        map.set(
            heap,
            key,
            with_paths(heap, inner, heap.slice(&[path, &[key]].concat())?)?,
        )?;
    }
    let origin = value.origin.map_or(Origin::NOWHERE, |it| *it);
    Ok(Value {
        origin: Some(heap.keep(Origin {
            path: Some(path),
            ..origin
        })),
        ..value
    })
}
