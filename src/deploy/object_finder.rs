//! Finds the objects that a HelmRelease refers to, while the units are still being planned.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::Unit;
use crate::model::{Object, Store};

type ByKindAndName<'a, Scope> = FxHashMap<(Scope, &'a str, &'a str), Vec<&'a Object>>;

/// Renders the units that a test takes, and gives them.
type RenderWhere<'a> = &'a dyn Fn(&dyn Fn(&Unit) -> bool) -> Vec<&'a Unit>;

pub struct ObjectFinder<'a> {
    store: &'a Store,
    render_where: RenderWhere<'a>,
    declaring: &'a [&'a Unit],
    by_unit: OnceCell<ByKindAndName<'a, usize>>,
    /// Among the units that are rendered already, and among all.
    by_namespace: [OnceCell<ByKindAndName<'a, Option<&'a str>>>; 2],
}

impl<'a> ObjectFinder<'a> {
    pub fn new(store: &'a Store, render_where: RenderWhere<'a>, declaring: &'a [&'a Unit]) -> Self {
        ObjectFinder {
            store,
            render_where,
            declaring,
            by_unit: OnceCell::new(),
            by_namespace: Default::default(),
        }
    }

    /// The one in the unit of `from`, or else the only one in its namespace.
    pub fn find(&self, own: &Unit, from: &Object, kind: &str, name: &str) -> Option<Object> {
        let by_unit = self.by_unit.get_or_init(|| self.index(self.declaring, true, |unit, _| unit.position));
        let may_meet = |it: &&&Object| it.namespace().zip(from.namespace()).is_none_or(|(a, b)| a == b);
        if let Some(found) = by_unit.get(&(own.position, kind, name)).and_then(|it| it.iter().find(may_meet))
        {
            return Some((*found).clone());
        }
        // A source of a remote chart is of use only with `--chart-dir`, and its unit is rendered already.
        let is_values = matches!(kind, "ConfigMap" | "Secret");
        let by_namespace = self.by_namespace[usize::from(is_values)].get_or_init(|| {
            let is_wanted = |unit: &Unit| {
                unit.is_deployed() && unit.release().is_none() && (is_values || unit.is_rendered())
            };
            self.index(&(self.render_where)(&is_wanted), is_values, |_, object| object.namespace())
        });
        let (first, others) = by_namespace.get(&(from.namespace(), kind, name))?.split_first()?;
        others.iter().all(|other| other.origin() == first.origin()).then(|| (*first).clone())
    }

    fn index<Scope: std::hash::Hash + Eq>(
        &self,
        units: &[&'a Unit],
        with_deferred: bool,
        scope: impl Fn(&Unit, &'a Object) -> Scope,
    ) -> ByKindAndName<'a, Scope> {
        let mut index = ByKindAndName::default();
        for unit in units {
            let deferred = with_deferred.then(|| unit.deferred_objects(self.store));
            for object in unit.objects().iter().chain(deferred.into_iter().flatten()) {
                index
                    .entry((scope(unit, object), object.kind_name(), object.name()))
                    .or_default()
                    .push(object);
            }
        }
        index
    }
}
