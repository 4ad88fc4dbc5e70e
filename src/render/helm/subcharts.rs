//! Holds the tree of a release's subcharts, and decides from the values which of them are switched
//! on.

use super::chart::{Chart, Dependency};
use super::template::{Data, Heap, Map, Outcome, Value};
use crate::yaml::Node;

/// A chart at one place in the tree of subcharts. A chart with several aliases has several
/// instances.
pub struct Instance<'a> {
    pub chart: &'a Chart,
    /// The chart's name at this place, which may be an alias.
    pub name: &'a str,
    /// The chart's entry among the dependencies of its parent. The root chart has none.
    pub entry: Option<&'a Node>,
    pub defaults: &'a Map<'a>,
    pub subcharts: Vec<Instance<'a>>,
    /// The dependencies that are switched on, or may be, but whose chart was not found.
    pub missing: Vec<&'a Dependency>,
    /// An unknown value decides whether this chart is switched on.
    pub is_uncertain: bool,
}

/// Follows a dotted path. An unknown value on the way is given as the result.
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
pub fn prune<'a>(instance: &mut Instance<'a>, values: &'a Map<'a>, tags: Option<&'a Map<'a>>) {
    // A condition wins over the tags. The answer is `None` if an unknown value decides.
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
            .or(by_tags
                .iter()
                .copied()
                .find(|switch| switch.truth() != Some(false)))
            .map_or(Some(by_tags.is_empty()), |switch| switch.truth())
    };
    instance
        .missing
        .retain(|dependency| is_on(&dependency.entry) != Some(false));
    instance.subcharts.retain_mut(|subchart| {
        let is_on = subchart.entry.map_or(Some(true), is_on);
        subchart.is_uncertain = is_on.is_none() || instance.is_uncertain;
        if let Some(own) = values.table(subchart.name) {
            prune(subchart, own, tags);
        }
        is_on != Some(false)
    });
}

/// Marks as open the maps to which a missing dependency could add keys. It would add its defaults
/// under its own key, and also the values that the parent chart imports from it.
pub fn open_missing<'a>(
    heap: &'a Heap,
    instance: &Instance<'a>,
    values: &'a Map<'a>,
) -> Outcome<()> {
    for dependency in &instance.missing {
        if values.table(&dependency.key).is_none() {
            values.set(heap, &dependency.key, Map::new(heap)?.into())?;
        }
        if let Some(own) = values.table(&dependency.key) {
            mark_open(own);
        }
        if !dependency.entry.items_at("import-values").is_empty() {
            mark_open(values);
        }
    }
    for subchart in &instance.subcharts {
        if let Some(own) = values.table(subchart.name) {
            open_missing(heap, subchart, own)?;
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
