//! Reads a repository's objects through the `git` program. No call writes anything or opens a
//! connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::file::{MAX_FILE_BYTES, ReadError};

/// A git hook sets these variables for its own repository. They are removed, because a submodule is
/// another repository.
pub const HOOK_VARIABLES: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
];

pub struct GitRepository {
    /// The top of the working tree.
    pub root: PathBuf,
    /// The pipes of the one `git cat-file --batch` process that serves every read.
    objects: Mutex<(ChildStdin, BufReader<ChildStdout>)>,
    reader: Child,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TreeEntryMode {
    File,
    Directory,
    Link,
    Submodule,
}

pub struct TreeEntry {
    pub path: PathBuf,
    pub mode: TreeEntryMode,
    pub id: String,
}

#[derive(Default)]
pub struct GitIndex {
    /// The files that a sparse checkout leaves out of the working tree.
    pub left_out: FxHashSet<PathBuf>,
    pub submodules: Vec<PathBuf>,
}

impl GitRepository {
    pub fn around(directory: &Path) -> Result<GitRepository, String> {
        let top = run(directory, &["rev-parse", "--show-toplevel"])?;
        let root = dunce::canonicalize(path_of(top.strip_suffix(b"\n").unwrap_or(&top)));
        let root = root.map_err(|error| error.to_string())?;
        let mut command = git(&root, &["cat-file", "--batch"]);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut reader = command.spawn().map_err(|error| error.to_string())?;
        let pipes = reader
            .stdin
            .take()
            .zip(reader.stdout.take().map(BufReader::new));
        Ok(GitRepository {
            root,
            objects: Mutex::new(pipes.ok_or("git has no pipes")?),
            reader,
        })
    }

    /// Gives the id of the commit that `name` stands for.
    pub fn commit(&self, name: &str) -> Option<String> {
        let verify = |name: &str| {
            let id = run(
                &self.root,
                &["rev-parse", "--verify", "--quiet", "--end-of-options", name],
            )
            .ok()?;
            Some(String::from_utf8_lossy(&id).trim().to_string())
        };
        // This takes two steps. In one step, `^{commit}` would become part of the search text of a
        // name such as `:/fix`.
        verify(&format!("{}^{{commit}}", verify(name)?)).filter(|id| !id.starts_with('^'))
    }

    pub fn is_shallow(&self) -> bool {
        run(&self.root, &["rev-parse", "--is-shallow-repository"])
            .is_ok_and(|output| output.starts_with(b"true"))
    }

    /// Lists a commit as `tree` does, with paths from its top, unless it has more than `most`
    /// entries. A few nested trees can stand for billions, so they are counted first.
    pub fn tree_within(&self, commit: &str, most: usize) -> Result<Vec<TreeEntry>, String> {
        let mut command = git(&self.root, &["ls-tree", "-r", "-t", "-z", commit]);
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut lister = command.spawn().map_err(|error| error.to_string())?;
        let count = lister.stdout.take().map_or(0, |pipe| {
            BufReader::new(pipe).split(0).take(most + 1).count()
        });
        // The pipe is closed by now, which ends git if it has more to list.
        lister.wait().map_err(|error| error.to_string())?;
        if count > most {
            return Err("the commit has too many files".into());
        }
        self.tree(commit, Path::new(""))
    }

    /// Lists all that a commit holds, with each directory before its entries. The paths start at
    /// `top`.
    pub fn tree(&self, commit: &str, top: &Path) -> Result<Vec<TreeEntry>, String> {
        let entry = |record: &[u8]| {
            let (head, path) = record.split_at(memchr::memchr(b'\t', record)?);
            let mut words = std::str::from_utf8(head).ok()?.split(' ');
            let mode = match words.next()? {
                "040000" => TreeEntryMode::Directory,
                "120000" => TreeEntryMode::Link,
                "160000" => TreeEntryMode::Submodule,
                _ => TreeEntryMode::File,
            };
            Some(TreeEntry {
                path: top.join(path_of(&path[1..])),
                mode,
                id: words.nth(1)?.into(),
            })
        };
        let listing = run(
            &self.root,
            &["ls-tree", "-r", "-t", "-z", "--full-tree", commit],
        )?;
        Ok(listing.split(|&byte| byte == 0).filter_map(entry).collect())
    }

