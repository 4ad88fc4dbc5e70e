//! Finds the values that switch on an autoscaler's template.
//!
//! Charts often keep an autoscaler behind a flag such as `autoscaling.enabled`. The search, called
//! exploring, runs the template and flips a value that made it skip the autoscaler, until the
//! autoscaler is rendered.

use super::autoscaler_search::AutoscalerSearch;
use super::chart::{Chart, declares_autoscaler};
use super::engine::{Engine, ReleaseHost};
use super::helm_version::HelmVersion;
use super::layer::Layer;
use super::release::{Release, ReleaseBasis};
use super::template::{Data, Heap, Origin, Value};
use super::values;
use crate::load::Store;
use crate::source::{FileId, Span};
use crate::yaml::{Node, Step, Value as Yaml};

/// The most renderings that are tried for one template.
const MOST_TRIES: usize = 48;
/// The search adds no further value to a trial that already sets this many.
const MOST_SWITCHES: usize = 8;
/// How deep the search follows subcharts.
const MOST_LEVELS: usize = 16;

/// A path in the values and what to set there, as `--set` takes them.
type Setting = (Vec<Step>, Node);

enum Trial {
    /// The template wrote an autoscaler, or stopped on the way. The settings turn on those
    /// `enabled` flags that are off and lie above the flipped values.
    Reached(Vec<Setting>),
    /// The template wrote no autoscaler. Any one of these settings may get it further.
    Blocked(Vec<Setting>),
}

/// Gives a copy of `base` that renders `template`, with the fewest changes to its values that the
/// search found.
pub fn release_with_template_enabled(
    store: &Store,
    base: &Release,
    template: FileId,
) -> Option<Release> {
    let release_with = |settings: &[Setting]| {
        let shown = |(path, value): &Setting| {
            format!(
                "{}={}",
                crate::yaml::path_text(path),
                value.scalar_text().unwrap_or_default()
            )
        };
        let switches = settings.iter().map(shown).collect::<Vec<_>>().join(",");
        let layers = base.layers.iter().cloned().chain(
            settings
                .iter()
                .cloned()
                .map(|(path, value)| Layer::Set(path, value)),
        );
        Release {
            layers: layers.collect(),
            basis: ReleaseBasis::Explored { template, switches },
            ..base.clone()
        }
    };
    let mut pending = vec![subchart_conditions(&base.chart, template, 0).unwrap_or_default()];
    for _ in 0..MOST_TRIES {
        let settings = pending.pop()?;
        match try_render(store, &release_with(&settings), template, &settings)? {
            Trial::Reached(components) => {
                return Some(release_with(&[components, settings].concat()));
            }
            Trial::Blocked(next) if settings.len() < MOST_SWITCHES => {
                let is_new =
                    |(path, _): &Setting| !settings.iter().any(|(applied, _)| applied == path);
                pending.extend(
                    next.into_iter()
                        .filter(is_new)
                        .map(|setting| [&settings[..], &[setting]].concat()),
                );
            }
            Trial::Blocked(_) => {}
        }
    }
    None
}

/// Gives the settings that switch on each subchart on the way to a template. Gives `None` if the
/// chart does not hold the template.
fn subchart_conditions(chart: &Chart, template: FileId, level: usize) -> Option<Vec<Setting>> {
    if chart.templates.iter().any(|own| own.file == template) {
        return Some(Vec::new());
    }
    let holds =
        |subchart: &&Chart| level < MOST_LEVELS && subchart.file_ids().any(|id| id == template);
    let (dependency, subchart) = chart
        .dependencies
        .iter()
        .find_map(|dependency| Some((dependency, dependency.chart.as_deref().filter(holds)?)))?;
    let mut settings = subchart_conditions(subchart, template, level + 1)?;
    for (path, _) in &mut settings {
        path.insert(0, Step::Key(dependency.key.as_str().into()));
    }
    let condition = dependency.entry.get("condition").and_then(|condition| {
        Some((
            condition.as_str()?.split(',').next()?.trim(),
            condition.span,
        ))
    });
    if let Some((path, at)) = condition {
        let keys: Vec<&str> = path.split('.').collect();
        settings.push(setting(&keys, Yaml::boolean(true), at));
    }
    Some(settings)
}

fn setting(path: &[&str], value: Yaml, at: Span) -> Setting {
    (
        path.iter().map(|&key| Step::Key(key.into())).collect(),
        Node::derived(value, at),
    )
}

fn try_render(
    store: &Store,
    release: &Release,
    template: FileId,
    settings: &[Setting],
) -> Option<Trial> {
    let heap = Heap::default();
    let resolved = values::resolve(&heap, store, release, HelmVersion::Four).ok()?;
    let values = resolved.values;
    let host = ReleaseHost::new(store, release);
    let mut engine = Engine::new(&heap, &host, release, &resolved).ok()?;
    let job_index = engine
        .jobs
        .iter()
        .position(|job| job.template.file == template)?;
    let output = engine.run(job_index)?;
    let current = |path: &[&str]| {
        path.iter()
            .try_fold(values, |value, key| value.as_map()?.get(key))
            .unwrap_or_default()
    };
    let place = |origin: Option<&Origin>| {
        origin
            .map(|origin| origin.value)
            .filter(|span| !span.is_nowhere())
            .unwrap_or(Span::new(template, 0..0))
    };
    if output.map_or(true, |text| declares_autoscaler(text.str)) {
        // A user who scales a component also runs it.
        let mut components = Vec::new();
        for (path, _) in settings {
            let keys: Vec<&str> = path
                .iter()
                .filter_map(|step| {
                    if let Step::Key(key) = step {
                        Some(key.as_str())
                    } else {
                        None
                    }
                })
                .collect();
            let above = (1..keys.len().saturating_sub(1))
                .map(|length| [&keys[..length], &["enabled"]].concat());
            let off = above.filter(|flag| {
                matches!(current(flag).data, Data::Bool(false))
                    && !super::unused::is_about_autoscaling(flag[flag.len() - 2])
            });
            components.extend(
                off.map(|flag| setting(&flag, Yaml::boolean(true), place(current(&flag).origin))),
            );
        }
        return Some(Trial::Reached(components));
    }
    let leading = engine.executor.observed.switches.iter().filter(|switch| {
        switch
            .skipped
            .is_some_and(|list| AutoscalerSearch::new(&engine.executor).in_block(list, 0))
    });
    let flipped = leading.filter_map(|switch| {
        let path = switch.origin.path?;
        Some(setting(
            path,
            opposite(current(path), path.last()?, switch.origin.compared_with)?,
            place(Some(switch.origin)),
        ))
    });
    Some(Trial::Blocked(flipped.collect()))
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
