//! Works out the final values of a release, by taking Helm's steps in Helm's order.

use super::coalesce::{Coalescer, Nulls, mark_open};
use super::helm_version::HelmVersion;
use super::instance::Instance;
use super::merger::Merger;
use super::release::{Release, ReleaseBasis};
use super::subcharts::{import_values, open_missing, prune};
use super::template::{Heap, JsonStyle, Map, Origin, Outcome, Value, to_json};
use crate::load::Store;

pub struct Resolved<'a> {
    pub helm: HelmVersion,
    /// The tree of the charts that are switched on.
    pub root: Instance<'a>,
    /// The merged values of them all.
    pub values: Value<'a>,
    /// Helm 3 may arrive at other values.
    pub differs_in_helm3: bool,
    /// A subchart whose values are no map, with those values. Helm stops at it.
    pub mismatch: Option<(&'a str, Value<'a>)>,
}

pub fn resolve<'a>(
    heap: &'a Heap,
    store: &'a Store,
    release: &'a Release,
    helm: HelmVersion,
) -> Outcome<Resolved<'a>> {
    let merger = Merger {
        heap,
        store,
        has_hidden: release.has_hidden_values(),
    };
    let given = merger.merge_layers(release)?;
    let mut root = merger.instance(&release.chart, release.chart.name(), &mut 0)?;
    if release.ignores_defaults {
        root.defaults = Map::new(heap)?;
    }
    let coalescer = Coalescer::new(heap, helm);
    prune(&coalescer, &mut root, given, "")?;
    import_values(&coalescer, &mut root)?;
    coalescer.coalesce(&root, given, Nulls::Delete)?;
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
    Ok(Resolved {
        helm,
        root,
        values,
        differs_in_helm3: coalescer.has_dropped_null.get(),
        mismatch: coalescer.mismatch.into_inner(),
    })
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
