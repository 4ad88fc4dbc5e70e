//! Finds the values that switch on an autoscaler's template.
//!
//! Charts often keep an autoscaler behind a flag such as `autoscaling.enabled`. The search, called
//! exploring, runs the template and flips a value that made it skip the autoscaler, until the
//! autoscaler is rendered.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::Chart;
use super::explore_trial::{Attempt, Setting, Trial, run_trials};
use super::layer::Layer;
use super::release::{Release, ReleaseBasis};
use super::unused::is_about_autoscaling;
use crate::load::Store;
use crate::source::FileId;
use crate::yaml::{Step, Value as Yaml, path_text};

/// The most renderings that are tried for one template.
const MOST_TRIES: usize = 48;
/// The search adds no further value to a trial that already sets this many.
const MOST_SWITCHES: usize = 8;
/// How deep the search follows subcharts.
const MOST_LEVELS: usize = 16;
/// The most templates of a chart that each get a release of their own. Every release renders all
/// workloads, so more would take quadratic time.
const MOST_APART: usize = 32;

/// The search for the settings of one template.
struct Search {
    current: Attempt,
    /// How many of the first settings only switch on the template's subchart.
    conditions: usize,
    /// The settings to try later, with the next at the end.
    alternatives: Vec<Vec<Setting>>,
    tries: usize,
}

impl Search {
    /// Moves on after a trial that got no further than `flips`. Gives `None` if nothing is left to
    /// try.
    fn advance(mut self, flips: Vec<Setting>) -> Option<Search> {
        let settings = &self.current.settings;
        for flip in flips {
            if settings.len() < MOST_SWITCHES && !settings.iter().any(|own| own.path == flip.path) {
                self.alternatives.push([&settings[..], &[flip]].concat());
            }
        }
        self.current.settings = self.alternatives.pop()?;
        self.tries += 1;
        (self.tries < MOST_TRIES).then_some(self)
    }

    /// Tells whether a setting may change a workload that another template scales, as one that
    /// chooses its kind does.
    fn may_change_workloads(&self) -> bool {
        let mut flipped = self.current.settings[self.conditions..].iter();
        flipped.any(|setting| !setting.keys().into_iter().any(is_about_autoscaling))
    }
}

/// Gives copies of `base` that render the templates, each with the fewest changes to its values
/// that the search found. A template that could not be switched on is in none of them.
pub fn releases_with_templates_enabled(
    store: &Store,
    base: &Release,
    templates: &[FileId],
) -> Vec<Release> {
    let mut conditions = FxHashMap::default();
    let chart = &base.chart;
    find_subchart_conditions(chart, &[], &[], &mut FxHashSet::default(), &mut conditions);
    let start = |&template: &FileId| {
        let settings: Vec<Setting> = conditions.get(&template).cloned().unwrap_or_default();
        Search {
            conditions: settings.len(),
            current: Attempt { template, settings },
            alternatives: Vec::new(),
            tries: 0,
        }
    };
    if templates.len() > MOST_APART {
        return explore_together(store, base, templates.iter().map(start).collect());
    }
    let apart = templates.par_iter();
    apart
        .flat_map_iter(|template| explore_together(store, base, vec![start(template)]))
        .collect()
}

/// Lets the searches share their trials, and those that end in one trial share a release. A search
/// that another one disturbs goes on without it.
fn explore_together(store: &Store, base: &Release, searches: Vec<Search>) -> Vec<Release> {
    let mut releases = Vec::new();
    let mut batches = vec![searches];
    while let Some(batch) = batches.pop() {
        let attempts: Vec<Attempt> = batch.iter().map(|search| search.current.clone()).collect();
        let trials = run_trials(store, &release_with(base, &attempts), &attempts);
        let mut reached = Vec::new();
        let mut blocked = Vec::new();
        let mut void = Vec::new();
        for (mut search, trial) in batch.into_iter().zip(trials) {
            match trial {
                Trial::Reached(components) => {
                    let stands_alone = search.may_change_workloads();
                    search.current.settings.splice(..0, components);
                    if stands_alone {
                        releases.push(release_with(base, &[search.current]));
                    } else {
                        reached.push(search.current);
                    }
                }
                Trial::Blocked(flips) => blocked.extend(search.advance(flips)),
                Trial::Void if attempts.len() > 1 => void.push(search),
                Trial::Void => {}
            }
        }
        if !reached.is_empty() {
            releases.push(release_with(base, &reached));
        }
        // The same batch would be void again.
        if void.len() == attempts.len() {
            batches.push(void.split_off(void.len() / 2));
        }
        batches.extend([void, blocked].into_iter().filter(|next| !next.is_empty()));
    }
    releases
}

fn release_with(base: &Release, attempts: &[Attempt]) -> Release {
    let mut release = base.clone();
    let mut switches = FxHashMap::default();
    for attempt in attempts {
        let mut shown = Vec::new();
        for Setting { path, value } in &attempt.settings {
            let text = value.scalar_text().unwrap_or_default();
            shown.push(format!("{}={text}", path_text(path)));
            release.layers.push(Layer::Set(path.clone(), value.clone()));
        }
        switches.insert(attempt.template, shown.join(","));
    }
    release.basis = ReleaseBasis::Explored {
        switches: Arc::new(switches),
    };
    release
}

/// Records for each template of the chart the settings that switch on the subcharts on the way to
/// it. The chart's values lie at `prefix`, and `outer` switches on the chart itself.
fn find_subchart_conditions(
    chart: &Chart,
    prefix: &[Step],
    outer: &[Setting],
    seen: &mut FxHashSet<*const Chart>,
    by_template: &mut FxHashMap<FileId, Vec<Setting>>,
) {
    if prefix.len() > MOST_LEVELS || !seen.insert(chart) {
        return;
    }
    for template in chart.templates.iter().filter(|_| !outer.is_empty()) {
        by_template.entry(template.file).or_insert(outer.to_vec());
    }
    for dependency in &chart.dependencies {
        let Some(subchart) = dependency.chart.as_deref() else {
            continue;
        };
        let own = dependency.entry.get("condition").and_then(|condition| {
            let first = condition.as_str()?.split(',').next()?.trim();
            let keys: Vec<&str> = first.split('.').collect();
            let mut setting = Setting::new(&keys, Yaml::boolean(true), condition.span);
            setting.path.splice(..0, prefix.iter().cloned());
            Some(setting)
        });
        let settings: Vec<Setting> = own.into_iter().chain(outer.iter().cloned()).collect();
        let inner = [prefix, &[Step::Key(dependency.key.as_str().into())]].concat();
        find_subchart_conditions(subchart, &inner, &settings, seen, by_template);
    }
}
