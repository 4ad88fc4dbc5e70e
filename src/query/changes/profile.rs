//! Records how each workload of one revision scales, in a form that outlives the revision's files.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::fields::{self, Fields, Totals};
use crate::check::{Checker, Context};
use crate::deploy::{ClusterPaths, Unit};
use crate::query::scaling::{Scaling, cluster_names};
use crate::query::survey::{Coverage, survey};

/// How one workload of one unit scales.
pub struct Profile {
    /// The workload's title, such as `Deployment shop/web`.
    pub workload: String,
    pub unit: Place,
    /// The unit of the workload itself, which may not be that of its autoscalers.
    pub workload_unit: Place,
    /// The text that the workload comes from. Its copies in all overlays have the same.
    pub source: Source,
    pub autoscaler_count: usize,
    pub fields: Fields,
    pub totals: Totals,
}

/// Names a unit in a way that holds across revisions.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Place {
    pub name: String,
    pub clusters: Vec<String>,
    /// The file that declares a release of a fetched chart.
    fetched_for: Option<PathBuf>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Source {
    file: PathBuf,
    /// The kind, with the name before any overlay. A template's objects have no such name.
    object: String,
}

/// The profiles of one revision, and what is out of sight in it.
#[derive(Default)]
pub struct Profiles {
    pub workloads: Vec<Profile>,
    broken_units: FxHashSet<String>,
    files_with_unfetched_charts: FxHashSet<PathBuf>,
}

impl Profiles {
    pub fn of(checkers: &[Checker]) -> Profiles {
        let mut profiles = Profiles::default();
        for checker in checkers {
            let context = &checker.context;
            let clusters = ClusterPaths::new(&context.store, &context.config);
            for survey in survey(checker, Coverage::All) {
                for scaling in &survey.workloads {
                    profiles
                        .workloads
                        .push(profile_of(context, &clusters, scaling));
                }
                for unit in survey.workspace.units.iter().filter(|unit| is_broken(unit)) {
                    profiles.broken_units.insert(unit.place(&context.base));
                }
                for &file in &survey.workspace.remote_releases {
                    let path = context.store.path(file).into();
                    profiles.files_with_unfetched_charts.insert(path);
                }
            }
        }
        profiles
    }

    /// Tells whether this revision may have something out of sight that the other one shows: a
    /// workload, or one of its autoscalers. `own` is this revision's profile of that workload.
    pub fn may_hide(&self, other: &Profile, own: Option<&Profile>) -> bool {
        if let Some(own) = own {
            return own.autoscaler_count < other.autoscaler_count
                && self.broken_units.contains(&other.unit.name);
        }
        let declaration = other.unit.fetched_for.as_ref();
        self.broken_units.contains(&other.unit.name)
            || declaration.is_some_and(|file| self.files_with_unfetched_charts.contains(file))
    }
}

fn is_broken(unit: &Unit) -> bool {
    let mut releases = unit.releases().iter();
    unit.unrendered().iter().any(|part| part.is_broken())
        || releases.any(|rendered| !rendered.report.faults.is_empty())
}

fn profile_of(context: &Context, clusters: &ClusterPaths, scaling: &Scaling) -> Profile {
    Profile {
        workload: scaling.title(),
        unit: place_of(context, clusters, scaling.unit),
        workload_unit: place_of(context, clusters, scaling.workload_unit()),
        source: source_of(context, scaling),
        autoscaler_count: scaling.autoscalers.len(),
        fields: fields::stated(context, scaling),
        totals: fields::totals(scaling),
    }
}

fn place_of(context: &Context, clusters: &ClusterPaths, unit: &Unit) -> Place {
    let store = &context.store;
    let fetched = unit.release().filter(|deployed| {
        let mut files = deployed.release.chart.file_ids();
        files.next().is_some_and(|file| store.is_fetched(file))
    });
    Place {
        name: unit.place(&context.base),
        clusters: cluster_names(clusters, unit),
        fetched_for: fetched
            .and_then(|deployed| Some(store.path(deployed.declared_at?.file).into())),
    }
}

fn source_of(context: &Context, scaling: &Scaling) -> Source {
    let object = match scaling.placed {
        Some(placed) => placed.object,
        None => &scaling.autoscalers[0],
    };
    let name = if object.is_from_chart {
        ""
    } else {
        object.original_name()
    };
    Source {
        file: context.store.path(object.origin().file).into(),
        object: format!("{} {name}", scaling.kind),
    }
}
