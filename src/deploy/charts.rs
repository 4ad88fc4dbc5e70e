//! Decides the releases of a workspace: those that are declared, and a guess for every other chart.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::application_set::Declaration;
use super::chart_finder::ChartFinder;
use super::file_tree::Folder;
use super::release::DeployedRelease;
use super::{FileTree, Unit, UnitKind, argo_release, flux_release};
use crate::config::Config;
use crate::model::declarations::Headers;
use crate::model::{Kind, Mentions, Object, Store};
use crate::render::helm::{
    Basis, Chart, Layer, Release, autoscaler_templates, command, switched_on, why_no_map,
};
use crate::render::{Cause, Renderer, Unrendered};
use crate::source::{FileId, LoadError, Span, paths};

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
    /// Why a chart of the tree gives no release.
    pub unread_charts: Vec<Unrendered>,
    /// For each release of a chart that is not in sight, the file that declares it.
    pub remote: Vec<FileId>,
    /// The charts that the user names and that cannot be read, or that `--helm` did not render. Each has the reason.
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
        let folders = tree.folders.par_iter().filter(|it| it.chart.is_some() && !is_subchart(&it.path));
        let load = |folder: &Folder| {
            finder.library.load(store, &folder.path, Span::new(folder.chart?, 0..0)).transpose()
        };
        let loaded: Vec<_> = folders.filter_map(load).collect();
        let (charts, given, guessed, declared, unread_charts, remote, failures) = Default::default();
        let mut planner = ReleasePlanner {
            finder,
            config,
            charts,
            given,
            guessed,
            declared,
            unread_charts,
            remote,
            failures,
        };
        for chart in loaded {
            match chart {
                Ok(chart) if chart.is_installable() => planner.charts.push(chart),
                // The charts that use a library report what is wrong with it.
                Ok(chart) if chart.is_library() => {}
                Ok(starter) => planner.unread_charts.extend(why_not_installed(store, &starter)),
                Err(unrendered) => planner.unread_charts.push(unrendered),
            }
        }
        if let Some(archive) = &tree.archive {
            let chart = planner.load_named(archive);
            planner.charts.extend(chart);
        }
        let given = planner.given_releases(tree);
        planner.given = planner.start(given);
        planner
    }

    fn load_named(&mut self, path: &Path) -> Option<Arc<Chart>> {
        let loaded = self.finder.library.load_named(self.finder.store, path);
        loaded.map_err(|why| self.failures.insert(path.into(), why)).ok()
    }

    fn given_releases(&mut self, tree: &FileTree) -> Vec<DeployedRelease> {
        let (finder, store, config) = (self.finder, self.finder.store, self.config);
        let mut failures = Vec::new();
        let mut with_files = |mut release: Release, files: &[PathBuf]| {
            for path in files {
                match store.load_admitted(path) {
                    Ok(id) => release.layers.push(Layer::File(id)),
                    Err(LoadError::Unreadable(why)) => failures.push((path.clone(), why)),
                    Err(_) => failures.push((path.clone(), "it is no file of values".into())),
                }
            }
            let names = files.iter().map(|path| paths::display(path, paths::directory_of(path)));
            let title = [release.name.clone()]
                .into_iter()
                .filter(|it| it != "release-name")
                .chain(names)
                .collect::<Vec<_>>()
                .join(", ");
            DeployedRelease::new(release, title)
        };
        let mut releases = Vec::new();
        if config.helm_values.is_empty() {
            let is_in_tree = |path: &PathBuf| path.starts_with(&tree.root);
            for entry in
                config.releases.iter().filter(|it| it.values.iter().chain([&it.chart]).any(is_in_tree))
            {
                let Some(chart) = self.load_named(&entry.chart) else { continue };
                let name = entry.name.clone().unwrap_or("release-name".into());
                let mut deployed =
                    with_files(finder.release(chart, name, entry.namespace.as_deref()), &entry.values);
                deployed.directory =
                    entry.values.last().map_or(deployed.directory, |path| paths::directory_of(path).into());
                releases.push(deployed);
            }
        } else {
            for chart in &self.charts {
                let release = Release::new(chart.clone(), Basis::Declared, finder.kubernetes);
                releases.push(with_files(release, &config.helm_values));
            }
        }
        self.failures.extend(failures);
        releases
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

    /// The releases, given the declarations. `in_use` are the charts that kustomizations render, and `unread` gets
    /// the reason for each declared release that is missing.
    pub fn releases(
        &mut self,
        declarations: &[(&Unit, Declaration)],
        find: &dyn Fn(&Unit, &Object, &str, &str) -> Option<Object>,
        in_use: &[&Release],
        unread: &mut Vec<Unrendered>,
    ) -> Vec<Arc<DeployedRelease>> {
        let mut releases = self.given.clone();
        if !self.config.helm_values.is_empty() {
            return releases;
        }
        let mut found = self.declared_in(declarations, find, unread);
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
        declarations: &[(&Unit, Declaration)],
        find: &dyn Fn(&Unit, &Object, &str, &str) -> Option<Object>,
        unread: &mut Vec<Unrendered>,
    ) -> Vec<DeployedRelease> {
        let (finder, mut found) = (self.finder, Vec::new());
        let mut remote = FxHashSet::default();
        for (unit, Declaration { object, files }) in declarations {
            let releases = match object.kind {
                Kind::FluxKustomization => continue,
                _ if found.len() >= MOST_RELEASES => {
                    let unrendered = Unrendered::new(Cause::PastBound, object.name_node().head());
                    unread.push(unrendered.because("the input declares more than 20,000 releases"));
                    continue;
                }
                Kind::HelmRelease => {
                    vec![flux_release::release(finder, unit, object, &|kind, name| {
                        find(unit, object, kind, name)
                    })]
                }
                _ => argo_release::releases(finder, unit, object),
            };
            for release in releases {
                let mut deployed = match release {
                    Ok(deployed) => deployed,
                    Err(unrendered) => {
                        if unrendered.cause == Cause::RemoteChart {
                            remote.insert((object.origin(), object.name()));
                        }
                        unread.push(unrendered);
                        continue;
                    }
                };
                if let UnitKind::Release(parent) = &unit.kind {
                    deployed.guesses = parent.guesses.clone();
                    deployed.release.basis = parent.release.basis.clone();
                }
                deployed.destination = unit.destination_of(object);
                deployed.declaring_files.extend(files);
                (deployed.directory, deployed.declared_by) = (unit.directory.clone(), Some(object.clone()));
                found.push(deployed);
            }
        }
        self.remote = remote.into_iter().map(|(span, _)| span.file).collect();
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
        // A file that does not parse is still a guess, whose release then reports it.
        let is_values = |&id: &FileId| {
            let file = store.file(id);
            let is_object = |it: &Object| it.is_manifest() && it.node.get("metadata").is_some();
            match Unrendered::of_file(file) {
                Some(_) => !Headers::of(&file.source.text).is_manifest(),
                None => {
                    !file.content().objects.iter().any(|it| is_object(it) || why_no_map(&it.node).is_some())
                }
            }
        };
        let names = chart.files.list_with_ignored(store, is_candidate);
        let files: Arc<[FileId]> = names
            .iter()
            .filter(|it| it.contains('.'))
            // The walk has reported a file that cannot be opened.
            .filter_map(|name| chart.files.load(store, name).ok())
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

/// A chart whose name is a placeholder is filled in by some tool before Helm gets it.
fn why_not_installed(store: &Store, starter: &Chart) -> Option<Unrendered> {
    let name = starter.metadata.get("name").filter(|_| !autoscaler_templates(store, starter).is_empty())?;
    Some(Unrendered::new(Cause::Placeholder, name.head()))
}
