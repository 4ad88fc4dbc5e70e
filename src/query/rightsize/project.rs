//! Loads and renders the whole repository, whichever part of it is named.
//!
//! An overlay that lies beside the given paths, or that the config excludes, may be fed by the same
//! line. So an edit can be proven only against all units.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::check::{Context, Secrets};
use crate::config::{Config, Error};
use crate::deploy::{Unit, UnitObject, Workspace, is_read_by_source, plan_workspace};
use crate::load::{FileTree, Store};
use crate::query::scaling::workload_title;
use crate::render::helm::without_marks;
use crate::source::{FileId, FileSystem, Origin, paths};

/// Says which part of the repository the dump is of.
pub struct DumpScope<'a> {
    pub paths: &'a [PathBuf],
    pub cluster: Option<&'a str>,
    /// The paths that no cluster deploys, such as an archive. They are not read at all.
    pub undeployed: &'a [PathBuf],
    /// The dump's own file, which may lie in the repository and is no part of it.
    pub dump_file: &'a Path,
}

pub struct Project {
    pub context: Context,
    pub tree: FileTree,
    pub workspace: Workspace,
    /// The paths that the user gave, made absolute.
    pub paths: Vec<PathBuf>,
}

impl Project {
    pub fn load(
        files: Arc<dyn FileSystem>,
        config: &Config,
        scope: &DumpScope,
    ) -> Result<Project, Error> {
        // The real helm would read the disk and not the edited text, and it keeps no positions.
        let config = Config {
            helm: false,
            keeps_whole_objects: true,
            ..config.clone()
        };
        let mut context = Context::new(files.clone(), &config)?;
        let paths = locate_all(&context, scope.paths)?;
        let mut left_out = locate_all(&context, scope.undeployed)?;
        left_out.push(files.locate(&context.base, scope.dump_file));
        let root = root_of(&*files, &paths)?;
        context.add_checkout_of(&root);
        context.store.confine(&root);
        context.store.admit(&root);
        let tree = walk(&context, &root, &paths, &left_out)?;
        let workspace = plan_workspace(&context.store, &context.scope, &tree, &context.config);
        workspace.render_where(&context.store, |unit| {
            unit.is_deployed() || unit.is_left_out()
        });
        Ok(Project {
            context,
            tree,
            workspace,
            paths,
        })
    }

    pub fn store(&self) -> &Store {
        &self.context.store
    }

    /// Lists the units that go to some cluster. The values in a chart's `ci` folder are only for
    /// testing the chart, so a release that is guessed from them goes to none.
    pub fn deployed_units(&self) -> impl Iterator<Item = &Unit> {
        let is_for_tests = |values: FileId| {
            let folder = paths::directory_of(self.store().path(values));
            folder.ends_with("ci")
        };
        self.workspace.units.iter().filter(move |unit| {
            let mut guesses = unit.release().into_iter().flat_map(|own| &own.guesses);
            unit.is_deployed() && !guesses.any(|(_, values)| values.is_some_and(is_for_tests))
        })
    }

    /// Tells whether the file is the repository's own, and no copy of something remote.
    pub fn may_edit(&self, file: FileId) -> bool {
        let store = self.store();
        let stand_ins = &self.context.config.chart_directories;
        let is_own = |path: PathBuf| {
            path.starts_with(&self.tree.root)
                && !stand_ins.iter().any(|folder| path.starts_with(folder))
        };
        store.file(file).source.origin == Origin::Repository
            && !store.is_fetched(file)
            && store
                .file_system()
                .real_path(store.path(file))
                .is_some_and(is_own)
    }

    pub fn file_name(&self, file: FileId) -> String {
        paths::display(self.store().path(file), &self.context.base)
    }

    pub fn unit_name(&self, unit: &Unit) -> String {
        unit.place(&self.context.base)
    }

    /// Names the unit of an object or, among loose manifests, its file.
    pub fn place_of(&self, placed: UnitObject) -> String {
        if placed.unit.is_root() {
            self.unit_name(placed.unit)
        } else {
            self.file_name(placed.object.origin().file)
        }
    }

    /// Names an object with its place, such as `Deployment shop/web in apps/staging`.
    pub fn describe(&self, placed: UnitObject) -> String {
        let mut id = placed.object.id();
        Secrets::new(self.store()).conceal_id(&mut id, placed.unit);
        let title = workload_title(&id.kind, &id.namespace, &id.name);
        format!("{} in {}", without_marks(&title), self.place_of(placed))
    }
}

/// Makes the paths absolute. Fails if one does not exist.
fn locate_all(context: &Context, given: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let files = context.store.file_system();
    let mut paths = Vec::new();
    for path in given {
        let located = files.locate(&context.base, path);
        if let Err(error) = files.kind(&located) {
            return Err(Error::about(path.display(), error));
        }
        paths.push(located);
    }
    Ok(paths)
}

/// Finds the top of the repository that holds all paths. Outside a repository, it is the deepest
/// directory that holds them.
fn root_of(files: &dyn FileSystem, given: &[PathBuf]) -> Result<PathBuf, Error> {
    let mut common = given.first().cloned().unwrap_or_default();
    while !(files.has_directory(&common) && given.iter().all(|path| path.starts_with(&common)))
        && common.pop()
    {}
    let checkout = files.checkout_root(&common);
    if given
        .iter()
        .any(|path| files.checkout_root(path) != checkout)
    {
        return Err(Error(
            "the paths lie in several repositories; run the command once for each".into(),
        ));
    }
    let root = checkout.or(files.project_root(&common));
    Ok(root.unwrap_or(&common).into())
}

fn walk(
    context: &Context,
    root: &Path,
    given: &[PathBuf],
    left_out: &[PathBuf],
) -> Result<FileTree, Error> {
    let store = &context.store;
    let files = store.file_system();
    let walk_from = |directory: &Path| {
        FileTree::walk(
            store,
            directory,
            !context.config.no_ignore,
            &|path, _| left_out.iter().any(|own| path.starts_with(own)),
            is_read_by_source,
            &|_, _| {},
        )
    };
    let mut tree = walk_from(root);
    // The given paths may be ones that git ignores.
    for path in given.iter().filter(|path| *path != root) {
        if files.has_directory(path) {
            for id in walk_from(path).files() {
                tree.include(store, id);
            }
        } else if let Ok(id) = store.load_admitted(path) {
            tree.include(store, id);
        }
    }
    // A file that cannot be read may be an overlay, so no edit could be proven.
    for (path, why) in &tree.failures {
        if !context.exclusion.covers(path, files.has_directory(path)) {
            return Err(Error::about(paths::display(path, &context.base), why));
        }
    }
    Ok(tree)
}
