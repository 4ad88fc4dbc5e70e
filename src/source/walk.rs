//! A parallel directory walk.
//!
//! It opens a `.gitignore` only where the listing shows one. Probing every directory for ignore
//! files, as general walkers do, is a large share of a run that parses little.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::Gitignore;

/// The YAML and JSON files of one directory, sorted.
pub struct Listing {
    pub directory: PathBuf,
    pub files: io::Result<Vec<PathBuf>>,
}

pub struct Walk<'a> {
    pub use_gitignore: bool,
    pub is_excluded: &'a (dyn Fn(&Path, bool) -> bool + Sync),
    pub visit: &'a (dyn Fn(Listing) + Sync),
}

/// Outermost first.
type Ignores = Vec<Arc<Gitignore>>;

impl Walk<'_> {
    pub fn run(&self, root: &Path) {
        let ignores = if self.use_gitignore { inherited_ignores(root) } else { Vec::new() };
        rayon::in_place_scope(|scope| self.descend(scope, root.to_path_buf(), ignores));
    }

    fn descend<'s>(&'s self, scope: &rayon::Scope<'s>, directory: PathBuf, mut ignores: Ignores) {
        let files = entries(&directory).map(|entries| {
            if self.use_gitignore && entries.iter().any(|(name, _)| name == ".gitignore") {
                ignores.extend(read_gitignore(&directory));
            }
            let mut files = Vec::new();
            for (name, kind) in entries {
                let wanted = if kind.is_dir() { name != ".git" } else { is_input(&name) };
                if !wanted {
                    continue;
                }
                let path = directory.join(name);
                if is_ignored(&ignores, &path, kind.is_dir()) || (self.is_excluded)(&path, kind.is_dir()) {
                    continue;
                }
                // Links to directories are left alone, which ends every loop; a FIFO would block.
                if kind.is_dir() {
                    let ignores = ignores.clone();
                    scope.spawn(move |scope| self.descend(scope, path, ignores));
                } else if kind.is_file() || (kind.is_symlink() && path.is_file()) {
                    files.push(path);
                }
            }
            files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            files
        });
        (self.visit)(Listing { directory, files });
    }
}

fn entries(directory: &Path) -> io::Result<Vec<(std::ffi::OsString, std::fs::FileType)>> {
    directory.read_dir()?.map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?)))).collect()
}

fn is_input(name: &OsStr) -> bool {
    let known =
        |extension: &OsStr| ["yaml", "yml", "json"].iter().any(|it| extension.eq_ignore_ascii_case(it));
    Path::new(name).extension().is_some_and(known) || name == "Kustomization"
}

pub const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// `.YAML` counts too, as it does for kustomize on a file system that ignores case.
pub fn is_kustomization(path: &Path) -> bool {
    path.file_name().is_some_and(|name| KUSTOMIZATION_NAMES.iter().any(|it| name.eq_ignore_ascii_case(it)))
}

fn is_ignored(ignores: &Ignores, path: &Path, is_directory: bool) -> bool {
    let mut verdicts = ignores.iter().rev().map(|ignore| ignore.matched(path, is_directory));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}

fn read_gitignore(directory: &Path) -> Option<Arc<Gitignore>> {
    let path = directory.join(".gitignore");
    path.is_file().then(|| Arc::new(Gitignore::new(path).0))
}

/// The ignore files between the top of the repository and `root`.
fn inherited_ignores(root: &Path) -> Ignores {
    let depth = root.ancestors().position(|dir| dir.join(".git").exists()).unwrap_or(0);
    let mut ignores: Ignores = root.ancestors().skip(1).take(depth).filter_map(read_gitignore).collect();
    ignores.reverse();
    ignores
}
