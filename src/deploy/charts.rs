//! Decides the releases of a workspace: those that are declared, and a guess for every other chart.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chart_finder::ChartFinder;
use super::release::DeployedRelease;
use super::{FileTree, Unit, UnitKind, application_set, argo_release, flux_release};
use crate::config::Config;
use crate::model::{Kind, Mentions, Object};
use crate::render::helm::{Basis, Chart, Layer, Release, autoscaler_templates, command, switched_on};
use crate::render::{Renderer, Unrendered};
use crate::source::{FileId, Span, paths};

/// Charts that render Applications could otherwise multiply them without end.
const MOST_RELEASES: usize = 20_000;

pub struct ReleasePlanner<'a> {
    finder: ChartFinder<'a>,
    config: &'a Config,
    /// The charts of the tree that can be installed, without subcharts.
    charts: Vec<Arc<Chart>>,
    /// The releases of the config file or of `--helm-values`.
    given: Vec<Arc<DeployedRelease>>,
    /// By `Chart.yaml`.
    guessed: FxHashMap<FileId, Vec<Arc<DeployedRelease>>>,
    /// By key, so that a later round takes the same release and what it rendered.
    declared: FxHashMap<u64, Arc<DeployedRelease>>,
    /// Where each release of a chart that is not in sight is declared.
    pub remote: Vec<Span>,
    /// With `--helm`: the charts that it did not render, and why.
    pub failures: BTreeMap<PathBuf, String>,
}

impl<'a> ReleasePlanner<'a> {
    pub fn new(finder: ChartFinder<'a>, tree: &FileTree, config: &'a Config) -> Self {
        let store = finder.store;
        let is_subchart = |directory: &Path| {
            let parent = paths::directory_of(directory);
            parent.ends_with("charts")
                && store.find(&parent.with_file_name("Chart.yaml")).is_some()
                && directory != tree.root
        };
        let folders: Vec<_> =
            tree.folders.iter().filter(|it| it.chart.is_some() && !is_subchart(&it.path)).collect();
        let charts = folders
            .par_iter()
            .filter_map(|it| finder.library.load(store, &it.path))
            .filter(|it| it.is_installable())
            .collect();
        let (given, guessed, declared, remote, failures) = Default::default();
        let mut planner =
            ReleasePlanner { finder, config, charts, given, guessed, declared, remote, failures };
        planner.given = planner.start(planner.given_releases(tree));
        planner
    }

    fn given_releases(&self, tree: &FileTree) -> Vec<DeployedRelease> {
        let (finder, store) = (self.finder, self.finder.store);
        let with_files = |mut release: Release, files: &[PathBuf]| {
            release.layers = files.iter().filter_map(|path| store.load(path)).map(Layer::File).collect();
            let names = files.iter().map(|path| paths::display(path, paths::directory_of(path)));
            let title = [release.name.clone()]
                .into_iter()
                .filter(|it| it != "release-name")
                .chain(names)
                .collect::<Vec<_>>()
                .join(", ");
            DeployedRelease::new(release, title)
        };
        if !self.config.helm_values.is_empty() {
            let release =
                |chart: &Arc<Chart>| Release::new(chart.clone(), Basis::Declared, finder.kubernetes);
            return self
                .charts
                .iter()
                .map(|chart| with_files(release(chart), &self.config.helm_values))
                .collect();
        }
        let in_tree = self
            .config
            .releases
            .iter()
            .filter(|it| it.values.iter().chain([&it.chart]).any(|path| path.starts_with(&tree.root)));
        let releases = in_tree.filter_map(|it| {
            let name = it.name.clone().unwrap_or("release-name".into());
            let release =
                finder.release(finder.library.load(store, &it.chart)?, name, it.namespace.as_deref());
            let mut deployed = with_files(release, &it.values);
            deployed.directory =
                it.values.last().map_or(deployed.directory, |path| paths::directory_of(path).into());
            Some(deployed)
        });
        releases.collect()
    }

