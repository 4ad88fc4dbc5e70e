//! Shows the disk as it would be with another commit checked out.
//!
//! A checkout leaves alone what lies outside the repository and what git ignores, such as
//! downloaded charts. Those files are read from the disk.

use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::file::ReadError;
use super::file_system::{Disk, EntryKind, FileSystem};
use super::git::{GitRepository, TreeEntry, TreeEntryMode, path_of};
use super::paths;

/// The most symbolic links that are followed for one path. Linux has the same limit.
const MOST_LINKS: usize = 40;

pub struct Revision {
    name: String,
    /// The repository's commit comes first, and then those of its submodules.
    commits: Vec<Commit>,
    entries: FxHashMap<PathBuf, RevisionEntry>,
    /// The first file that was asked for and whose content the clone lacks.
    missing: OnceLock<PathBuf>,
}

struct Commit {
    repository: GitRepository,
    /// The files that differ in the working tree, or `None` if git cannot tell, as in a submodule
    /// that has moved.
    changed: Option<FxHashSet<PathBuf>>,
}

impl Commit {
    /// Reads the file at `path`, whose content has this `id`. An unchanged file is read from the
    /// working tree. That is faster, and the commit lacks the plain text of a file that git-crypt
    /// or Git LFS stores.
    fn read(&self, path: &Path, id: &str) -> Result<Vec<u8>, ReadError> {
        if let Some(changed) = &self.changed
            && !changed.contains(path)
            && let Ok(bytes) = Disk.read(path)
        {
            return Ok(bytes);
        }
        self.repository.read(id)
    }
}

enum RevisionEntry {
    File {
        commit: usize,
        id: String,
    },
    Directory(Vec<(OsString, EntryKind)>),
    Link(PathBuf),
    /// The path is read from the disk, and so is all that lies below it.
    OnDisk,
}

impl Revision {
    /// Opens the commit called `name`. `directory` may be any directory in the working tree. An
    /// error tells the user what to do.
    pub fn open(directory: &Path, name: &str) -> Result<Revision, String> {
        let repository = GitRepository::around(directory).map_err(|why| {
            format!(
                "it needs git and a repository; run it in a clone, or use --baseline instead\n{why}"
            )
        })?;
        let Some(commit) = repository.commit(name) else {
            let advice = if repository.is_shallow() {
                "this shallow clone has no such commit; run `git fetch --unshallow`, or clone with more history \
                 (`fetch-depth: 0` in GitHub Actions, `GIT_DEPTH: 0` in GitLab CI)"
            } else {
                "git knows no such commit; name a branch, a tag or a commit, such as origin/main, and run \
                 `git fetch` if it is a remote's"
            };
            return Err(advice.into());
        };
        let entries = FxHashMap::from_iter([(
            repository.root.clone(),
            RevisionEntry::Directory(Vec::new()),
        )]);
        let mut revision = Revision {
            name: name.into(),
            commits: Vec::new(),
            entries,
            missing: OnceLock::new(),
        };
        let top = repository.root.clone();
        revision.add_tree(repository, &commit, &top)?;
        Ok(revision)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn root(&self) -> &Path {
        &self.commits[0].repository.root
    }

    /// Gives the commit's regular files, in any order.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.entries
            .iter()
            .filter(|(_, entry)| matches!(entry, RevisionEntry::File { .. }))
            .map(|(path, _)| path.as_path())
    }

    /// Takes a path from the disk, unless the commit has it.
    pub fn borrow_from_disk(&mut self, path: &Path) {
        let Ok(metadata) = path.symlink_metadata() else {
            return;
        };
        let nearest = path
            .ancestors()
            .find_map(|ancestor| Some((ancestor, self.entries.get(ancestor)?)));
        let Some((parent, RevisionEntry::Directory(_))) =
            nearest.filter(|(ancestor, _)| *ancestor != path)
        else {
            return;
        };
        let between: Vec<&Path> = path
            .ancestors()
            .skip(1)
            .take_while(|ancestor| *ancestor != parent)
            .collect();
        for directory in between.into_iter().rev() {
            self.insert(
                directory.into(),
                EntryKind::Directory,
                RevisionEntry::Directory(Vec::new()),
            );
        }
        self.insert(
            path.into(),
            metadata.file_type().into(),
            RevisionEntry::OnDisk,
        );
    }

