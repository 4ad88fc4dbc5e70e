//! Decides for each reference whether it needs a download, and which kind.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::chart_archive::add_chart;
use super::checkout::{Checkouts, GitFolder, inner_path};
use super::client::Client;
use super::download::{Login, Reply, download};
use super::entries::{Entries, safe_file_name, write_file};
use super::helm_repository::HelmRepositories;
use super::policy::{GIT, HostPolicy, OCI, WEB};
use super::registry;
use crate::source::{
    Cache, CacheRecord, ChartAddress, Remote, RemoteBase, RemoteChart, names_manifest,
    printable_url, sha256_hex,
};

/// How many references are fetched at once. The threads only wait for programs.
const WORKERS: usize = 8;

pub struct Fetcher {
    cache: Cache,
    client: Client,
    is_dry_run: bool,
    repositories: HelmRepositories,
    checkouts: Checkouts,
}

/// What became of a reference. A name is that of the entry, such as `web@1.2.3`.
pub enum Outcome {
    Fetched(String),
    Cached(String),
    /// The server has no such schema.
    Absent,
    /// A schema location was noted. Its schemas are references of their own.
    Noted,
    /// A real run would fetch it.
    NotCached,
    Failed(String),
}

impl Fetcher {
    pub fn new(
        cache: Cache,
        policy: HostPolicy,
        time_limit: Duration,
        is_dry_run: bool,
    ) -> Fetcher {
        Fetcher {
            client: Client {
                policy,
                entries: Entries::new(cache.folder()),
                time_limit,
            },
            cache,
            is_dry_run,
            repositories: HelmRepositories::default(),
            checkouts: Checkouts::default(),
        }
    }

    /// Gives the outcomes in the order of the references.
    pub fn fetch_all(&self, remotes: &[&Remote]) -> Vec<Outcome> {
        let next = AtomicUsize::new(0);
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::scope(|scope| {
            for _ in 0..WORKERS.min(remotes.len()) {
                scope.spawn(|| {
                    loop {
                        let index = next.fetch_add(1, Ordering::Relaxed);
                        let Some(remote) = remotes.get(index) else {
                            break;
                        };
                        let outcome = self.fetch(remote).unwrap_or_else(Outcome::Failed);
                        // The receiver outlives the threads, so this cannot fail.
                        sender.send((index, outcome)).ok();
                    }
                });
            }
        });
        let mut outcomes: Vec<_> = receiver.try_iter().collect();
        outcomes.sort_by_key(|(index, _)| *index);
        outcomes.into_iter().map(|(_, outcome)| outcome).collect()
    }

    fn fetch(&self, remote: &Remote) -> Result<Outcome, String> {
        self.judge(remote)?;
        let outcome_of = |record: CacheRecord, with_name: fn(String) -> Outcome| match record.path {
            Some(path) => with_name(path.split('/').nth(1).unwrap_or_default().into()),
            None if matches!(remote, Remote::SchemaLocation(_)) => Outcome::Noted,
            None => Outcome::Absent,
        };
        match self.cache.record(remote) {
            Some(record) if record.is_fixed || self.is_dry_run => {
                Ok(outcome_of(record, Outcome::Cached))
            }
            None if self.is_dry_run => Ok(Outcome::NotCached),
            _ => {
                let record = self.download(remote)?;
                self.client.entries.record(remote, &record)?;
                Ok(outcome_of(record, Outcome::Fetched))
            }
        }
    }

    /// Refuses what can be refused without a connection, so that a dry run tells it too.
    fn judge(&self, remote: &Remote) -> Result<(), String> {
        let mut revision = None;
        let schemes = match remote {
            Remote::Chart(chart) => {
                revision.clone_from(&chart.version);
                match &chart.address {
                    ChartAddress::Oci { .. } => OCI,
                    ChartAddress::Git { path, .. } => inner_path(path).map(|_| GIT)?,
                    _ => WEB,
                }
            }
            Remote::Base(written) => {
                if let Some(base) = RemoteBase::parse(written) {
                    inner_path(&base.path)?;
                    revision = base.revision;
                }
                GIT
            }
            Remote::File(_) | Remote::Schema(_) | Remote::SchemaLocation(_) => WEB,
        };
        if revision.is_some_and(|text| text.starts_with('-') || text.contains(char::is_control)) {
            return Err("refused: that is no version and no name of a branch".into());
        }
        self.client
            .policy
            .admit(&remote.url().unwrap_or_default(), schemes)?;
        Ok(())
    }