    /// With `--helm`, the real program renders them now.
    fn start(&mut self, mut releases: Vec<DeployedRelease>) -> Vec<Arc<DeployedRelease>> {
        let store = self.finder.store;
        let outputs: Vec<_> = releases
            .par_iter()
            .filter(|_| self.config.helm)
            .map(|it| command::render(store, &it.release))
            .collect();
        for (deployed, output) in releases.iter_mut().zip(outputs) {
            let is_guessed_file = deployed.guesses.iter().any(|(_, file)| file.is_some());
            if let Some(Err(why)) = output.as_ref().filter(|_| !is_guessed_file) {
                self.failures.entry(deployed.release.chart.files.directory.clone()).or_insert(why.clone());
            }
            deployed.helm_output = output.map(Result::unwrap_or_default);
        }
        releases.into_iter().map(Arc::new).collect()
    }

    /// The releases, given what `units` declare. `in_use` are the charts that kustomizations render.
    pub fn releases(
        &mut self,
        units: &[&Unit],
        find: &dyn Fn(&Unit, &Object, &str, &str) -> Option<Object>,
        in_use: &[&Release],
    ) -> Vec<Arc<DeployedRelease>> {
        let mut releases = self.given.clone();
        if !self.config.helm_values.is_empty() {
            return releases;
        }
        let mut found = self.declared_in(units, find);
        let mut keys: Vec<u64> = found.iter().map(DeployedRelease::key).collect();
        let mut seen = FxHashSet::default();
        let mut is_new = keys.iter().map(|key| seen.insert(*key) && !self.declared.contains_key(key));
        found.retain(|_| is_new.next() == Some(true));
        let started = self.start(found);
        self.declared.extend(started.into_iter().map(|it| (it.key(), it)));
        keys.retain(|key| seen.remove(key));
        releases.extend(keys.iter().map(|key| self.declared[key].clone()));

        // A release with hidden values shows little, so the chart's own files are still tried. A guess
        // must also stay where the chart declares itself, or there would be nothing to declare it.
        let replaces_guess = |it: &&Arc<DeployedRelease>| {
            !it.release.has_hidden_values()
                && !it.guesses.iter().any(|(chart, _)| *chart == it.release.chart.metadata.span.file)
        };
        let declared =
            releases.iter().filter(replaces_guess).map(|it| &it.release).chain(in_use.iter().copied());
        let declared: FxHashSet<FileId> =
            declared.flat_map(|it| it.chart.tree()).map(|it| it.metadata.span.file).collect();
        let undeclared: Vec<_> =
            self.charts.iter().filter(|it| !declared.contains(&it.metadata.span.file)).cloned().collect();
        let new: Vec<_> = undeclared
            .par_iter()
            .filter(|it| !self.guessed.contains_key(&it.metadata.span.file))
            .flat_map_iter(|it| self.guesses(it))
            .collect();
        self.start(new).into_iter().for_each(|it| self.guessed.entry(it.guesses[0].0).or_default().push(it));
        releases.extend(undeclared.iter().flat_map(|it| &self.guessed[&it.metadata.span.file]).cloned());
        releases
    }

    fn declared_in(
        &mut self,
        units: &[&Unit],
        find: &dyn Fn(&Unit, &Object, &str, &str) -> Option<Object>,
    ) -> Vec<DeployedRelease> {
        let (finder, mut found) = (self.finder, Vec::new());
        let mut remote = FxHashSet::default();
        for &unit in units.iter().filter(|unit| unit.is_deployed()) {
            let generated = unit
                .objects()
                .iter()
                .filter(|it| it.kind == Kind::ArgoApplicationSet)
                .flat_map(|it| application_set::applications(finder, it));
            for object in unit
                .objects()
                .iter()
                .filter(|it| matches!(it.kind, Kind::HelmRelease | Kind::ArgoApplication))
                .cloned()
                .chain(generated)
            {
                let releases = match object.kind {
                    _ if found.len() >= MOST_RELEASES => break,
                    Kind::HelmRelease => vec![flux_release::release(finder, unit, &object, &|kind, name| {
                        find(unit, &object, kind, name)
                    })],
                    _ => argo_release::releases(finder, unit, &object),
                };
                remote.extend(
                    releases
                        .iter()
                        .any(Option::is_none)
                        .then(|| (object.origin(), object.name().to_string())),
                );
                for mut deployed in releases.into_iter().flatten() {
                    if let UnitKind::Release(parent) = &unit.kind {
                        deployed.guesses = parent.guesses.clone();
                        deployed.release.basis = parent.release.basis.clone();
                    }
                    deployed.destination = unit.destination_of(&object);
                    (deployed.directory, deployed.declared_by) =
                        (unit.directory.clone(), Some(object.clone()));
                    found.push(deployed);
                }
            }
        }
        self.remote = remote.into_iter().map(|(span, _)| span).collect();
        found
    }

