//! The disk as it would be with another commit checked out.
//!
//! A checkout leaves alone what lies outside the repository and what git ignores, such as downloaded
//! charts. Those files are read from the disk.

use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::file::ReadError;
use super::file_system::{Disk, EntryKind, FileSystem};
use super::git::{Mode, Repository, TreeEntry, path_of};
use super::paths;

/// As on Linux.
const MOST_LINKS: usize = 40;

pub struct Revision {
    name: String,
    /// The repository, and then its submodules.
    repositories: Vec<Repository>,
    entries: FxHashMap<PathBuf, Entry>,
    /// A file whose content the clone lacks.
    missing: OnceLock<PathBuf>,
}

enum Entry {
    File {
        repository: usize,
        id: String,
    },
    Directory(Vec<(OsString, EntryKind)>),
    Link(PathBuf),
    /// With all that lies below it.
    OnDisk,
}

impl Revision {
    /// `directory` is any in the working tree. An error says what to do.
    pub fn open(directory: &Path, name: &str) -> Result<Revision, String> {
        let repository = Repository::around(directory).map_err(|why| {
            format!(
                "it needs git and a repository; run it in a clone, or use --baseline instead\n{why}"
            )
        })?;
        let commit = repository.commit(name).ok_or_else(|| match repository.is_shallow() {
            true => {
                "this shallow clone has no such commit; run `git fetch --unshallow`, or clone with more history \
                 (`fetch-depth: 0` in GitHub Actions, `GIT_DEPTH: 0` in GitLab CI)"
            }
            false => {
                "git knows no such commit; name a branch, a tag or a commit, such as origin/main, and run \
                 `git fetch` if it is a remote's"
            }
        })?;
        let entries =
            FxHashMap::from_iter([(repository.root.clone(), Entry::Directory(Vec::new()))]);
        let mut revision = Revision {
            name: name.into(),
            repositories: Vec::new(),
            entries,
            missing: OnceLock::new(),
        };
        let top = repository.root.clone();
        revision.add_tree(repository, &commit, &top)?;
        Ok(revision)
    }

    pub fn root(&self) -> &Path {
        &self.repositories[0].root
    }

