//! Finds the commit that a revision stands for on a git server, and downloads it.

use std::collections::BTreeMap;
use std::path::Path;

use tempfile::TempDir;

use super::client::Client;
use super::download::{Login, download};
use super::policy::GIT;
use super::program::Program;
use crate::render::helm::Chart;
use crate::source::{Endpoint, GitRepository, HOOK_VARIABLES, Scheme};

const DISCOVERY_PATH: &str = "/info/refs?service=git-upload-pack";
/// The length of a commit's id in a report.
const SHORT_ID: usize = 12;

/// A new, empty repository on the disk, and the server that it fetches from.
pub struct GitClone<'a> {
    client: &'a Client,
    pub endpoint: Endpoint,
    folder: TempDir,
}

pub struct ResolvedRevision {
    /// The commit's id. It is short only if the repository's text gave it so.
    pub commit: String,
    /// The ref that leads to the commit, if the revision is no commit itself.
    reference: Option<String>,
    /// The tag, or else the start of the commit's id.
    pub label: String,
    pub is_fixed: bool,
}

impl ResolvedRevision {
    pub fn of_commit(id: &str) -> ResolvedRevision {
        ResolvedRevision {
            commit: id.to_lowercase(),
            reference: None,
            label: id.chars().take(SHORT_ID).collect(),
            is_fixed: true,
        }
    }
}

