//! Runs templates under trial values, and tells which value to flip next to reach an autoscaler.

use rustc_hash::FxHashMap;

use super::autoscaler_search::AutoscalerSearch;
use super::chart::declares_autoscaler;
use super::engine::{Engine, ReleaseHost};
use super::helm_version::HelmVersion;
use super::release::Release;
use super::template::{Data, Heap, Origin, Value};
use super::unused::is_about_autoscaling;
use super::values;
use crate::load::Store;
use crate::source::{FileId, Span};
use crate::yaml::{Node, Step, Value as Yaml};

/// A path in the values and what to set there, as `--set` takes them.
#[derive(Clone)]
pub struct Setting {
    pub path: Vec<Step>,
    pub value: Node,
}

impl Setting {
    pub fn new(path: &[&str], value: Yaml, at: Span) -> Setting {
        Setting {
            path: path.iter().map(|&key| Step::Key(key.into())).collect(),
            value: Node::derived(value, at),
        }
    }

    pub fn keys(&self) -> Vec<&str> {
        let keys = self.path.iter().filter_map(|step| match step {
            Step::Key(key) => Some(key.as_str()),
            Step::Index(_) => None,
        });
        keys.collect()
    }

    fn is_same(&self, other: &Setting) -> bool {
        self.path == other.path && self.value.scalar_text() == other.value.scalar_text()
    }
}

/// A template, with the settings that are tried for it.
#[derive(Clone)]
pub struct Attempt {
    pub template: FileId,
    pub settings: Vec<Setting>,
}

pub enum Trial {
    /// The template wrote an autoscaler, or stopped on the way. The settings turn on those
    /// `enabled` flags that are off and lie above the flipped values.
    Reached(Vec<Setting>),
    /// The template wrote no autoscaler. Any one of these settings may get it further.
    Blocked(Vec<Setting>),
    /// The template did not run, or it tested a value that was set for another one.
    Void,
}

/// Runs each attempt's template. `release` has the settings of all attempts, in their order.
pub fn run_trials(store: &Store, release: &Release, attempts: &[Attempt]) -> Vec<Trial> {
    let void = || attempts.iter().map(|_| Trial::Void).collect();
    let heap = Heap::default();
    let Ok(resolved) = values::resolve(&heap, store, release, HelmVersion::Four) else {
        return void();
    };
    let host = ReleaseHost::new(store, release);
    let Ok(mut engine) = Engine::new(&heap, &host, release, &resolved) else {
        return void();
    };
    let mut jobs = FxHashMap::default();
    for (index, job) in engine.jobs.iter().enumerate() {
        jobs.entry(job.template.file).or_insert(index);
    }
    let all_settings = attempts.iter().flat_map(|attempt| &attempt.settings);
    let in_effect: FxHashMap<Vec<&str>, &Setting> = all_settings
        .map(|setting| (setting.keys(), setting))
        .collect();
    let mut trials = Vec::new();
    for attempt in attempts {
        let output = jobs.get(&attempt.template).and_then(|&job| engine.run(job));
        let switches = std::mem::take(&mut engine.executor.observed).switches;
        let is_disturbed = switches
            .iter()
            .filter_map(|switch| in_effect.get(switch.origin.path?))
            .any(|tested| !attempt.settings.iter().any(|own| own.is_same(tested)));
        let Some(output) = output.filter(|_| !is_disturbed) else {
            trials.push(Trial::Void);
            continue;
        };
        if output.map_or(true, |text| declares_autoscaler(text.str)) {
            trials.push(Trial::Reached(components(resolved.values, attempt)));
            continue;
        }
        let leading = switches.iter().filter(|switch| {
            switch
                .skipped
                .is_some_and(|list| AutoscalerSearch::new(&engine.executor).in_block(list, 0))
        });
        let flipped = leading.filter_map(|switch| {
            let path = switch.origin.path?;
            let current = value_at(resolved.values, path);
            let value = opposite(current, path.last()?, switch.origin.compared_with)?;
            let at = place(Some(switch.origin), attempt.template);
            Some(Setting::new(path, value, at))
        });
        trials.push(Trial::Blocked(flipped.collect()));
    }
    trials
}

/// Turns on each `enabled` flag above the attempt's settings, since a user who scales a component
/// also runs it.
fn components(values: Value, attempt: &Attempt) -> Vec<Setting> {
    let mut components = Vec::new();
    for setting in &attempt.settings {
        let keys = setting.keys();
        for length in 1..keys.len().saturating_sub(1) {
            let flag = [&keys[..length], &["enabled"]].concat();
            let current = value_at(values, &flag);
            if matches!(current.data, Data::Bool(false)) && !is_about_autoscaling(keys[length - 1])
            {
                let at = place(current.origin, attempt.template);
                components.push(Setting::new(&flag, Yaml::boolean(true), at));
            }
        }
    }
    components
}

fn value_at<'a>(values: Value<'a>, path: &[&str]) -> Value<'a> {
    path.iter()
        .try_fold(values, |value, key| value.as_map()?.get(key))
        .unwrap_or_default()
}

fn place(origin: Option<&Origin>, template: FileId) -> Span {
    origin
        .map(|origin| origin.value)
        .filter(|span| !span.is_nowhere())
        .unwrap_or(Span::new(template, 0..0))
}

/// Gives the value that makes a condition go the other way, if that can be told without making one
/// up.
fn opposite(value: Value, key: &str, compared_with: Option<&str>) -> Option<Yaml> {
    let is_flag = ["enable", "create"]
        .iter()
        .any(|word| key.to_lowercase().contains(word));
    match (value.data, compared_with) {
        (_, Some(wanted)) => Some(Yaml::Str(wanted.into())),
        (Data::Bool(truth), _) => Some(Yaml::boolean(!truth)),
        _ => (is_flag && value.truth() == Some(false)).then(|| Yaml::boolean(true)),
    }
}
