//! Plans the units of a directory tree, by asking every source what it deploys.
//!
//! Flux and Argo CD objects declare units, and are themselves rendered as a part of units. So
//! planning goes in rounds: lay the units out, render those that may declare others, ask the
//! sources, and repeat until nothing changes.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cache::ReleaseCache;
use super::clusters::Fleet;
use super::explore::explored_releases;
use super::layout;
use crate::config::Config;
use crate::deploy::lookup::References;
use crate::deploy::sources::{
    ChartFinder, Declarations, DeclaredByUnit, LocalCharts, Repository, Round, SOURCES,
    SourceMemory,
};
use crate::deploy::units::{DeployedRelease, GitOpsRoot, RootKey, Unit, UnitInput, Workspace};
use crate::load::{CheckScope, FileTree, Mentions, Store};
use crate::model::Object;
use crate::render::helm::ChartLibrary;
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, Span};

/// The most rounds of planning. Each round follows Flux and Argo CD objects one level deeper.
const MOST_ROUNDS: usize = 16;
/// A smaller batch of folders is not worth handing to another thread.
const FOLDERS_PER_JOB: usize = 256;

/// What one planning of a tree has loaded and rendered, for the next one to build on.
pub struct PlanningMemory {
    library: Arc<ChartLibrary>,
    sources: SourceMemory,
    releases: ReleaseCache,
}

impl PlanningMemory {
    pub fn new(config: &Config) -> Self {
        PlanningMemory {
            library: Arc::new(ChartLibrary::new(config.chart_directories.clone())),
            sources: SourceMemory::default(),
            releases: ReleaseCache::default(),
        }
    }

    /// Tells whether something that is remembered may have been made from the file.
    pub fn depends_on(&self, store: &Store, file: FileId) -> bool {
        self.library.has_read(store.path(file))
            || self.sources.depends_on(store, file)
            || self.releases.has_layer_from(file)
    }

    /// Drops all that was made from a file whose text has changed. The tree must then be planned
    /// again, before the next call.
    pub fn forget(&mut self, store: &Store, file: FileId) {
        self.library.forget(store.path(file));
        self.sources.forget(store, file);
        self.releases = std::mem::take(&mut self.releases).after_edit(file);
    }
}

pub fn plan_workspace(
    store: &Store,
    scope: &CheckScope,
    tree: &FileTree,
    config: &Config,
) -> Workspace {
    plan_with_memory(store, scope, tree, config, &mut PlanningMemory::new(config))
}

pub fn plan_with_memory(
    store: &Store,
    scope: &CheckScope,
    tree: &FileTree,
    config: &Config,
    memory: &mut PlanningMemory,
) -> Workspace {
    let library = memory.library.clone();
    let finder = ChartFinder {
        store,
        library: &library,
        kubernetes: config.kubernetes_version,
    };
    let charts = if config.no_charts {
        LocalCharts::default()
    } else {
        LocalCharts::load(finder, tree)
    };
    let repository = Repository {
        store,
        tree,
        config,
        finder,
        charts,
        memory: &memory.sources,
    };
    let chart_settings = (!config.no_charts).then(|| (library.clone(), config.kubernetes_version));
    let workspace = Workspace::without_units(store, tree, chart_settings);
    let mut planner = Planner {
        repository: &repository,
        scope,
        fleet: Fleet::of(store, config),
        fixtures: fixtures(store, tree, &workspace),
        workspace,
        roots: Vec::new(),
        root_keys: Vec::new(),
        made_roots: FxHashMap::default(),
        left_out_by_scans: FxHashSet::default(),
        argo_declarations: DeclaredByUnit::default(),
        releases: Vec::new(),
        cache: &mut memory.releases,
    };
    let declarations = planner.run_rounds();
    planner.finish(declarations)
}

struct Planner<'a> {
    repository: &'a Repository<'a>,
    scope: &'a CheckScope,
    fleet: Option<Fleet<'a>>,
    workspace: Workspace,
    /// The files of test cases, which are not deployed with the files beside them.
    fixtures: FxHashSet<FileId>,
    /// Each declared directory, with the index of the kustomization that was made for it.
    roots: Vec<(Arc<GitOpsRoot>, usize)>,
    root_keys: Vec<RootKey>,
    /// The files in those directories that Flux or Argo CD is told to ignore.
    left_out_by_scans: FxHashSet<FileId>,
    /// The kustomizations of all rounds, by the key, the title and the place of their root.
    made_roots: FxHashMap<(RootKey, String, Span), MadeRoot>,
    argo_declarations: DeclaredByUnit,
    releases: Vec<Arc<DeployedRelease>>,
    cache: &'a mut ReleaseCache,
}