    fn download(&self, remote: &Remote) -> Result<CacheRecord, String> {
        let nothing = |is_fixed| CacheRecord {
            path: None,
            is_fixed,
        };
        match remote {
            Remote::Chart(chart) => self.download_chart(chart),
            Remote::Base(written) => self.download_base(written),
            Remote::File(url) => self.add_file(url, &self.get(url)?.into_body()?),
            Remote::Schema(url) => match self.get(url)? {
                reply if reply.is_not_found() => Ok(nothing(false)),
                reply => self.add_file(url, &reply.into_body()?),
            },
            Remote::SchemaLocation(_) => Ok(nothing(true)),
        }
    }

    fn download_chart(&self, chart: &RemoteChart) -> Result<CacheRecord, String> {
        let client = &self.client;
        let version = chart.version.as_deref();
        match &chart.address {
            ChartAddress::Repository { url, name } => {
                self.repositories.fetch(client, url, name, version)
            }
            ChartAddress::Oci { url, digest } => {
                registry::fetch(client, url, version, digest.as_deref())
            }
            ChartAddress::Git { url, path } => {
                let folder = GitFolder {
                    url,
                    revision: version,
                    path,
                };
                self.checkouts.fetch_chart(client, &folder)
            }
            ChartAddress::Archive { url } => {
                let path = add_chart(&client.entries, &self.get(url)?.into_body()?)?;
                // A URL that names the chart's version is not expected to change.
                let is_fixed = path
                    .rsplit_once('@')
                    .is_some_and(|(_, own)| url.contains(own));
                Ok(CacheRecord {
                    path: Some(path),
                    is_fixed,
                })
            }
            ChartAddress::Unlocated { .. } => Err("nothing says where the chart is".into()),
        }
    }

    /// Tries the URL as a file and then as a repository, as kustomize does.
    fn download_base(&self, written: &str) -> Result<CacheRecord, String> {
        let as_file = || {
            let bytes = self.get(written)?.into_body()?;
            // A git server answers with a page for people.
            if bytes.trim_ascii_start().starts_with(b"<") {
                return Err("the reply is a web page, and no manifest".into());
            }
            self.add_file(written, &bytes)
        };
        let as_repository = |base: &RemoteBase| {
            let folder = GitFolder {
                url: &base.repository,
                revision: base.revision.as_deref(),
                path: &base.path,
            };
            self.checkouts
                .fetch(&self.client, &folder, base.has_submodules)
        };
        match RemoteBase::parse(written) {
            Some(base) if base.is_surely_git => as_repository(&base),
            Some(base) if !names_manifest(written) => as_file().or_else(|why_no_file| {
                as_repository(&base)
                    .map_err(|why| format!("as a file, {why_no_file}; as a repository, {why}"))
            }),
            _ => as_file(),
        }
    }

    fn get(&self, url: &str) -> Result<Reply, String> {
        download(&self.client, url, &Login::default())
    }

    /// Adds a file as `HOST/NAME`. Nothing says that a URL keeps its content, so it is not fixed.
    fn add_file(&self, url: &str, bytes: &[u8]) -> Result<CacheRecord, String> {
        let host = self.client.policy.admit(url, WEB)?.host;
        let url = printable_url(url);
        let name = safe_file_name(url.rsplit('/').next().unwrap_or_default());
        let identity = format!("{url}\n{}", sha256_hex(bytes));
        let fill = |top: &std::path::Path| write_file(&top.join(&name), bytes);
        let entry = self.client.entries.add(&identity, &host, fill)?;
        Ok(CacheRecord {
            path: Some(format!("{entry}/{name}")),
            is_fixed: false,
        })
    }
}