    /// Gives an error if the clone lacked a file that was asked for. This is needed because a check
    /// passes over context that it cannot read.
    pub fn verify_reads(&self) -> Result<(), String> {
        self.missing
            .get()
            .map_or(Ok(()), |path| Err(self.missing_content_message(path)))
    }

    fn missing_content_message(&self, path: &Path) -> String {
        format!(
            "this partial clone lacks the content of `{}`, and vpalint fetches nothing; run `git diff --stat {}`, \
             which fetches it, or clone without --filter",
            path.display(),
            self.name
        )
    }

    /// Adds the entries of a commit. `top` is where the commit has the repository. For a submodule
    /// that has moved, that differs from its place in the working tree.
    fn add_tree(
        &mut self,
        repository: GitRepository,
        commit: &str,
        top: &Path,
    ) -> Result<(), String> {
        let tree = repository
            .tree(commit, top)
            .map_err(|why| format!("{}\n{why}", self.missing_content_message(top)))?;
        let today = repository.index()?;
        let mut ignored = if top == repository.root {
            repository.ignored()?
        } else {
            Vec::new()
        };
        ignored.push(top.join(".git"));
        let index = self.commits.len();
        let changed = (top == repository.root)
            .then(|| repository.changed_since(commit).ok())
            .flatten();
        self.commits.push(Commit {
            repository,
            changed: changed.map(FxHashSet::from_iter),
        });
        // A sparse checkout of the commit would leave the same files out.
        for TreeEntry { path, mode, id } in tree
            .into_iter()
            .filter(|entry| !today.left_out.contains(&entry.path))
        {
            match mode {
                TreeEntryMode::File => self.insert(
                    path,
                    EntryKind::File,
                    RevisionEntry::File { commit: index, id },
                ),
                TreeEntryMode::Link => {
                    let target = self.commits[index]
                        .repository
                        .read(&id)
                        .map_err(|_| self.missing_content_message(&path))?;
                    self.insert(path, EntryKind::Link, RevisionEntry::Link(path_of(&target)));
                }
                TreeEntryMode::Directory => self.insert(
                    path,
                    EntryKind::Directory,
                    RevisionEntry::Directory(Vec::new()),
                ),
                TreeEntryMode::Submodule => {
                    self.insert(
                        path.clone(),
                        EntryKind::Directory,
                        RevisionEntry::Directory(Vec::new()),
                    );
                    self.add_submodule(&path, &id, &today.submodules)?;
                }
            }
        }
        for path in &ignored {
            self.borrow_ignored(path);
        }
        Ok(())
    }

    /// Adds the entries of a submodule. A submodule that is not checked out stays empty, as it is
    /// in the working tree. One that has moved is recognized by its commit.
    fn add_submodule(
        &mut self,
        path: &Path,
        commit: &str,
        submodules_today: &[PathBuf],
    ) -> Result<(), String> {
        let is_checked_out = |path: &Path| Disk.exists(&path.join(".git"));
        if is_checked_out(path) {
            let repository = GitRepository::around(path)?;
            if repository.commit(commit).is_none() {
                let path = path.display();
                return Err(format!(
                    "the submodule lacks its commit; run `git -C {path} fetch origin {commit}`"
                ));
            }
            return self.add_tree(repository, commit, path);
        }
        let has_moved = !submodules_today.iter().any(|today| today == path);
        for today in submodules_today
            .iter()
            .filter(|today| has_moved && is_checked_out(today))
        {
            let repository = GitRepository::around(today)?;
            if repository.commit(commit).is_some() {
                return self.add_tree(repository, commit, path);
            }
        }
        Ok(())
    }

