//! Names a chart that lies outside the repository, in one form for every tool that can refer to it.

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
        let oci = |url| ChartAddress::Oci { url, digest: None };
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
        RemoteChart {
            address,
            version: version.filter(|text| !text.is_empty()).map(String::from),
        }
    }

    /// Gives the last part of the address, which by convention is the chart's name.
    pub fn name(&self) -> &str {
        let text = match &self.address {
            ChartAddress::Repository { name, .. } | ChartAddress::Unlocated { name } => name,
            ChartAddress::Oci { url, .. } | ChartAddress::Archive { url } => url,
            ChartAddress::Git { path, .. } => path,
        };
        text.trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or(text)
    }
}