/// The kustomization that was made for a declared directory.
struct MadeRoot {
    index: usize,
    left_out: Vec<FileId>,
}

impl Planner<'_> {
    /// Gives the declarations of the last round. Their roots and releases are units of the
    /// workspace by then.
    fn run_rounds(&mut self) -> Declarations {
        let mut from_files = Declarations::default();
        for source in SOURCES {
            source.declare_from_files(self.repository, &mut from_files);
        }
        self.workspace.files_of_tools = std::mem::take(&mut from_files.files_of_tools);
        self.workspace.values_of_unseen_charts =
            std::mem::take(&mut from_files.values_of_unseen_charts);
        let mut round = 1;
        loop {
            self.lay_out_units();
            let mut declarations = self.ask_sources(from_files.clone());
            let (root_keys, roots) = distinct_roots(std::mem::take(&mut declarations.roots));
            let releases = self
                .cache
                .share(self.repository, std::mem::take(&mut declarations.releases));
            let has_same_roots = root_keys == self.root_keys;
            if has_same_roots
                && releases
                    .iter()
                    .map(Arc::as_ptr)
                    .eq(self.releases.iter().map(Arc::as_ptr))
            {
                return declarations;
            }
            if round == MOST_ROUNDS {
                declarations
                    .unread
                    .extend(self.past_last_round(&roots, &releases));
                return declarations;
            }
            self.releases = releases;
            if !has_same_roots {
                self.set_roots(root_keys, roots);
            }
            round += 1;
        }
    }

    fn lay_out_units(&mut self) {
        let Repository {
            store,
            tree,
            config,
            ..
        } = *self.repository;
        let apart = &self.left_out_by_scans | &self.fixtures;
        let releases = (!config.no_charts).then_some(self.releases.as_slice());
        let units = layout::units(
            store,
            self.scope,
            tree,
            &self.workspace,
            &self.roots,
            &apart,
            releases,
        );
        let mut units = match &self.fleet {
            Some(fleet) => fleet.place_units(units, &mut self.workspace.graph),
            None => units,
        };
        keep_outputs(std::mem::take(&mut self.workspace.units), &mut units);
        self.workspace.units = units;
    }

    fn ask_sources(&self, mut declarations: Declarations) -> Declarations {
        let Repository { store, config, .. } = *self.repository;
        let mut units = self
            .workspace
            .render_where(store, |unit| unit.mentions.contains(Mentions::GITOPS));
        units.retain(|unit| unit.is_deployed());
        let round = Round {
            repository: self.repository,
            kustomizations: &self.workspace.graph,
            units: &units,
            references: References::new(store, &self.workspace, &units, config),
            argo_declarations: &self.argo_declarations,
        };
        for source in SOURCES {
            source.declare_from_objects(&round, &mut declarations);
        }
        if let Some(fleet) = &self.fleet {
            declarations.roots = Fleet::join_roots(declarations.roots);
            declarations.releases = fleet.place_releases(declarations.releases);
        }
        declarations
    }

    /// `keys` are those of `roots`, in the same order.
    fn set_roots(&mut self, keys: Vec<RootKey>, roots: Vec<GitOpsRoot>) {
        let Repository { store, tree, .. } = *self.repository;
        let mut new_kustomizations = Vec::new();
        self.left_out_by_scans.clear();
        self.roots.clear();
        for (key, root) in keys.iter().zip(roots) {
            let entry = self
                .made_roots
                .entry((key.clone(), root.title.clone(), root.span()));
            let made = entry.or_insert_with(|| {
                let (kustomization, left_out) = root.kustomization(store, tree);
                let index = self.workspace.graph.next_index() + new_kustomizations.len();
                new_kustomizations.push(kustomization);
                MadeRoot { index, left_out }
            });
            self.left_out_by_scans.extend(&made.left_out);
            self.roots.push((Arc::new(root), made.index));
        }
        self.workspace.graph.add(store, new_kustomizations);
        self.root_keys = keys;
    }

    /// Reports the declarations that the last round found for the first time, since they get no
    /// unit.
    fn past_last_round(
        &self,
        roots: &[GitOpsRoot],
        releases: &[Arc<DeployedRelease>],
    ) -> Vec<Unrendered> {
        let known_roots: FxHashSet<&RootKey> = self.root_keys.iter().collect();
        let known_releases: FxHashSet<_> = self.releases.iter().map(Arc::as_ptr).collect();
        let new_roots = roots
            .iter()
            .filter(|root| !known_roots.contains(&root.key()));
        let new_releases = releases
            .iter()
            .filter(|release| !known_releases.contains(&Arc::as_ptr(release)));
        let unread = |declaration: &Object| {
            Unrendered::new(Cause::PastBound, declaration.name_node().head())
                .because("Flux and Argo CD objects deploy each other more than 15 levels deep")
        };
        let declarations = new_roots.map(|root| &root.declared_by);
        declarations
            .chain(new_releases.filter_map(|release| release.declared_by.as_ref()))
            .map(unread)
            .collect()
    }

    /// Adds the explored releases, and all that could not be read, to the workspace.
    fn finish(mut self, declarations: Declarations) -> Workspace {
        let Repository {
            store,
            tree,
            ref charts,
            ..
        } = *self.repository;
        let mut explored = explored_releases(
            self.repository,
            &self.releases,
            &declarations.embedded_releases,
        );
        if let Some(fleet) = &self.fleet {
            explored = fleet.place_releases(explored);
        }
        if !explored.is_empty() {
            self.releases.extend(explored.into_iter().map(Arc::new));
            self.lay_out_units();
        }
        let mut workspace = self.workspace;
        workspace.drop_replaced_objects(store, self.scope);
        workspace.unread = declarations.unread;
        workspace.unread.extend(
            tree.unfollowed
                .iter()
                .filter_map(|link| why_unfollowed(store, tree, link)),
        );
        workspace.unread.extend(charts.unread.iter().cloned());
        workspace.remote_releases = declarations
            .remote_releases
            .into_iter()
            .map(|(span, _)| span.file)
            .collect();
        workspace.failures = self.cache.finish();
        workspace.failures.extend(charts.failures.clone());
        workspace.failures.extend(declarations.failures);
        workspace
    }
}