    /// Takes an ignored path from the disk. Git names a whole directory if all that it holds in the
    /// working tree is ignored. The commit may have more in that directory, so its entries are then
    /// taken one by one.
    fn borrow_ignored(&mut self, path: &Path) {
        if let Some(RevisionEntry::Directory(_)) = self.entries.get(path) {
            for (name, _) in Disk.list(path).unwrap_or_default() {
                self.borrow_ignored(&path.join(name));
            }
        }
        self.borrow_from_disk(path);
    }

    fn insert(&mut self, path: PathBuf, kind: EntryKind, entry: RevisionEntry) {
        if let Some(RevisionEntry::Directory(listing)) =
            self.entries.get_mut(paths::directory_of(&path))
            && let Some(name) = path.file_name()
        {
            listing.push((name.into(), kind));
        }
        self.entries.insert(path, entry);
    }

    /// Gives the path with its links resolved, and the commit's entry there. An entry of `None`
    /// means that the path is read from the disk.
    fn resolve(&self, path: &Path) -> io::Result<(PathBuf, Option<&RevisionEntry>)> {
        match self.entries.get(path) {
            Some(entry @ (RevisionEntry::File { .. } | RevisionEntry::Directory(_))) => {
                Ok((path.into(), Some(entry)))
            }
            _ => self.follow(PathBuf::new(), path, &mut 0),
        }
    }

    fn follow(
        &self,
        mut at: PathBuf,
        path: &Path,
        links: &mut usize,
    ) -> io::Result<(PathBuf, Option<&RevisionEntry>)> {
        for component in path.components() {
            match component {
                Component::CurDir => continue,
                Component::ParentDir => {
                    at.pop();
                }
                other => at.push(other),
            }
            let target = match self.entries.get(&at) {
                Some(RevisionEntry::Link(target)) => Some(target.clone()),
                Some(RevisionEntry::File { .. } | RevisionEntry::Directory(_)) => None,
                None if self.is_in_commit(paths::directory_of(&at)) => {
                    return Err(io::ErrorKind::NotFound.into());
                }
                // A link on the disk may lead back into the repository.
                Some(RevisionEntry::OnDisk) | None => at.read_link().ok(),
            };
            if let Some(target) = target {
                *links += 1;
                if *links > MOST_LINKS {
                    return Err(io::Error::other("too many levels of symbolic links"));
                }
                at.pop();
                at = self.follow(at, &target, links)?.0;
            }
        }
        let entry = self
            .entries
            .get(&at)
            .filter(|entry| !matches!(entry, RevisionEntry::OnDisk));
        Ok((at, entry))
    }

    fn is_in_commit(&self, path: &Path) -> bool {
        matches!(
            self.entries.get(path),
            Some(RevisionEntry::Directory(_) | RevisionEntry::File { .. })
        )
    }
}

impl FileSystem for Revision {
    fn committed_despite_ignore(&self, directory: &Path) -> Vec<PathBuf> {
        self.files()
            .filter(|file| file.starts_with(directory))
            .map(PathBuf::from)
            .collect()
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, ReadError> {
        match self.resolve(path)? {
            (path, None) => Disk.read(&path),
            (path, Some(RevisionEntry::File { commit, id })) => {
                let read = self.commits[*commit].read(&path, id);
                if let Err(ReadError::Io(_)) = read {
                    self.missing.get_or_init(|| path);
                }
                read
            }
            _ => Err(io::Error::from(io::ErrorKind::IsADirectory).into()),
        }
    }

    fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        match self.resolve(path)? {
            (path, None) => Disk.kind(&path),
            (_, Some(RevisionEntry::Directory(_))) => Ok(EntryKind::Directory),
            _ => Ok(EntryKind::File),
        }
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
        match self.resolve(directory)? {
            (path, None) => Disk.list(&path),
            (_, Some(RevisionEntry::Directory(listing))) => Ok(listing.clone()),
            _ => Err(io::ErrorKind::NotADirectory.into()),
        }
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let (path, entry) = self.resolve(path).ok()?;
        (entry.is_some() || Disk.exists(&path)).then_some(path)
    }
}
