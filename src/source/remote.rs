//! Names each thing outside the repository that `vpalint fetch` can bring into the cache.

use super::endpoint::{printable_url, without_credentials};
use super::remote_base::RemoteBase;
use super::remote_chart::{ChartAddress, RemoteChart};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Remote {
    Chart(RemoteChart),
    /// A resource or a component of a kustomization, which is a file or a folder in git.
    Base(String),
    /// A patch or a values file.
    File(String),
    /// The schema of one kind, which a server may well lack.
    Schema(String),
    /// A schema location as the user gives it. The cache only notes that `fetch` has seen it.
    SchemaLocation(String),
}

impl Remote {
    /// Gives the URL that is contacted first, or `None` if nothing says where the thing is.
    pub fn url(&self) -> Option<String> {
        match self {
            Remote::Chart(chart) => chart.url().map(String::from),
            Remote::Base(written) => match RemoteBase::parse(written) {
                Some(base) if base.is_surely_git => Some(base.repository),
                _ => written.contains("://").then(|| written.clone()),
            },
            Remote::File(url) | Remote::Schema(url) | Remote::SchemaLocation(url) => {
                Some(url.clone())
            }
        }
    }

    pub fn may_be_in_git(&self) -> bool {
        match self {
            Remote::Chart(chart) => matches!(chart.address, ChartAddress::Git { .. }),
            other => matches!(other, Remote::Base(_)),
        }
    }

    /// Gives the text that tells this thing from all others. It holds no credentials, so that a new
    /// password finds the old entry. Existing caches depend on its form.
    pub fn identity(&self) -> String {
        let parts: Vec<&str> = match self {
            Remote::Chart(RemoteChart { address, version }) => {
                let version = version.as_deref().unwrap_or_default();
                match address {
                    ChartAddress::Repository { url, name } => {
                        vec!["index", url.trim_end_matches('/'), name, version]
                    }
                    ChartAddress::Oci { url, digest } => {
                        vec!["oci", url, digest.as_deref().unwrap_or_default(), version]
                    }
                    ChartAddress::Git { url, path } => vec!["git", url, path, version],
                    ChartAddress::Archive { url } => vec!["archive", url],
                    ChartAddress::Unlocated { name } => vec!["unlocated", name, version],
                }
            }
            Remote::Base(url) => vec!["base", url],
            Remote::File(url) => vec!["file", url],
            Remote::Schema(url) => vec!["schema", url],
            Remote::SchemaLocation(url) => vec!["location", url],
        };
        without_credentials(&parts.join("\n"))
    }

    /// Says what the thing is, in words that hold no credentials.
    pub fn describe(&self) -> String {
        match self {
            Remote::Chart(chart) => format!("chart {}", chart.describe()),
            Remote::Base(written) => match RemoteBase::parse(written) {
                Some(base) if base.is_surely_git || base.revision.is_some() => {
                    format!("base {}", base.describe())
                }
                _ => format!("resource {}", printable_url(written)),
            },
            Remote::File(url) => format!("file {}", printable_url(url)),
            Remote::Schema(url) => format!("schema {}", printable_url(url)),
            Remote::SchemaLocation(url) => {
                let url = without_credentials(url);
                format!("schema location {}", url.split('?').next().unwrap_or(&url))
            }
        }
    }
}
