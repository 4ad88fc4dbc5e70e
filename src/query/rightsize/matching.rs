//! Finds the rendered workload that each live VPA targets.
//!
//! The VPA itself need not be in the repository, since a tool such as Goldilocks may have made it.
//! So only its namespace and its `targetRef` count.

use std::fmt::Display;

use rustc_hash::{FxHashMap, FxHashSet};

use super::choice::Choice;
use super::dump::LiveTarget;
use super::lineage::Lineage;
use super::project::Project;
use crate::deploy::{Unit, UnitObject};
use crate::model::{Kind, Vpa, Workload};
use crate::render::Cause;
use crate::suggest::{joined, shortened};

/// The most workloads or namespaces that a reason names.
const MOST_NAMES: usize = 6;
/// A release that is only guessed has this name.
const GUESSED_NAME: &str = "release-name";

/// Why a VPA has no workload.
#[derive(Clone)]
pub enum Mismatch {
    Absent(String),
    Ambiguous(String),
}

/// A workload's kind, name and namespace. The namespace is `None` if the files do not state it.
type WorkloadKey<'a> = (&'a str, &'a str, Option<&'a str>);

/// The workloads that the user's paths and cluster take in.
pub struct Workloads<'a> {
    project: &'a Project,
    lineage: &'a Lineage<'a>,
    choice: &'a Choice,
    by_key: FxHashMap<WorkloadKey<'a>, Vec<UnitObject<'a>>>,
    /// The releases whose workloads carry a guessed name, by the name of each container.
    guessed: FxHashMap<&'a str, &'a Unit>,
    /// A workload of each kind and name among those that are not taken in.
    elsewhere: FxHashMap<(&'a str, &'a str), UnitObject<'a>>,
    has_unfetched: bool,
}

impl<'a> Workloads<'a> {
    pub fn new(project: &'a Project, lineage: &'a Lineage<'a>, choice: &'a Choice) -> Self {
        let workspace = &project.workspace;
        let mut by_key: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut guessed = FxHashMap::default();
        let mut elsewhere = FxHashMap::default();
        for placed in workspace.units.iter().flat_map(UnitObject::all_in) {
            let object = placed.object;
            let workload = Workload::new(object);
            let has_pods = object.kind == Kind::Workload || workload.template.is_some();
            let path = project.store().path(object.origin().file);
            if !has_pods || placed.unit.is_explored() {
                continue;
            }
            if !choice.takes(placed) || project.context.exclusion.covers(path, false) {
                let key = (object.kind_name(), object.name());
                elsewhere.entry(key).or_insert(placed);
                continue;
            }
            let key = (object.kind_name(), object.name(), stated_namespace(placed));
            by_key.entry(key).or_default().push(placed);
            if object.name().contains(GUESSED_NAME) {
                for name in workload.containers().filter_map(|own| own.name()) {
                    guessed.entry(name).or_insert(placed.unit);
                }
            }
        }
        let in_units = workspace.units.iter().flat_map(Unit::unrendered);
        let has_unfetched = in_units.chain(&workspace.unread).any(|part| {
            matches!(
                part.cause,
                Cause::Remote | Cause::RemoteChart | Cause::Dependency
            )
        });
        Workloads {
            project,
            lineage,
            choice,
            by_key,
            guessed,
            elsewhere,
            has_unfetched,
        }
    }

