//! Compares a unit before and after a batch of fixes, and words each change that no fix is meant to
//! make.

use rustc_hash::FxHashMap;

use super::intent::Intent;
use crate::deploy::Unit;
use crate::load::Store;
use crate::model::Object;
use crate::render::helm::newly_breaks_schema;
use crate::yaml::{Node, Step, path_text};

/// Describes, for each object of the unit, the first difference that no fix is meant to make. An
/// object that is added or removed is given as `None`.
pub fn unintended_changes<'u>(
    (store, unit): (&Store, &'u Unit),
    (later_store, later): (&Store, &Unit),
    intent: &Intent,
) -> Vec<(Option<&'u Object>, String)> {
    let count = unit.objects().len().max(later.objects().len());
    if unit.objects().len() != later.objects().len() {
        let name = |unit: &Unit, index: usize| unit.objects().get(index).map(Object::describe);
        let index = (0..count)
            .find(|&index| name(unit, index) != name(later, index))
            .unwrap_or_default();
        let (verb, longer) = if unit.objects().len() == count {
            ("remove", unit)
        } else {
            ("add", later)
        };
        return vec![(
            None,
            format!(
                "it would also {verb} {}",
                name(longer, index).unwrap_or_default()
            ),
        )];
    }
    let mut changes = Vec::new();
    for (object, fixed) in unit.objects().iter().zip(later.objects()) {
        if let Some(reason) = unintended_change(unit, (store, object), (later_store, fixed), intent)
        {
            changes.push((Some(object), reason));
        }
    }
    changes
}

/// Describes the first difference between an object and its fixed form that no fix is meant to
/// make.
fn unintended_change(
    unit: &Unit,
    (store, object): (&Store, &Object),
    (later_store, fixed): (&Store, &Object),
    intent: &Intent,
) -> Option<String> {
    let mut paths = Vec::new();
    add_differences(
        &store.whole(object).node,
        &later_store.whole(fixed).node,
        &mut Vec::new(),
        &mut paths,
    );
    let name = || object.describe();
    if fixed.uncertain && !object.uncertain {
        return Some(format!("a patch would no longer fit {}", name()));
    }
    if paths.is_empty() {
        return None;
    }
    if object.uncertain && !object.is_from_chart && unit.is_root() {
        return Some(format!(
            "a plugin or a patch that is not read may depend on {}",
            name()
        ));
    }
    let purposes = intent
        .purposes
        .get(&(unit.position, name()))
        .map_or(&[][..], Vec::as_slice);
    let is_meant = |path: &&Vec<Step>| {
        intent.other_objects.contains(&object.node.address())
            || purposes.iter().any(|purpose| purpose.covers(path))
    };
    let path = paths.iter().find(|path| !is_meant(path))?;
    Some(format!(
        "it would also change `{}` of {}",
        path_text(path),
        name()
    ))
}

/// Adds to `found` the path of each value that differs between the two nodes.
pub fn add_differences(
    before: &Node,
    after: &Node,
    path: &mut Vec<Step>,
    found: &mut Vec<Vec<Step>>,
) {
    if before.is_map() && after.is_map() {
        let mut later: FxHashMap<_, &Node> =
            after.entries().map(|entry| (entry.key, entry)).collect();
        for entry in before.entries() {
            path.push(Step::Key(entry.key));
            match later.remove(&entry.key) {
                Some(fixed) => add_differences(entry, fixed, path, found),
                None => found.push(path.clone()),
            }
            path.pop();
        }
        let added = after
            .entries()
            .filter(|entry| later.contains_key(&entry.key));
        found.extend(added.map(|entry| [&path[..], &[Step::Key(entry.key)]].concat()));
    } else if before.is_list()
        && after.is_list()
        && before.children().len() == after.children().len()
    {
        for (index, (item, fixed)) in before.children().iter().zip(after.children()).enumerate() {
            path.push(Step::Index(index));
            add_differences(item, fixed, path, found);
            path.pop();
        }
    } else if before.to_json() != after.to_json() {
        found.push(path.clone());
    }
}

/// Gives a reason if the fixed values may break a chart's `values.schema.json`, since Helm refuses
/// such a release.
pub fn breaks_values_schema(
    (store, unit): (&Store, &Unit),
    (later_store, later): (&Store, &Unit),
) -> Option<String> {
    let mut pairs = unit.releases().iter().zip(later.releases());
    let reason = pairs.find_map(|(rendered, fixed)| {
        newly_breaks_schema((store, &rendered.release), (later_store, &fixed.release))
    });
    reason.map(String::from)
}

/// Gives a reason if more templates fail after the fixes than before. With guessed values, a
/// template that stops has no finding of its own.
pub fn stops_helm(unit: &Unit, later: &Unit) -> Option<String> {
    let faults = |unit: &Unit| {
        unit.releases()
            .iter()
            .map(|rendered| rendered.report.faults.len())
            .sum::<usize>()
    };
    (faults(later) > faults(unit)).then(|| "it would make a template fail".into())
}
