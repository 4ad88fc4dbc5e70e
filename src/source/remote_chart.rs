//! Names a chart that lies outside the repository, in one form for every tool that can refer to it.

use super::endpoint::printable_url;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RemoteChart {
    pub address: ChartAddress,
    /// A version, a range of versions or a tag. For a chart in git, it is a branch, a tag or a
    /// commit. `None` asks for the newest.
    pub version: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ChartAddress {
    /// The chart is listed in the `index.yaml` of a Helm repository.
    Repository { url: String, name: String },
    /// The URL ends in the chart's name, as in `oci://registry.example/charts/web`.
    Oci { url: String, digest: Option<String> },
    /// The chart is a folder in a git repository.
    Git { url: String, path: String },
    /// The URL is that of a packed chart.
    Archive { url: String },
    /// Nothing in sight says where the chart is, so only `--chart-dir` can supply it.
    Unlocated { name: String },
}

impl RemoteChart {
    /// Reads a reference as `helm install CHART --repo REPOSITORY --version VERSION` does.
    pub fn new(repository: Option<&str>, chart: &str, version: Option<&str>) -> RemoteChart {
        let mut version = version.filter(|text| !text.is_empty()).map(String::from);
        // The last step of the URL may be `NAME:TAG`, `NAME@DIGEST` or both.
        let mut oci = |url: String| {
            let (above, last) = url.rsplit_once('/').unwrap_or_default();
            let (tagged, digest) = last.split_once('@').unzip();
            let tagged = tagged.unwrap_or(last);
            let (name, tag) = tagged.split_once(':').unzip();
            version = version.take().or(tag.map(String::from));
            ChartAddress::Oci {
                url: format!("{above}/{}", name.unwrap_or(tagged)),
                digest: digest.map(String::from),
            }
        };
        let address = match repository.map(|url| url.trim_end_matches('/')) {
            _ if chart.starts_with("oci://") => oci(chart.into()),
            _ if chart.contains("://") => ChartAddress::Archive { url: chart.into() },
            Some(url) if url.starts_with("oci://") => oci(format!("{url}/{chart}")),
            Some(url) if url.contains("://") => ChartAddress::Repository {
                url: url.into(),
                name: chart.into(),
            },
            _ => ChartAddress::Unlocated { name: chart.into() },
        };
        RemoteChart { address, version }
    }

    pub fn url(&self) -> Option<&str> {
        match &self.address {
            ChartAddress::Repository { url, .. }
            | ChartAddress::Oci { url, .. }
            | ChartAddress::Git { url, .. }
            | ChartAddress::Archive { url } => Some(url),
            ChartAddress::Unlocated { .. } => None,
        }
    }

    /// Says which chart this is, in words that hold no credentials.
    pub fn describe(&self) -> String {
        let url = printable_url(self.url().unwrap_or_default());
        let version = self.version.as_deref().unwrap_or("newest");
        match &self.address {
            ChartAddress::Repository { name, .. } => format!("{name} {version} from {url}"),
            ChartAddress::Oci {
                digest: Some(digest),
                ..
            } => format!("{url}@{digest}"),
            ChartAddress::Oci { .. } => format!("{url} {version}"),
            ChartAddress::Git { path, .. } => {
                format!(
                    "{url}//{path} at {}",
                    self.version.as_deref().unwrap_or("HEAD")
                )
            }
            ChartAddress::Archive { .. } => url,
            ChartAddress::Unlocated { name } => format!("{name} {version}"),
        }
    }

    /// Gives the last part of the address, which by convention is the chart's name.
    pub fn name(&self) -> &str {
        let text = match &self.address {
            ChartAddress::Repository { name, .. } | ChartAddress::Unlocated { name } => name,
            ChartAddress::Oci { url, .. } | ChartAddress::Archive { url } => url,
            // The chart is the whole repository.
            ChartAddress::Git { url, path } if path.trim_matches(['.', '/']).is_empty() => {
                url.trim_end_matches('/').trim_end_matches(".git")
            }
            ChartAddress::Git { path, .. } => path,
        };
        text.trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or(text)
    }
}