    /// The chart's defaults, and each of its other values files over them.
    fn guesses(&self, chart: &Arc<Chart>) -> Vec<DeployedRelease> {
        let store = self.finder.store;
        let is_folder = |name: &str| name == "ci" || name == "values" || name.starts_with("env");
        let is_candidate = |path: &str| {
            let path = path.to_lowercase();
            let is_yaml = path.ends_with(".yaml") || path.ends_with(".yml");
            match path.split('/').collect::<Vec<_>>()[..] {
                [name] if is_yaml => {
                    (name.starts_with("values-")
                        || name.starts_with("values.") && name.matches('.').count() > 1)
                        && !name.contains("schema")
                }
                [name] => is_folder(name),
                [folder, _] => is_folder(folder) && is_yaml,
                _ => false,
            }
        };
        let is_values = |&id: &FileId| {
            Unrendered::of_file(store.file(id)).is_none()
                && !store
                    .file(id)
                    .content()
                    .objects
                    .iter()
                    .any(|it| it.is_manifest() && it.node.get("metadata").is_some())
        };
        let names = chart.files.list_with_ignored(store, is_candidate);
        let files: Arc<[FileId]> = names
            .iter()
            .filter(|it| it.contains('.'))
            .filter_map(|name| chart.files.load(store, name))
            .filter(is_values)
            .collect();
        let guess = |file: Option<FileId>| {
            let basis = Basis::Guessed {
                other_files: files.iter().copied().filter(|it| Some(*it) != file).collect(),
            };
            let release = Release {
                layers: file.map(Layer::File).into_iter().collect(),
                ..Release::new(chart.clone(), basis, self.finder.kubernetes)
            };
            let mut deployed = DeployedRelease::new(
                release,
                file.map(|id| paths::display(store.path(id), &chart.files.directory)).unwrap_or_default(),
            );
            deployed.guesses.push((chart.metadata.span.file, file));
            deployed
        };
        [None].into_iter().chain(files.iter().copied().map(Some)).map(guess).collect()
    }

    /// One release for each autoscaler template that none of `releases` renders, and that is to be explored.
    pub fn explored(
        &self,
        releases: &[Arc<DeployedRelease>],
        in_use: &[&Release],
    ) -> Vec<Arc<DeployedRelease>> {
        let (store, explores_all) = (self.finder.store, self.config.explore_charts);
        let of_chart = |chart: &Arc<Chart>| {
            let is_wanted = |id: FileId| explores_all || store.file(id).is_named;
            let mut templates =
                if chart.file_ids().any(is_wanted) && chart.mentions(store).contains(Mentions::AUTOSCALER) {
                    autoscaler_templates(store, chart)
                } else {
                    Vec::new()
                };
            templates.retain(|&id| is_wanted(id));
            let deployed = releases
                .iter()
                .filter(|it| !templates.is_empty() && Arc::ptr_eq(&it.release.chart, chart))
                .collect::<Vec<_>>();
            let embedded = in_use
                .iter()
                .filter(|it| !templates.is_empty() && Arc::ptr_eq(&it.chart, chart))
                .collect::<Vec<_>>();
            for rendered in
                deployed.iter().map(|it| it.render(store)).chain(embedded.iter().map(|it| it.render(store)))
            {
                templates
                    .retain(|id| !rendered.releases.iter().any(|it| it.report.active_templates.contains(id)));
            }
            let base = deployed
                .iter()
                .map(|it| &it.release)
                .chain(embedded.into_iter().copied())
                .find(|it| !it.has_hidden_values())
                .cloned();
            let base =
                base.unwrap_or_else(|| Release::new(chart.clone(), Basis::Declared, self.finder.kubernetes));
            templates.into_iter().map(move |template| (base.clone(), template)).collect::<Vec<_>>()
        };
        let dormant: Vec<_> = self.charts.par_iter().flat_map_iter(of_chart).collect();
        let explored = dormant.par_iter().filter_map(|(base, template)| switched_on(store, base, *template));
        let deployed = |release: Release| {
            let title = if let Basis::Explored { switches, .. } = &release.basis {
                format!("with {switches}")
            } else {
                String::new()
            };
            Arc::new(DeployedRelease::new(release, title))
        };
        explored.map(deployed).collect()
    }
}