    /// The commit's regular files, in any order.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.entries
            .iter()
            .filter(|(_, it)| matches!(it, Entry::File { .. }))
            .map(|(path, _)| path.as_path())
    }

    /// Takes a path from the disk, unless the commit has it.
    pub fn borrow_from_disk(&mut self, path: &Path) {
        let Ok(metadata) = path.symlink_metadata() else {
            return;
        };
        let nearest = path
            .ancestors()
            .find_map(|it| Some((it, self.entries.get(it)?)));
        let Some((parent, Entry::Directory(_))) = nearest.filter(|(it, _)| *it != path) else {
            return;
        };
        let between: Vec<&Path> = path
            .ancestors()
            .skip(1)
            .take_while(|it| *it != parent)
            .collect();
        for directory in between.into_iter().rev() {
            self.insert(
                directory.into(),
                EntryKind::Directory,
                Entry::Directory(Vec::new()),
            );
        }
        self.insert(path.into(), metadata.file_type().into(), Entry::OnDisk);
    }

    /// An error if a file that was asked for could not be given. A check passes over unreadable context.
    pub fn verify_reads(&self) -> Result<(), String> {
        self.missing
            .get()
            .map_or(Ok(()), |path| Err(self.lacks(path)))
    }

    fn lacks(&self, path: &Path) -> String {
        format!(
            "this partial clone lacks the content of `{}`, and vpalint fetches nothing; run `git diff --stat {}`, \
             which fetches it, or clone without --filter",
            path.display(),
            self.name
        )
    }

    /// `top` is where the commit has the repository. That is not its place today if it is a submodule that has moved.
    fn add_tree(&mut self, repository: Repository, commit: &str, top: &Path) -> Result<(), String> {
        let tree = repository
            .tree(commit, top)
            .map_err(|why| format!("{}\n{why}", self.lacks(top)))?;
        let today = repository.index()?;
        let mut ignored = if top == repository.root {
            repository.ignored()?
        } else {
            Vec::new()
        };
        ignored.push(top.join(".git"));
        let index = self.repositories.len();
        self.repositories.push(repository);
        // A sparse checkout of the commit would leave the same files out.
        for TreeEntry { path, mode, id } in tree
            .into_iter()
            .filter(|entry| !today.left_out.contains(&entry.path))
        {
            match mode {
                Mode::File => self.insert(
                    path,
                    EntryKind::File,
                    Entry::File {
                        repository: index,
                        id,
                    },
                ),
                Mode::Link => {
                    let target = self.repositories[index]
                        .read(&id)
                        .map_err(|_| self.lacks(&path))?;
                    self.insert(path, EntryKind::Link, Entry::Link(path_of(&target)));
                }
                Mode::Directory => {
                    self.insert(path, EntryKind::Directory, Entry::Directory(Vec::new()))
                }
                Mode::Submodule => {
                    self.insert(
                        path.clone(),
                        EntryKind::Directory,
                        Entry::Directory(Vec::new()),
                    );
                    self.add_submodule(&path, &id, &today.submodules)?;
                }
            }
        }
        ignored.iter().for_each(|path| self.borrow_ignored(path));
        Ok(())
    }

    /// One that is not checked out is empty in the working tree too. One that has moved is known by its commit.
    fn add_submodule(
        &mut self,
        path: &Path,
        commit: &str,
        submodules_today: &[PathBuf],
    ) -> Result<(), String> {
        let is_checked_out = |path: &Path| Disk.exists(&path.join(".git"));
        if is_checked_out(path) {
            let repository = Repository::around(path)?;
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
            let repository = Repository::around(today)?;
            if repository.commit(commit).is_some() {
                return self.add_tree(repository, commit, path);
            }
        }
        Ok(())
    }

    /// Git names a directory if all that it holds today is ignored, and the commit may have had more in it.
    fn borrow_ignored(&mut self, path: &Path) {
        if let Some(Entry::Directory(_)) = self.entries.get(path) {
            Disk.list(path)
                .into_iter()
                .flatten()
                .for_each(|(name, _)| self.borrow_ignored(&path.join(name)));
        }
        self.borrow_from_disk(path);
    }

    fn insert(&mut self, path: PathBuf, kind: EntryKind, entry: Entry) {
        if let Some(Entry::Directory(listing)) = self.entries.get_mut(paths::directory_of(&path)) {
            listing.extend(path.file_name().map(|name| (name.into(), kind)));
        }
        self.entries.insert(path, entry);
    }

    /// The path without links, and the commit's entry there. `None` stands for the disk.
    fn resolve(&self, path: &Path) -> io::Result<(PathBuf, Option<&Entry>)> {
        match self.entries.get(path) {
            Some(entry @ (Entry::File { .. } | Entry::Directory(_))) => {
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
    ) -> io::Result<(PathBuf, Option<&Entry>)> {
        for component in path.components() {
            match component {
                Component::CurDir => continue,
                Component::ParentDir => drop(at.pop()),
                other => at.push(other),
            }
            let target = match self.entries.get(&at) {
                Some(Entry::Link(target)) => Some(target.clone()),
                Some(Entry::File { .. } | Entry::Directory(_)) => None,
                None if self.is_in_commit(paths::directory_of(&at)) => {
                    return Err(io::ErrorKind::NotFound.into());
                }
                // A link on the disk may lead back into the repository.
                Some(Entry::OnDisk) | None => at.read_link().ok(),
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
            .filter(|it| !matches!(it, Entry::OnDisk));
        Ok((at, entry))
    }

    fn is_in_commit(&self, path: &Path) -> bool {
        matches!(
            self.entries.get(path),
            Some(Entry::Directory(_) | Entry::File { .. })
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
            (path, Some(Entry::File { repository, id })) => {
                let read = self.repositories[*repository].read(id);
                if let Err(ReadError::Io(_)) = read {
                    _ = self.missing.set(path);
                }
                read
            }
            _ => Err(io::Error::from(io::ErrorKind::IsADirectory).into()),
        }
    }

    fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        match self.resolve(path)? {
            (path, None) => Disk.kind(&path),
            (_, Some(Entry::Directory(_))) => Ok(EntryKind::Directory),
            _ => Ok(EntryKind::File),
        }
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
        match self.resolve(directory)? {
            (path, None) => Disk.list(&path),
            (_, Some(Entry::Directory(listing))) => Ok(listing.clone()),
            _ => Err(io::ErrorKind::NotADirectory.into()),
        }
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let (path, entry) = self.resolve(path).ok()?;
        (entry.is_some() || Disk.exists(&path)).then_some(path)
    }
}
