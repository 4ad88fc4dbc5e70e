//! Processes a chart's dependencies as Helm does: applies their aliases, decides from the values
//! which are switched on, and imports values from them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::coalesce::{Coalescer, Nulls, mark_open};
use super::instance::Instance;
use super::template::{Data, Heap, Map, Outcome, Value};
use crate::yaml::Node;

/// Follows a dotted path. An unknown value on the way is given as the result.
fn value_at<'a>(values: &'a Map<'a>, path: &str) -> Option<Value<'a>> {
    path.split('.').try_fold(Value::from(values), |value, key| {
        if value.is_unknown() {
            Some(value)
        } else {
            value.as_map()?.get(key)
        }
    })
}

/// Gives the subcharts their aliases, and takes out those that are switched off. `given` holds the
/// values of the whole release, and `prefix` is the dotted path to this chart's among them.
pub fn prune<'a>(
    coalescer: &Coalescer<'a>,
    instance: &mut Instance<'a>,
    given: &'a Map<'a>,
    prefix: &str,
) -> Outcome<()> {
    // Helm does not look below a chart that lists no dependencies.
    if instance.requirements.is_empty() && instance.chart.metadata.get("dependencies").is_none() {
        drop_aliased_copies(instance);
        return Ok(());
    }
    instance.is_processed = true;
    for subchart in &mut instance.subcharts {
        subchart.name = subchart.alias;
    }
    // Helm adds a subchart's defaults at the top here too, which is how its `tags` come to count.
    let values = coalescer.copy(given)?;
    coalescer.coalesce(instance, values, Nulls::Delete)?;

    let mut switches = FxHashMap::default();
    for &requirement in &instance.requirements {
        switches.insert(
            instance.name_of(requirement),
            is_on(requirement, values, prefix),
        );
    }
    let switch_of = |name: &str| switches.get(name).copied().unwrap_or(Some(true));
    let mut requirements = std::mem::take(&mut instance.requirements);
    requirements.retain(|requirement| switch_of(instance.name_of(requirement)) != Some(false));
    instance.requirements = requirements;
    instance
        .missing
        .retain(|dependency| switch_of(&dependency.key) != Some(false));
    instance
        .subcharts
        .retain(|subchart| switch_of(subchart.name) != Some(false));
    for subchart in &mut instance.subcharts {
        if switch_of(subchart.name).is_none() {
            mark_uncertain(subchart);
        }
        let prefix = format!("{prefix}{}.", subchart.name);
        prune(coalescer, subchart, values, &prefix)?;
    }
    Ok(())
}

/// Leaves one instance of each subchart, since no alias takes effect from here down.
fn drop_aliased_copies(instance: &mut Instance) {
    let mut seen = FxHashSet::default();
    instance
        .subcharts
        .retain(|subchart| seen.insert(std::ptr::from_ref(subchart.chart)));
    for subchart in &mut instance.subcharts {
        drop_aliased_copies(subchart);
    }
}

fn mark_uncertain(instance: &mut Instance) {
    instance.is_uncertain = true;
    for subchart in &mut instance.subcharts {
        mark_uncertain(subchart);
    }
}

/// Tells whether a dependency is switched on. Gives `None` if an unknown value decides.
fn is_on<'a>(requirement: &Node, values: &'a Map<'a>, prefix: &str) -> Option<bool> {
    let is_switch = |value: &Value| matches!(value.data, Data::Bool(_) | Data::Unknown(_));
    // Helm trims only the whole list, so a path after a comma and a space matches nothing.
    let conditions = requirement.str_at("condition").unwrap_or_default().trim();
    let mut found = conditions
        .split(',')
        .filter(|path| !path.is_empty())
        .filter_map(|path| value_at(values, &format!("{prefix}{path}")));
    if let Some(condition) = found.find(is_switch) {
        return condition.truth();
    }
    let mut tags = Vec::new();
    for tag in requirement
        .items_at("tags")
        .iter()
        .filter_map(Node::scalar_text)
    {
        let switch = match values.get("tags") {
            Some(all) if all.is_unknown() => Some(all),
            all => all.and_then(|all| all.as_map()?.get(&tag)),
        };
        tags.extend(switch.filter(is_switch).map(|switch| switch.truth()));
    }
    if tags.is_empty() || tags.contains(&Some(true)) {
        Some(true)
    } else {
        (!tags.contains(&None)).then_some(false)
    }
}

/// Gives the path in the subchart and the path in its parent for an item of `import-values`.
pub fn import_paths(import: &Node) -> Option<(String, &str)> {
    match import.as_str() {
        Some(name) => Some((format!("exports.{name}"), ".")),
        None => Some((import.str_at("child")?.into(), import.str_at("parent")?)),
    }
}

/// Adds to a chart's defaults those of its subcharts, and what it imports from them.
pub fn import_values<'a>(coalescer: &Coalescer<'a>, instance: &mut Instance<'a>) -> Outcome<()> {
    for subchart in &mut instance.subcharts {
        import_values(coalescer, subchart)?;
    }
    if instance.requirements.is_empty() {
        return Ok(());
    }
    let heap = coalescer.heap;
    let mut defaults = Map::new(heap)?;
    coalescer.coalesce(instance, defaults, Nulls::Stay)?;
    let imported = Map::new(heap)?;
    for &requirement in &instance.requirements {
        for (child, parent) in requirement
            .items_at("import-values")
            .iter()
            .filter_map(import_paths)
        {
            let path = format!("{}.{child}", instance.name_of(requirement));
            let Some(mut found) = value_at(defaults, &path).and_then(|value| value.as_map()) else {
                continue;
            };
            if parent != "." {
                for key in parent.rsplit('.') {
                    found = Map::of(heap, [(key, found.into())])?;
                }
            }
            // The map is not copied, so a later import to the same place adds to the subchart's
            // own values too, as it does in Helm.
            coalescer.fill(imported, found, Nulls::Stay)?;
        }
    }
    if imported.len() > 0 {
        defaults = coalescer.copy(defaults)?;
        coalescer.fill(defaults, imported, Nulls::Stay)?;
    }
    instance.defaults = defaults;
    Ok(())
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
