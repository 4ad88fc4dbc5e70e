//! Lists the objects of each unit, which `vpalint render` prints.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::check::{Checker, Secrets, notes};
use crate::deploy::Unit;
use crate::load::Store;
use crate::model::Object;

/// Gives each unit's title with its objects. The values of Secrets are hidden in them.
pub fn rendered_units(checker: &Checker) -> Vec<(String, Vec<Cow<'_, Object>>)> {
    let store = &checker.context.store;
    let mut units = Vec::new();
    for input in &checker.inputs {
        // A user who names a chart wants its releases, and not its values files as loose manifests.
        let is_chart = input.tree.as_ref().is_some_and(|tree| {
            tree.folders
                .first()
                .is_some_and(|folder| folder.path == tree.root && folder.chart.is_some())
        });
        let readers = input
            .named
            .as_ref()
            .map(|named| input.workspace.readers(named, false));
        let is_wanted = |unit: &Unit| {
            (!is_chart || unit.is_root())
                && readers
                    .as_ref()
                    .is_none_or(|readers| readers[unit.position])
        };
        let wanted = input.workspace.render_where(store, is_wanted);
        let objects_by_unit: Vec<_> = wanted
            .par_iter()
            .map_init(
                || Secrets::new(store),
                |secrets, unit| shown_objects(store, secrets, unit),
            )
            .collect();
        for (unit, objects) in wanted.into_iter().zip(objects_by_unit) {
            if unit.is_root() || !objects.is_empty() {
                units.push((notes::title(&checker.context, unit), objects));
            }
        }
    }
    units
}

fn shown_objects<'a>(
    store: &'a Store,
    secrets: &mut Secrets,
    unit: &'a Unit,
) -> Vec<Cow<'a, Object>> {
    unit.objects()
        .iter()
        .chain(unit.deferred_objects(store))
        .filter(|object| object.is_manifest())
        .map(|object| secrets.hidden(unit, object))
        .collect()
}