    /// Pairs each target with its workload. A manifest without a namespace may be in any, so it
    /// fits only while one target is left for it.
    pub fn match_all(
        &self,
        targets: Vec<LiveTarget<'a>>,
    ) -> Vec<(LiveTarget<'a>, Result<UnitObject<'a>, Mismatch>)> {
        let in_namespace = |target: &LiveTarget<'a>| {
            let key = (target.kind, target.name, Some(target.namespace));
            self.by_key.get(&key)
        };
        let mut unplaced: FxHashMap<_, Vec<&str>> = FxHashMap::default();
        for target in &targets {
            if in_namespace(target).is_none() {
                let namespaces = unplaced.entry((target.kind, target.name)).or_default();
                namespaces.push(target.namespace);
            }
        }
        let mut matches = Vec::new();
        for target in targets {
            let anywhere = self.by_key.get(&(target.kind, target.name, None));
            let found = match (in_namespace(&target), anywhere) {
                (Some(candidates), _) => self.only_one(candidates),
                (None, Some(candidates)) => match &unplaced[&(target.kind, target.name)][..] {
                    [_] => self.only_one(candidates),
                    several => Err(Mismatch::Ambiguous(format!(
                        "its manifest states no namespace, and the dump has it in {}; dump one \
                         namespace",
                        some_of(several)
                    ))),
                },
                (None, None) => Err(Mismatch::Absent(self.why_absent(&target))),
            };
            matches.push((target, found));
        }
        matches
    }

    /// Chooses among variants. A unit that the paths hold goes before one that only builds on
    /// them, and a declared release before a guessed one.
    fn only_one(&self, candidates: &[UnitObject<'a>]) -> Result<UnitObject<'a>, Mismatch> {
        let rank = |placed: &UnitObject| {
            let release = placed.unit.release();
            let is_declared = release.is_none_or(|release| release.guesses.is_empty());
            (self.choice.is_inside(placed.unit), is_declared)
        };
        let best = candidates.iter().map(rank).max();
        let mut left = candidates.to_vec();
        left.retain(|placed| Some(rank(placed)) == best);
        if let [only] = left[..] {
            return Ok(only);
        }
        let mut names: Vec<String> = left.iter().map(|own| self.project.place_of(*own)).collect();
        // Two clusters may deploy one directory under the same name.
        if FxHashSet::from_iter(&names).len() < names.len() {
            for (name, placed) in names.iter_mut().zip(&left) {
                if let Some(declaration) = self.lineage.declarations_of(placed.unit).first() {
                    *name += &format!(" of {}", self.project.place_of(*declaration));
                }
            }
        }
        Err(Mismatch::Ambiguous(format!(
            "it is ambiguous, since {} each have it; choose one with a path or --cluster",
            some_of(names)
        )))
    }

    fn why_absent(&self, target: &LiveTarget) -> String {
        if target.kind == "VerticalPodAutoscaler" {
            return "it has no `targetRef`".into();
        }
        if let Some(placed) = self.elsewhere.get(&(target.kind, target.name)) {
            let why = if placed.unit.is_left_out() {
                "which nothing in sight deploys; give that file as a path"
            } else {
                "which the paths, --cluster or `exclude` leave out"
            };
            let place = self.project.place_of(*placed);
            return format!("no such workload was found, but for one in {place}, {why}");
        }
        let statuses = target.vpas.iter().filter_map(Vpa::status);
        let guessed = statuses
            .flat_map(|status| status.recommendations())
            .find_map(|recommendation| self.guessed.get(recommendation.container_name()?));
        let hint = match guessed {
            Some(unit) => format!(
                "; if it is a release of {}, state its name under `releases` in .vpalint.yaml",
                self.project.unit_name(unit)
            ),
            None if self.has_unfetched => {
                "; it may be in a remote chart or base, which `vpalint fetch` brings".into()
            }
            None => String::new(),
        };
        format!("no such workload was found{hint}")
    }
}

fn stated_namespace<'a>(placed: UnitObject<'a>) -> Option<&'a str> {
    let namespace = placed.object.node.str_at("metadata.namespace")?;
    // A chart's templates see `default` where nothing states a namespace.
    let mut releases = placed.unit.releases().iter();
    let is_stand_in = namespace == "default"
        && placed.object.is_from_chart
        && releases.all(|rendered| rendered.release.namespace.is_none());
    (!namespace.is_empty() && !is_stand_in).then_some(namespace)
}

/// Lists the first names, and counts the others.
pub fn some_of(names: impl IntoIterator<Item = impl Display>) -> String {
    let quoted = names.into_iter().map(|name| format!("`{name}`"));
    joined(shortened(quoted, MOST_NAMES), "and")
}
