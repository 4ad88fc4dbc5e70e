//! Writes the files of a commit into the cache.
//!
//! `git checkout` is not used. It would run the filters that the commit's `.gitattributes` names,
//! take submodules from any host, and make links that lead anywhere.

use std::path::{Component, Path, PathBuf};

use super::client::Client;
use super::entries::{write_file, write_links};
use super::git::{GitClone, ResolvedRevision};
use super::memo::Memo;
use super::program::MOST_FOLDER_BYTES;
use crate::source::{CacheRecord, Disk, FileSystem, TreeEntryMode, path_of, printable_url};

const MOST_FILES: usize = 250_000;
const MOST_SUBMODULES: usize = 64;

#[derive(Default)]
pub struct Checkouts(Memo<CacheRecord>);

/// A folder in a git repository.
pub struct GitFolder<'a> {
    pub url: &'a str,
    pub revision: Option<&'a str>,
    pub path: &'a str,
}

impl Checkouts {
    /// Fetches a chart. Submodules are fetched only if the chart lies in one, or holds one.
    pub fn fetch_chart(&self, client: &Client, folder: &GitFolder) -> Result<CacheRecord, String> {
        let path = inner_path(folder.path)?;
        let commit = self.commit(client, folder, false)?;
        let top = client
            .entries
            .path_of(commit.path.as_deref().unwrap_or_default())?;
        let declarations = Disk.read_text(&top.join(".gitmodules")).unwrap_or_default();
        let overlaps = |line: &str| {
            line.split_once('=').is_some_and(|(key, value)| {
                let submodule = Path::new(value.trim());
                key.trim() == "path"
                    && (submodule.starts_with(&path) || Path::new(&path).starts_with(submodule))
            })
        };
        self.fetch(client, folder, declarations.lines().any(overlaps))
    }

    pub fn fetch(
        &self,
        client: &Client,
        folder: &GitFolder,
        with_submodules: bool,
    ) -> Result<CacheRecord, String> {
        let path = inner_path(folder.path)?;
        let commit = self.commit(client, folder, with_submodules)?;
        let found = format!("{}/{path}", commit.path.unwrap_or_default());
        if !Disk.exists(&client.entries.path_of(&found)?) {
            return Err(format!("the repository has no `{path}` at that revision"));
        }
        Ok(CacheRecord {
            path: Some(found.trim_end_matches('/').into()),
            is_fixed: commit.is_fixed,
        })
    }

    /// Gives the entry of the whole commit, which all folders of that commit share.
    fn commit(
        &self,
        client: &Client,
        folder: &GitFolder,
        with_submodules: bool,
    ) -> Result<CacheRecord, String> {
        let key = format!("{}\n{:?}\n{with_submodules}", folder.url, folder.revision);
        self.0.get(&key, || {
            let mut clone = GitClone::new(client, folder.url)?;
            let url = clone.endpoint.url.clone();
            let revision = clone.resolve(folder.revision)?;
            let identity = format!("{url}\n{}\n{with_submodules}", revision.commit);
            let name = format!("{}@{}", repository_name(&url), revision.label);
            let path = client.entries.add(&identity, &name, |top| {
                let mut writer = TreeWriter {
                    client,
                    with_submodules,
                    files: 0,
                    bytes: 0,
                    submodules: 0,
                    links: Vec::new(),
                };
                writer.write_commit(clone, &revision, top)?;
                write_links(top, &writer.links)
            })?;
            Ok(CacheRecord {
                path: Some(path),
                is_fixed: revision.is_fixed,
            })
        })
    }
}

fn repository_name(url: &str) -> String {
    let url = printable_url(url);
    let last_step = url.trim_end_matches('/').rsplit(['/', ':']).next();
    last_step
        .unwrap_or_default()
        .trim_end_matches(".git")
        .into()
}

/// Removes `.` and `..` from a path within a repository. Fails if the path leaves the repository.
pub fn inner_path(written: &str) -> Result<String, String> {
    let mut steps = Vec::new();
    for step in written.split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." => {
                steps
                    .pop()
                    .ok_or("refused: the path leaves its repository")?;
            }
            _ => steps.push(step),
        }
    }
    Ok(steps.join("/"))
}

/// Writes a commit and its submodules, and holds all of them together to the limits.
struct TreeWriter<'a> {
    client: &'a Client,
    with_submodules: bool,
    files: usize,
    bytes: u64,
    submodules: usize,
    /// The path and the target of each link. They are made last.
    links: Vec<(PathBuf, PathBuf)>,
}

impl TreeWriter<'_> {
    fn write_commit(
        &mut self,
        mut clone: GitClone,
        revision: &ResolvedRevision,
        top: &Path,
    ) -> Result<(), String> {
        let (repository, commit) = clone.fetch(revision)?;
        let tree = repository.tree_within(&commit, MOST_FILES - self.files)?;
        self.files += tree.len();
        let mut submodules = Vec::new();
        for entry in tree {
            let is_plain = |step: Component| matches!(step, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
            if !entry.path.components().all(is_plain) {
                return Err(format!(
                    "the commit has the unsafe path `{}`",
                    entry.path.display()
                ));
            }
            let mut read = || {
                let failure = |error| format!("`{}`: {error}", entry.path.display());
                let bytes = repository.read(&entry.id).map_err(failure)?;
                self.bytes += bytes.len() as u64;
                if self.bytes > MOST_FOLDER_BYTES {
                    return Err("the commit holds more than 1 GiB".to_string());
                }
                Ok(bytes)
            };
            match entry.mode {
                TreeEntryMode::File => write_file(&top.join(&entry.path), &read()?)?,
                TreeEntryMode::Link => {
                    let target = path_of(&read()?);
                    self.links.push((top.join(&entry.path), target));
                }
                TreeEntryMode::Submodule if self.with_submodules => submodules.push(entry),
                TreeEntryMode::Submodule | TreeEntryMode::Directory => {}
            }
        }
        if submodules.is_empty() || !Disk.has_file(&top.join(".gitmodules")) {
            return Ok(());
        }
        let urls = clone.submodule_urls(&commit)?;
        for submodule in submodules {
            let path = submodule.path.to_string_lossy().replace('\\', "/");
            if let Some(url) = urls.get(&path) {
                self.write_submodule(url, &submodule.id, &top.join(&submodule.path))
                    .map_err(|why| format!("the submodule `{path}`: {why}"))?;
            }
        }
        Ok(())
    }

    fn write_submodule(&mut self, url: &str, commit: &str, top: &Path) -> Result<(), String> {
        self.submodules += 1;
        if self.submodules > MOST_SUBMODULES {
            return Err("there are more than 64 submodules".into());
        }
        let clone = GitClone::new(self.client, url)?;
        self.write_commit(clone, &ResolvedRevision::of_commit(commit), top)
    }
}
