//! Finds the workloads that a release lacks because it switches off the subchart that makes them.

use rustc_hash::FxHashSet;

use super::chart::Dependency;
use super::helm_version::HelmVersion;
use super::instance::Instance;
use super::layer::Layer;
use super::release::{DisabledWorkload, Release, RenderedRelease};
use super::rendering::render_release;
use super::template::Heap;
use super::values;
use crate::load::{Mentions, Store};
use crate::model::Kind;
use crate::source::{FileId, Span};
use crate::yaml::{Node, Step, Value};

/// A subchart that is switched off.
struct Disabled {
    name: String,
    /// The dotted path of the value that switches it on.
    switch: String,
    /// The place in `Chart.yaml` that names the switch.
    condition: Span,
    files: FxHashSet<FileId>,
}

/// Gives the workloads that the release would have with its disabled subcharts on. That takes a
/// second rendering, which is done only when a rule asks, and only once.
pub fn disabled_workloads<'a>(
    store: &Store,
    rendered: &'a RenderedRelease,
) -> &'a [DisabledWorkload] {
    rendered
        .disabled_workloads
        .get_or_init(|| render_disabled(store, &rendered.release))
}

fn render_disabled(store: &Store, release: &Release) -> Vec<DisabledWorkload> {
    let mut disabled = Vec::new();
    if !release.chart.dependencies.is_empty() {
        let heap = Heap::default();
        if let Ok(resolved) = values::resolve(&heap, store, release, HelmVersion::Four) {
            add_disabled(store, &resolved.root, "", &mut disabled);
        }
    }
    if disabled.is_empty() {
        return Vec::new();
    }
    let mut switched_on = release.clone();
    for subchart in &disabled {
        let keys = subchart.switch.split('.');
        let path = keys.map(|key| Step::Key(key.into())).collect();
        let on = Node::derived(Value::boolean(true), subchart.condition);
        switched_on.layers.push(Layer::Set(path, on));
    }
    let mut workloads = Vec::new();
    for workload in render_release(store, &switched_on).objects {
        let file = workload.origin().file;
        let mut makers = disabled
            .iter()
            .filter(|subchart| subchart.files.contains(&file));
        // The aliases of one chart share its files, and nearly always name their objects.
        let by_alias = makers
            .clone()
            .find(|subchart| workload.name().contains(&subchart.name));
        if let Some(subchart) = by_alias.or(makers.next())
            && workload.kind == Kind::Workload
        {
            workloads.push(DisabledWorkload {
                workload,
                subchart: subchart.name.clone(),
                switch: subchart.switch.clone(),
                condition: subchart.condition,
            });
        }
    }
    workloads
}

/// Adds the disabled subcharts of `instance` that may make a workload. `prefix` is the dotted path
/// to its values.
fn add_disabled(store: &Store, instance: &Instance, prefix: &str, found: &mut Vec<Disabled>) {
    for dependency in &instance.chart.dependencies {
        if let Some(subchart) = instance.subchart(&dependency.key) {
            let prefix = format!("{prefix}{}.", dependency.key);
            add_disabled(store, subchart, &prefix, found);
        } else if let Some(chart) = &dependency.chart
            && let Some((switch, condition)) = switch_of(dependency, prefix)
            && chart.mentions(store).contains(Mentions::WORKLOAD)
        {
            found.push(Disabled {
                name: dependency.key.clone(),
                switch,
                condition,
                files: chart.file_ids().collect(),
            });
        }
    }
}

/// Gives the dependency's first condition, which overrules all else, or else its first tag.
fn switch_of(dependency: &Dependency, prefix: &str) -> Option<(String, Span)> {
    if let Some(condition) = dependency.entry.get("condition") {
        let path = condition.as_str()?.trim().split(',').next()?;
        return Some((format!("{prefix}{path}"), condition.head()));
    }
    let tag = dependency.entry.items_at("tags").first()?;
    Some((format!("tags.{}", tag.as_str()?), tag.head()))
}