/// Hands the output of each kustomization that an earlier round rendered to the unit that has it now.
fn keep_outputs(earlier: Vec<Unit>, units: &mut [Unit]) {
    let is_built = |unit: &Unit| matches!(unit.input, UnitInput::Kustomization(_));
    let rendered = earlier
        .into_iter()
        .filter(|unit| is_built(unit) && unit.is_rendered());
    let mut rendered: FxHashMap<_, _> = rendered.map(|unit| (unit.key(), unit)).collect();
    for unit in units.iter_mut().filter(|unit| is_built(unit)) {
        if let Some(same) = rendered.remove(&unit.key()) {
            unit.take_output_of(same);
        }
    }
}

fn fixtures(store: &Store, tree: &FileTree, workspace: &Workspace) -> FxHashSet<FileId> {
    let folders = tree.folders.par_iter().with_min_len(FOLDERS_PER_JOB);
    let folders = folders.filter(|folder| workspace.evidence.holds_fixtures(store, folder));
    folders
        .flat_map_iter(|folder| folder.files.iter().copied())
        .collect()
}

/// Drops each root that renders the same as an earlier one, and sorts the rest. Also gives their
/// keys.
fn distinct_roots(roots: Vec<GitOpsRoot>) -> (Vec<RootKey>, Vec<GitOpsRoot>) {
    let mut seen = FxHashSet::default();
    let mut keyed: Vec<_> = roots.into_iter().map(|root| (root.key(), root)).collect();
    keyed.retain(|(key, _)| seen.insert(key.clone()));
    keyed.sort_by(|(_, one), (_, other)| {
        (&one.directory, &one.title).cmp(&(&other.directory, &other.title))
    });
    keyed.into_iter().unzip()
}

/// Tells why a link to a directory was not followed. Gives `None` if a kustomization or a chart has
/// read through it.
fn why_unfollowed(store: &Store, tree: &FileTree, link: &Path) -> Option<Unrendered> {
    let target = store.file_system().real_path(link)?;
    if store
        .files()
        .any(|file| file.source.path.starts_with(&target) || file.source.path.starts_with(link))
    {
        return None;
    }
    let cause = if store.may_read(link, &tree.root) {
        Cause::NotGiven
    } else {
        Cause::Outside
    };
    Some(Unrendered::new(
        cause,
        Span::new(store.add_unfollowed_link(link), 0..0),
    ))
}