    /// Gives the files and whole directories of the working tree that git ignores.
    pub fn ignored(&self) -> Result<Vec<PathBuf>, String> {
        let arguments = [
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ];
        let listing = run(&self.root, &arguments)?;
        let names = listing
            .split(|&byte| byte == 0)
            .filter(|name| !name.is_empty());
        Ok(names
            .map(|name| {
                self.root
                    .join(path_of(name.strip_suffix(b"/").unwrap_or(name)))
            })
            .collect())
    }

    /// Reads from git's index which files a sparse checkout leaves out, and where the submodules
    /// are.
    pub fn index(&self) -> Result<GitIndex, String> {
        let mut index = GitIndex::default();
        let listing = run(&self.root, &["ls-files", "-z", "-t", "--stage"])?;
        // Each record is `TAG MODE ID STAGE`, a tab, and the path.
        for record in listing.split(|&byte| byte == 0) {
            let Some(tab) = memchr::memchr(b'\t', record) else {
                continue;
            };
            let path = || self.root.join(path_of(&record[tab + 1..]));
            if record.starts_with(b"S ") {
                let path = path();
                if path.symlink_metadata().is_err() {
                    index.left_out.insert(path);
                }
            } else if record[1..].starts_with(b" 160000") {
                index.submodules.push(path());
            }
        }
        Ok(index)
    }

    /// Gives the files of a commit that the working tree lacks. A renamed file counts under its old
    /// name.
    pub fn deleted_since(&self, commit: &str) -> Result<Vec<PathBuf>, String> {
        self.differing(&["--diff-filter=D", commit])
    }

    /// Gives the files that may differ between a commit and the working tree. One that was only
    /// touched is among them until git next refreshes its index.
    pub fn changed_since(&self, commit: &str) -> Result<Vec<PathBuf>, String> {
        self.differing(&[commit])
    }

    fn differing(&self, arguments: &[&str]) -> Result<Vec<PathBuf>, String> {
        let arguments = [&["diff-index", "-z", "--name-only"], arguments, &["--"]].concat();
        let listing = run(&self.root, &arguments)?;
        let names = listing
            .split(|&byte| byte == 0)
            .filter(|name| !name.is_empty());
        Ok(names.map(|name| self.root.join(path_of(name))).collect())
    }

    pub fn read(&self, id: &str) -> Result<Vec<u8>, ReadError> {
        let (requests, replies) = &mut *self.objects.lock().unwrap_or_else(PoisonError::into_inner);
        requests.write_all(format!("{id}\n").as_bytes())?;
        // The reply starts with the line `ID TYPE SIZE`, or is `ID missing`.
        let mut header = String::new();
        replies.read_line(&mut header)?;
        let size = header
            .trim_end()
            .split(' ')
            .nth(2)
            .and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or(io::Error::from(io::ErrorKind::NotFound))?;
        if size > MAX_FILE_BYTES {
            io::copy(&mut replies.take(size + 1), &mut io::sink())?;
            return Err(ReadError::TooLarge);
        }
        let mut bytes = vec![0; size as usize + 1];
        replies.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }
}

impl Drop for GitRepository {
    fn drop(&mut self) {
        // `drop` cannot report an error, so a failure to stop the process is ignored.
        self.reader.kill().ok();
        self.reader.wait().ok();
    }
}

pub fn committed_despite_ignore(directory: &Path) -> Result<Vec<PathBuf>, String> {
    let arguments = [
        "-c",
        "core.fsmonitor=false",
        "ls-files",
        "-z",
        "--cached",
        "--ignored",
        "--exclude-per-directory=.gitignore",
    ];
    let listing = run(directory, &arguments)?;
    let names = listing
        .split(|&byte| byte == 0)
        .filter(|name| !name.is_empty());
    Ok(names.map(|name| directory.join(path_of(name))).collect())
}

fn git(directory: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(directory).args(arguments);
    // These variables stop a partial clone from fetching what it lacks. A git that is too old to
    // know the first one obeys the second.
    command
        .env("GIT_NO_LAZY_FETCH", "1")
        .env("GIT_ALLOW_PROTOCOL", "");
    for name in HOOK_VARIABLES {
        command.env_remove(name);
    }
    command
}

/// Runs git and gives its output. If git fails, the error is what it complained of.
fn run(directory: &Path, arguments: &[&str]) -> Result<Vec<u8>, String> {
    let output = git(directory, arguments).stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot run `git` from PATH: {error}"))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(String::from_utf8_lossy(&output.stderr).trim().into())
    }
}

#[cfg(unix)]
pub fn path_of(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes)
        .replace('/', std::path::MAIN_SEPARATOR_STR)
        .into()
}
