//! A parallel directory walk.
//!
//! It opens a `.gitignore` only where the listing shows one. Probing every directory for ignore
//! files, as general walkers do, is a large share of a run that parses little.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::directory::Directory;
use super::file_system::{EntryKind, FileSystem};
use super::paths;

/// The YAML and JSON files of one directory, sorted.
pub struct Listing<'a> {
    pub directory: Directory<'a>,
    pub files: Vec<PathBuf>,
    /// Its shell scripts and Jinja templates of YAML. They hold no object, and may state a setting of the cluster.
    pub scripts: Vec<PathBuf>,
}

pub struct Walk<'a> {
    pub file_system: &'a dyn FileSystem,
    pub use_gitignore: bool,
    pub is_excluded: &'a (dyn Fn(&Path, bool) -> bool + Sync),
    pub visit: &'a (dyn Fn(PathBuf, io::Result<Listing>) + Sync),
}

/// Hears of more input: a count of files, and one of bytes.
pub type OnRead<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Outermost first.
type Ignores = Vec<Arc<Gitignore>>;

impl Walk<'_> {
    pub fn run(&self, root: &Path) {
        let ignores = if self.use_gitignore { inherited_ignores(self.file_system, root) } else { Vec::new() };
        rayon::in_place_scope(|scope| self.descend(scope, root.to_path_buf(), ignores));
    }

    fn descend<'s>(&'s self, scope: &rayon::Scope<'s>, directory: PathBuf, mut ignores: Ignores) {
        let listing = Directory::open(self.file_system, &directory).map(|(opened, entries)| {
            if self.use_gitignore && entries.iter().any(|(name, _)| name == ".gitignore") {
                ignores.extend(read_gitignore(self.file_system, &directory));
            }
            let (mut files, mut scripts) = (Vec::new(), Vec::new());
            for (name, kind) in entries {
                let is_directory = kind == EntryKind::Directory;
                let wanted = if is_directory { name != ".git" } else { is_input(&name) };
                if !wanted {
                    let is_script =
                        [&b".yaml.j2"[..], b".sh"].iter().any(|it| name.as_encoded_bytes().ends_with(it));
                    scripts.extend((is_script && kind == EntryKind::File).then(|| directory.join(name)));
                    continue;
                }
                let path = paths::join(&directory, &name);
                if is_ignored(&ignores, &path, is_directory) || (self.is_excluded)(&path, is_directory) {
                    continue;
                }
                // Links to directories are left alone, which ends every loop; a FIFO would block.
                if is_directory {
                    let ignores = ignores.clone();
                    scope.spawn(move |scope| self.descend(scope, path, ignores));
                } else if kind == EntryKind::File
                    || (kind == EntryKind::Link && self.file_system.has_file(&path))
                {
                    files.push(path);
                }
            }
            files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            Listing { directory: opened, files, scripts }
        });
        (self.visit)(directory, listing);
    }
}

/// Like git, it passes over a line that is no valid pattern.
pub fn ignore_rules(directory: &Path, text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(directory);
    text.lines().for_each(|line| _ = builder.add_line(None, line));
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn read_gitignore(file_system: &dyn FileSystem, directory: &Path) -> Option<Arc<Gitignore>> {
    Some(ignore_rules(directory, &file_system.read_text(&directory.join(".gitignore")).ok()?).into())
}

/// The ignore files between the top of the repository and `path`.
fn inherited_ignores(file_system: &dyn FileSystem, path: &Path) -> Ignores {
    let top = file_system.checkout_root(path).unwrap_or(path);
    let above = path.ancestors().skip(1).take_while(|it| it.starts_with(top));
    let mut ignores: Ignores = above.filter_map(|it| read_gitignore(file_system, it)).collect();
    ignores.reverse();
    ignores
}

/// Whether a path may be absent from a checkout and there when it is used: git ignores it, it lies in a
/// submodule, or it lies outside the repository that holds `named_in`.
pub fn is_untracked(file_system: &dyn FileSystem, path: &Path, named_in: &Path) -> bool {
    let top = file_system.checkout_root(named_in);
    let directories = || path.ancestors().skip(1).take_while(|it| top.is_none_or(|top| it.starts_with(top)));
    let is_ignored_in = |directory: &Path| {
        let rules = read_gitignore(file_system, directory);
        rules.is_some_and(|it| {
            [false, true]
                .iter()
                .any(|&is_directory| it.matched_path_or_any_parents(path, is_directory).is_ignore())
        })
    };
    let has_submodule = |directory: &Path| {
        let text = file_system.read_text(&directory.join(".gitmodules")).unwrap_or_default();
        let mut settings = text.lines().filter_map(|line| line.split_once('='));
        settings.any(|(key, value)| key.trim() == "path" && path.starts_with(directory.join(value.trim())))
    };
    top.is_some_and(|top| !path.starts_with(top))
        || directories().any(|it| is_ignored_in(it) || has_submodule(it))
}

pub fn is_input(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    let extension =
        name.iter().rposition(|&byte| byte == b'.').filter(|&dot| dot > 0).map(|dot| &name[dot + 1..]);
    let is_known = |extension: &[u8]| {
        [&b"yaml"[..], b"yml", b"json"].iter().any(|it| extension.eq_ignore_ascii_case(it))
    };
    extension.is_some_and(is_known) || name == b"Kustomization"
}

pub const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// `.YAML` counts too, as it does for kustomize on a file system that ignores case.
pub fn is_kustomization(path: &Path) -> bool {
    let name = paths::name_of(path);
    KUSTOMIZATION_NAMES.iter().any(|it| name.eq_ignore_ascii_case(it.as_bytes()))
}

fn is_ignored(ignores: &Ignores, path: &Path, is_directory: bool) -> bool {
    let mut verdicts = ignores.iter().rev().map(|ignore| ignore.matched(path, is_directory));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}