impl<'a> GitClone<'a> {
    pub fn new(client: &'a Client, url: &str) -> Result<GitClone<'a>, String> {
        let clone = GitClone {
            client,
            endpoint: client.policy.admit(url, GIT)?,
            folder: client.entries.scratch()?,
        };
        // An empty template brings no hooks.
        clone.run(&["init", "--quiet", "--template="])?;
        Ok(clone)
    }

    /// Resolves a branch, a tag, a commit or a range of versions among the tags. `None` is the
    /// default branch.
    pub fn resolve(&mut self, revision: Option<&str>) -> Result<ResolvedRevision, String> {
        let name = revision.unwrap_or("HEAD");
        if is_hex(name) && name.len() == 40 {
            return Ok(ResolvedRevision::of_commit(name));
        }
        let full_name = format!("refs/{}", name.strip_prefix("refs/").unwrap_or(name));
        let patterns = ["HEAD", "refs/tags/*", "refs/heads/*", &full_name];
        let listing = self.contact(&["ls-remote"], &patterns)?;
        let commits = commits_by_reference(&listing);
        let resolved = |reference: &str, is_named: bool| {
            let of_commit = ResolvedRevision::of_commit(commits.get(reference)?);
            let tag = reference.strip_prefix("refs/tags/");
            Some(ResolvedRevision {
                reference: Some(reference.into()),
                label: tag.map_or(of_commit.label, String::from),
                is_fixed: is_named && tag.is_some(),
                commit: of_commit.commit,
            })
        };
        let spellings = [
            name.into(),
            full_name.clone(),
            format!("refs/tags/{name}"),
            format!("refs/heads/{name}"),
        ];
        if let Some(found) = spellings
            .iter()
            .find_map(|spelling| resolved(spelling, true))
        {
            return Ok(found);
        }
        if is_hex(name) && name.len() >= 7 {
            return Ok(ResolvedRevision::of_commit(name));
        }
        let tags = commits
            .keys()
            .filter_map(|name| name.strip_prefix("refs/tags/"));
        Chart::choose_version(tags, revision)
            .filter(|_| revision.is_some())
            .and_then(|tag| resolved(&format!("refs/tags/{tag}"), false))
            .ok_or(format!("the repository has no branch or tag `{name}`"))
    }

    /// Downloads the commit. Gives the repository that holds it, and its whole id.
    pub fn fetch(
        &mut self,
        revision: &ResolvedRevision,
    ) -> Result<(GitRepository, String), String> {
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        let wanted = revision.reference.as_ref().unwrap_or(&revision.commit);
        let shallow = self.contact(&[&fetch[..], &["--depth=1"]].concat(), &[wanted]);
        match shallow {
            // A short id cannot be asked for, and some servers give no commit by its id.
            Err(why) if revision.reference.is_none() && !why.contains("took more than") => self
                .contact(
                    &fetch,
                    &["refs/heads/*:refs/all/*", "refs/tags/*:refs/tags/*"],
                ),
            outcome => outcome,
        }?;
        let repository = GitRepository::around(self.folder.path())?;
        let commit = repository
            .commit(&revision.commit)
            .ok_or(format!("the repository has no commit {}", revision.commit))?;
        Ok((repository, commit))
    }

    /// Gives the URL of each submodule that the commit declares, by its path.
    pub fn submodule_urls(&self, commit: &str) -> Result<BTreeMap<String, String>, String> {
        let blob = format!("--blob={commit}:.gitmodules");
        let listing = self.run(&["config", "--no-includes", "--null", "--list", &blob])?;
        let settings: BTreeMap<&str, &str> = listing
            .split('\0')
            .filter_map(|setting| setting.split_once('\n'))
            .collect();
        let mut urls = BTreeMap::new();
        for (key, path) in &settings {
            if let Some(section) = key.strip_suffix(".path")
                && let Some(url) = settings.get(format!("{section}.url").as_str())
            {
                urls.insert(path.to_string(), resolve_relative(&self.url(), url));
            }
        }
        Ok(urls)
    }

    /// Gives the URL with the credentials that the repository's text put in it.
    fn url(&self) -> String {
        let Endpoint {
            url, credentials, ..
        } = &self.endpoint;
        match credentials {
            Some(credentials) => url.replacen("://", &format!("://{credentials}@"), 1),
            None => url.clone(),
        }
    }

    /// Runs a command of git that takes the server's URL. git follows no redirect, because it would
    /// follow one to any host. After a redirect, curl finds the new place under the policy.
    fn contact(&mut self, command: &[&str], references: &[&str]) -> Result<String, String> {
        let run =
            |clone: &GitClone| clone.run(&[command, &["--", &clone.url()], references].concat());
        match run(self) {
            Err(why)
                if why.contains("returned error: 30") && self.endpoint.scheme != Scheme::Ssh =>
            {
                let discovery = format!("{}{DISCOVERY_PATH}", self.url().trim_end_matches('/'));
                let moved = download(self.client, &discovery, &Login::default())?.endpoint;
                let url = moved.url.strip_suffix(DISCOVERY_PATH).ok_or(why)?.into();
                let keeps_credentials = moved.has_origin_of(&self.endpoint);
                let credentials = self.endpoint.credentials.take();
                self.endpoint = moved;
                self.endpoint.url = url;
                self.endpoint.credentials = credentials.filter(|_| keeps_credentials);
                run(self)
            }
            outcome => outcome,
        }
    }

    fn run(&self, arguments: &[&str]) -> Result<String, String> {
        let mut git = unattended_git(self.client, self.folder.path());
        git.command.args(arguments);
        Ok(String::from_utf8_lossy(&git.run()?.stdout).into())
    }
}

/// Prepares a git that asks no question, and that does nothing but what it is told.
fn unattended_git<'a>(client: &Client, folder: &'a Path) -> Program<'a> {
    let mut git = client.program("git");
    git.folder = Some(folder);
    let stall = format!("http.lowSpeedTime={}", client.stall_seconds());
    let settings = [
        "http.followRedirects=false",
        "http.lowSpeedLimit=1",
        &stall,
        "maintenance.auto=false",
        "gc.auto=0",
        // One pack is quicker to write, and to measure, than a file for each object.
        "fetch.unpackLimit=1",
    ];
    git.command.arg("-C").arg(folder);
    for setting in settings {
        git.command.args(["-c", setting]);
    }
    // In a git hook, these would have git fetch into the user's repository.
    for name in HOOK_VARIABLES {
        git.command.env_remove(name);
    }
    git.command
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GCM_INTERACTIVE", "never")
        // ssh then puts every question to a program that says no, and not to the terminal.
        .env("SSH_ASKPASS", "false")
        .env("SSH_ASKPASS_REQUIRE", "force")
        // A redirect is recognized by git's message in English.
        .env("LC_ALL", "C");
    git
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Reads the output of `git ls-remote`. An annotated tag is followed there by `TAG^{}`, which has
/// the commit.
fn commits_by_reference(listing: &str) -> BTreeMap<&str, &str> {
    let mut commits = BTreeMap::new();
    for (id, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
        if is_hex(id) && (name == "HEAD" || name.starts_with("refs/")) && !name.contains(':') {
            commits.insert(name.trim_end_matches("^{}"), id);
        }
    }
    commits
}

/// Resolves a submodule's URL such as `../other.git` against that of its parent.
fn resolve_relative(parent: &str, url: &str) -> String {
    if !url.starts_with("./") && !url.starts_with("../") {
        return url.into();
    }
    let mut resolved = parent.trim_end_matches('/').to_string();
    for step in url.split('/') {
        match step {
            "." | "" => {}
            ".." => {
                // The colon of `git@host:path` stays.
                let cut = resolved.rfind('/').or(resolved.find(':').map(|at| at + 1));
                resolved.truncate(cut.unwrap_or(0));
            }
            _ if resolved.ends_with(':') => resolved += step,
            _ => resolved += &format!("/{step}"),
        }
    }
    resolved
}
