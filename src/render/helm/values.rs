//! Works out the final values of a release, by taking Helm's steps in Helm's order.

use super::chart::Chart;
use super::merger::Merger;
use super::release::{Release, ReleaseBasis};
use super::subcharts::{Instance, mark_open, open_missing, prune};
use super::template::{Heap, JsonStyle, Map, Origin, Outcome, Value, to_json};
use crate::load::Store;
use crate::source::FileId;

/// Gives the tree of the charts that are switched on, and the merged values of them all.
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
    let given = merger.merge_layers(release)?;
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
        mark_open(given);
    }
    let is_exploring = matches!(release.basis, ReleaseBasis::Explored { .. });
    let values = if is_exploring {
        with_paths(heap, given.into(), &[])?
    } else {
        given.into()
    };
    Ok((root, values))
}

/// Gives the release's own layers of values as JSON, for the real `helm`. Gives `None` if any value
/// is unknown.
pub fn given_as_json(store: &Store, release: &Release) -> Option<String> {
    let heap = Heap::default();
    let given = Merger {
        heap: &heap,
        store,
        has_hidden: false,
    }
    .merge_layers(release)
    .ok()?;
    let json = to_json(&heap, given.into(), JsonStyle::Raw).ok()?;
    (!json.has_unknown && !release.has_hidden_values()).then(|| json.str.into())
}

/// Gives each `values.schema.json` of the release's charts, with the values of that chart as JSON.
pub fn values_with_schemas(store: &Store, release: &Release) -> Vec<(FileId, String)> {
    let schema_of = |chart: &Chart| {
        let name = "values.schema.json";
        if !chart
            .files
            .may_read(store, &chart.files.directory.join(name))
        {
            return None;
        }
        chart.files.load(store, name).ok()
    };
    let heap = Heap::default();
    let has_schema = release
        .chart
        .tree()
        .into_iter()
        .any(|chart| schema_of(chart).is_some());
    if !has_schema {
        return Vec::new();
    }
    // A release whose values cannot be merged renders nothing, and has a finding for that.
    let Ok((root, values)) = resolve(&heap, store, release) else {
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
            if let Some(own) = values.as_map().and_then(|map| map.get(subchart.name)) {
                pending.push((subchart, own));
            }
        }
    }
    found
}

/// Records in each value the keys that lead to it, so that a condition can tell which value decided
/// it.
fn with_paths<'a>(heap: &'a Heap, value: Value<'a>, path: &'a [&'a str]) -> Outcome<Value<'a>> {
    if let Some(map) = value.as_map() {
        for (key, inner) in map.entries() {
            let inner_path = heap.slice(&[path, &[key]].concat())?;
            map.set(heap, key, with_paths(heap, inner, inner_path)?)?;
        }
    }
    let origin = value.origin.map_or(Origin::NOWHERE, |origin| *origin);
    Ok(Value {
        origin: Some(heap.keep(Origin {
            path: Some(path),
            ..origin
        })),
        ..value
    })
}
