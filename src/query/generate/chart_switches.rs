//! Finds the values with which a chart makes a VPA of its own for a workload.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::deploy::UnitObject;
use crate::load::Store;
use crate::model::{Kind, Target};
use crate::render::Renderer;
use crate::render::helm::{
    Release, ReleaseBasis, autoscaler_templates, releases_with_templates_enabled,
};

/// The settings that switch on a VPA, by the kind and the name of its target.
type SwitchesByTarget = FxHashMap<(String, String), String>;

/// Remembers the switches of each release, by its address.
#[derive(Default)]
pub struct ChartSwitches(FxHashMap<usize, SwitchesByTarget>);

impl ChartSwitches {
    /// Gives the settings as `--set` takes them, such as `vpa.enabled=true`.
    pub fn of(&mut self, store: &Store, workload: UnitObject) -> Option<String> {
        let object = workload.object;
        let key = (object.kind_name().into(), object.original_name().into());
        let mut releases = workload
            .unit
            .releases()
            .iter()
            .filter(|_| object.is_from_chart);
        releases.find_map(|rendered| {
            let known = self.0.entry(Arc::as_ptr(rendered).addr());
            let switches = known.or_insert_with(|| switches_of(store, &rendered.release));
            switches.get(&key).cloned()
        })
    }
}

fn switches_of(store: &Store, release: &Release) -> SwitchesByTarget {
    let mut by_target = SwitchesByTarget::default();
    let names_vpa = |id| store.file(id).source.text.contains("VerticalPodAutoscaler");
    if !release.chart.file_ids().any(names_vpa) {
        return by_target;
    }
    let templates = autoscaler_templates(store, &release.chart);
    for explored in releases_with_templates_enabled(store, release, &templates) {
        let ReleaseBasis::Explored { switches } = &explored.basis else {
            continue;
        };
        let objects = explored.render(store).objects;
        for vpa in objects.iter().filter(|object| object.kind == Kind::Vpa) {
            if let Some(target) = Target::of(vpa)
                && let Some(own) = switches.get(&vpa.origin().file)
                && !own.is_empty()
            {
                let key = (target.kind.into(), target.name.into());
                by_target.entry(key).or_insert(own.clone());
            }
        }
    }
    by_target
}
