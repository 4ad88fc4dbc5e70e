//! Finds the bounds that a release sets for an autoscaler whose switch it leaves off.
//!
//! Most charts have `autoscaling.enabled: false` among their defaults. Values that set only
//! `autoscaling.minReplicas` then look like autoscaling, and render none.

use super::chart::Chart;
use super::layer::Layer;
use super::release::Release;
use super::unused::is_about_autoscaling;
use crate::load::Store;
use crate::source::Span;
use crate::yaml::{Node, Step, Value, path_text};

const SWITCHES: [&str; 3] = ["enabled", "enable", "create"];

/// The bounds in one block of values, such as `autoscaling`.
pub struct SwitchedOff<'a> {
    /// The keys that lead to the block.
    block: Vec<Step>,
    /// The switch's key within the block.
    switch: &'static str,
    /// The chart's default for the switch, which is false.
    pub default: &'a Node,
    /// Each bound's key and value.
    pub bounds: Vec<(String, &'a Node)>,
}

impl SwitchedOff<'_> {
    pub fn path_of(&self, key: &str) -> String {
        path_text(&below(&self.block, key))
    }

    pub fn switch_path(&self) -> String {
        self.path_of(self.switch)
    }

    /// Copies the release as it would be without these bounds.
    pub fn with_default_bounds(&self, store: &Store, release: &Release) -> Release {
        let mut copy = release.clone();
        for (key, bound) in &self.bounds {
            let path = below(&self.block, key);
            let default = default_at(store, &release.chart, &path).cloned();
            let value = default.unwrap_or(Node::derived(Value::Null, bound.span));
            copy.layers.push(Layer::Set(path, value));
        }
        copy
    }

    /// Tells whether the release sets one of these very bounds and may also set the switch, or
    /// gives them to another chart. Values that several releases share are then of use to it.
    pub fn may_serve(&self, store: &Store, release: &Release, own_chart: &Chart) -> bool {
        let is_own_bound = |span: Span| self.bounds.iter().any(|(_, bound)| bound.span == span);
        let shares_bound = self.bounds.iter().any(|(key, _)| {
            settings_at(store, release, &below(&self.block, key))
                .iter()
                .any(|value| is_own_bound(value.span))
        });
        shares_bound
            && (release.has_hidden_values()
                || release.chart.metadata.span != own_chart.metadata.span
                || states_switch(store, release, &self.block, self.switch))
    }
}

/// Gives each block in which the release's values set bounds and never mention the switch, while
/// the chart's default for it is false.
pub fn bounds_without_switch<'a>(store: &'a Store, release: &'a Release) -> Vec<SwitchedOff<'a>> {
    let mut found: Vec<SwitchedOff> = Vec::new();
    for (path, value) in bounds_in(store, release) {
        let Some((Step::Key(key), block)) = path.split_last() else {
            continue;
        };
        let is_default = default_at(store, &release.chart, &path)
            .is_some_and(|default| default.to_json() == value.to_json());
        let Some((switch, default)) = SWITCHES.into_iter().find_map(|switch| {
            Some((
                switch,
                default_at(store, &release.chart, &below(block, switch))?,
            ))
        }) else {
            continue;
        };
        if is_default
            || default.as_bool() != Some(false)
            || states_switch(store, release, block, switch)
            || is_in_disabled_component(store, release, block)
        {
            continue;
        }
        let bound = (key.to_string(), value);
        match found.iter_mut().find(|known| known.block == block) {
            Some(known) => known.bounds.push(bound),
            None => found.push(SwitchedOff {
                block: block.into(),
                switch,
                default,
                bounds: vec![bound],
            }),
        }
    }
    found
}

/// Lists the values of the release's layers that bound an autoscaler, each with its path.
fn bounds_in<'a>(store: &'a Store, release: &'a Release) -> Vec<(Vec<Step>, &'a Node)> {
    let mut bounds = Vec::new();
    let mut add = |value: &'a Node, path: &[Step]| {
        if let [.., Step::Key(block), Step::Key(key)] = path
            && is_bound(key)
            && is_about_autoscaling(block)
            && !value.is_null()
        {
            bounds.push((path.to_vec(), value));
        }
    };
    for (mut path, value) in given_values(store, release) {
        value.visit(&mut path, &mut add);
    }
    bounds
}

fn is_bound(key: &str) -> bool {
    let rest = key.strip_prefix("min").or(key.strip_prefix("max"));
    rest.is_some_and(|rest| ["", "Replicas", "ReplicaCount", "Allowed"].contains(&rest))
}

fn states_switch(store: &Store, release: &Release, block: &[Step], switch: &str) -> bool {
    !settings_at(store, release, &below(block, switch)).is_empty()
}

/// Tells whether a component that holds the block, such as `worker`, ends up switched off.
fn is_in_disabled_component(store: &Store, release: &Release, block: &[Step]) -> bool {
    (1..block.len()).any(|length| {
        let path = below(&block[..length], "enabled");
        let last = settings_at(store, release, &path).pop();
        last.or(default_at(store, &release.chart, &path))
            .is_some_and(|enabled| enabled.as_bool() != Some(true))
    })
}

/// Lists what each layer sets at the path. An unknown value above the path may set it too.
fn settings_at<'a>(store: &'a Store, release: &'a Release, path: &[Step]) -> Vec<&'a Node> {
    let within = |top: &'a Node, rest: &[Step]| {
        rest.iter().try_fold(top, |node, step| match step {
            _ if node.unknown => Some(node),
            Step::Key(key) => node.entry(key),
            Step::Index(_) => node.child(step),
        })
    };
    let mut settings = Vec::new();
    for (own_path, value) in given_values(store, release) {
        if let Some(rest) = path.strip_prefix(own_path.as_slice()) {
            settings.extend(within(value, rest));
        }
    }
    settings
}

/// Lists the values that the release's author wrote, in order, each with the path that it sets. An
/// umbrella chart's values for its subcharts are among them.
fn given_values<'a>(store: &'a Store, release: &'a Release) -> Vec<(Vec<Step>, &'a Node)> {
    let mut given = Vec::new();
    let defaults = release.chart.values.and_then(|id| store.file(id).root());
    for dependency in &release.chart.dependencies {
        if let Some(values) = defaults.and_then(|defaults| defaults.get(&dependency.key)) {
            given.push((below(&[], &dependency.key), values));
        }
    }
    for layer in &release.layers {
        if let Layer::Set(path, value) = layer {
            given.push((path.clone(), value));
        }
        for map in layer.maps(store) {
            given.push((Vec::new(), map));
        }
    }
    given
}

/// Gives the default of the subchart that the path leads into, or else of the chart.
fn default_at<'a>(store: &'a Store, chart: &'a Chart, path: &[Step]) -> Option<&'a Node> {
    let (first, rest) = path.split_first()?;
    let mut dependencies = chart.dependencies.iter();
    match dependencies.find(|dependency| *first == Step::Key(dependency.key.as_str().into())) {
        Some(dependency) => default_at(store, dependency.chart.as_deref()?, rest),
        None => store.file(chart.values?).root()?.descend(path),
    }
}

fn below(block: &[Step], key: &str) -> Vec<Step> {
    [block, &[Step::Key(key.into())]].concat()
}
