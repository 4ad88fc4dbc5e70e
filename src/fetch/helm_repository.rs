//! Downloads a chart that the `index.yaml` of a Helm repository lists.
//!
//! `helm pull` would follow an index or a redirect to any host, so curl makes both requests.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use url::Url;

use super::chart_archive::{add_chart, has_digest};
use super::client::Client;
use super::download::{Login, download};
use super::helm_logins::HelmLogins;
use super::memo::Memo;
use super::policy::WEB;
use super::registry;
use crate::render::helm::Chart;
use crate::source::{CacheRecord, Endpoint, SourceFile, printable_url};

#[derive(Default)]
pub struct HelmRepositories {
    indexes: Memo<Arc<Index>>,
    logins: OnceLock<HelmLogins>,
}

#[derive(Deserialize)]
struct Index {
    entries: BTreeMap<String, Option<Vec<Option<IndexEntry>>>>,
}

#[derive(Deserialize)]
struct IndexEntry {
    version: Option<String>,
    urls: Option<Vec<String>>,
    digest: Option<String>,
}

impl HelmRepositories {
    pub fn fetch(
        &self,
        client: &Client,
        url: &str,
        name: &str,
        wanted: Option<&str>,
    ) -> Result<CacheRecord, String> {
        let repository = client.policy.admit(url, WEB)?;
        let index = self.indexes.get(url, || self.index(client, &repository))?;
        let listed = index
            .entries
            .get(name)
            .ok_or("the index has no such chart")?;
        let listed: Vec<&IndexEntry> = listed.iter().flatten().flatten().collect();
        let versions = listed.iter().filter_map(|entry| entry.version.as_deref());
        let version = Chart::choose_version(versions, wanted);
        let entry = listed
            .iter()
            .find(|entry| version.is_some() && entry.version.as_deref() == version)
            .ok_or("the index has no version of the chart that fits")?;
        let bytes = self.archive(client, &repository, entry)?;
        Ok(CacheRecord {
            path: Some(add_chart(&client.entries, &bytes)?),
            is_fixed: wanted
                .is_some_and(|wanted| version == Some(wanted) || registry::is_one_version(wanted)),
        })
    }

    fn login(&self, client: &Client, repository: &Endpoint, target: &Endpoint) -> Login {
        let logins = self.logins.get_or_init(|| HelmLogins::read(client));
        logins.login(repository, target)
    }

    fn index(&self, client: &Client, repository: &Endpoint) -> Result<Arc<Index>, String> {
        let login = self.login(client, repository, repository);
        let url = resolve(repository, "index.yaml")?;
        let bytes = download(client, &url, &login)?.into_body()?;
        let text = SourceFile::decode(&bytes).map_err(|error| error.to_string())?;
        // Some servers write the index as JSON. The parser's message could quote a login page.
        let index = serde_json::from_str(&text).or_else(|_| serde_yaml::from_str(&text));
        let index = index.map_err(|_| format!("{} is no index of charts", printable_url(&url)))?;
        Ok(Arc::new(index))
    }

    fn archive(
        &self,
        client: &Client,
        repository: &Endpoint,
        entry: &IndexEntry,
    ) -> Result<Vec<u8>, String> {
        let written = entry.urls.iter().flatten().next();
        let url = resolve(
            repository,
            written.ok_or("the index has no URL for the chart")?,
        )?;
        let about_url = |why| format!("the index names {}: {why}", printable_url(&url));
        let (bytes, manifest_digest) = if url.starts_with("oci://") {
            let pulled = registry::pull(client, &url, entry.version.as_deref(), None);
            pulled.map_err(about_url)?
        } else {
            let target = client.policy.admit(&url, WEB).map_err(about_url)?;
            let login = self.login(client, repository, &target);
            (download(client, &url, &login)?.into_body()?, None)
        };
        match entry.digest.as_deref() {
            None | Some("") => Ok(bytes),
            // For a chart in a registry, an index may state the digest of its manifest.
            Some(digest) if has_digest(&bytes, digest) => Ok(bytes),
            Some(digest) if manifest_digest.as_deref() == Some(digest) => Ok(bytes),
            Some(_) => Err("the archive does not have the digest that the index states".into()),
        }
    }
}

/// Resolves a URL of the index as Helm does: a relative one keeps the query of the repository.
fn resolve(repository: &Endpoint, reference: &str) -> Result<String, String> {
    if reference.contains("://") {
        return Ok(reference.into());
    }
    let join = || {
        let mut base = Url::parse(&repository.url)?;
        base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
        let mut joined = base.join(reference)?;
        if base.query().is_some() {
            joined.set_query(base.query());
        }
        Ok::<String, url::ParseError>(joined.into())
    };
    join().map_err(|error| format!("the index has a malformed URL: {error}"))
}
