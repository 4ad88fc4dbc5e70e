//! Loads the values files that Flux and Argo CD name by a path, for a chart that lies in this
//! repository, in another one, or in a package.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::deploy::sources::chart_finder::ChartFinder;
use crate::render::helm::{Chart, Layer};
use crate::render::{Cause, Unrendered};
use crate::source::{ChartAddress, LoadError, RemoteChart, Span, paths};
use crate::yaml::Node;

pub struct LocatedChart {
    pub chart: Arc<Chart>,
    home: ChartHome,
}

/// Where a chart lies, which decides what the path of a values file counts from.
enum ChartHome {
    /// The chart lies in this repository, which has this top directory.
    Local(PathBuf),
    /// The chart lies in the fetched copy of another repository, which has this top directory.
    Fetched(PathBuf),
    /// The chart lies at this path of another repository. Only the chart's own files are in sight.
    OtherRepository(String),
    /// The chart is a package, with nothing around it.
    Package,
}

impl LocatedChart {
    pub fn local((chart, top): (Arc<Chart>, PathBuf)) -> LocatedChart {
        LocatedChart {
            chart,
            home: ChartHome::Local(top),
        }
    }

    pub fn package(
        finder: ChartFinder,
        remote: &RemoteChart,
        named_at: Span,
    ) -> Result<LocatedChart, Unrendered> {
        Ok(LocatedChart {
            chart: finder.remote(remote, named_at)?,
            home: ChartHome::Package,
        })
    }

    /// Finds the chart at `path` of another git repository. Without a known `url`, or with a
    /// placeholder for the path or the revision, only `--chart-dir` can supply it.
    pub fn in_git(
        finder: ChartFinder,
        url: Option<&str>,
        path: &Node,
        revision: Option<&Node>,
    ) -> Result<LocatedChart, Unrendered> {
        let written = path.text().unwrap_or_default();
        let steps = written.split('/').filter(|step| !matches!(*step, "" | "."));
        let folder = steps.collect::<Vec<_>>().join("/");
        let is_known = !path.unknown && !revision.is_some_and(|node| node.unknown);
        let remote = match url.filter(|_| is_known) {
            Some(url) => RemoteChart {
                address: ChartAddress::Git {
                    url: url.into(),
                    path: folder.clone(),
                },
                version: revision.and_then(Node::scalar_text).map(String::from),
            },
            None => unlocated(&folder, None),
        };
        let chart = finder.remote(&remote, path.head())?;
        let home = match paths::cache_entry_of(&chart.files.directory) {
            Some(top) => ChartHome::Fetched(top.into()),
            None => ChartHome::OtherRepository(folder),
        };
        Ok(LocatedChart { chart, home })
    }

    pub fn is_local(&self) -> bool {
        matches!(self.home, ChartHome::Local(_))
    }

    /// Gives the directory that a path from the top counts from, and that no path may leave. For a
    /// chart whose repository is out of sight, it is the chart's own.
    pub fn top(&self) -> &Path {
        match &self.home {
            ChartHome::Local(top) | ChartHome::Fetched(top) => top,
            _ => &self.chart.files.directory,
        }
    }

    /// Turns a path that counts from the chart, or from the top if it starts with `/`, into one
    /// that counts from [`Self::top`]. The error is the cause for a path that leaves that
    /// directory.
    pub fn below_top(&self, path: &str) -> Result<String, Cause> {
        let top = self.top();
        // A chart of another repository is placed below a made-up top, so that a path which leaves
        // the chart and comes back is followed.
        let directory = match &self.home {
            ChartHome::OtherRepository(folder) => top.join(folder),
            _ => self.chart.files.directory.clone(),
        };
        let bound = match &self.home {
            ChartHome::OtherRepository(_) => &directory,
            _ => top,
        };
        let resolved = match path.strip_prefix('/') {
            Some(path) => paths::resolve(top, path.trim_start_matches('/')),
            None => paths::resolve(&directory, path),
        };
        match &self.home {
            _ if resolved.starts_with(bound) => Ok(paths::display(&resolved, bound)),
            ChartHome::OtherRepository(_) => Err(Cause::HiddenValues),
            _ => Err(Cause::Outside),
        }
    }

    /// Loads the values file at a path that counts from the chart, or from the top if it starts
    /// with `/`. `named_at` is the node that names it.
    pub fn values_file(&self, finder: ChartFinder, path: &str, named_at: &Node) -> Layer {
        if named_at.unknown {
            return Layer::hidden(Cause::Placeholder, named_at.span);
        }
        if path.contains("://") {
            return Layer::of_url(finder.store, path, named_at.span);
        }
        match self.below_top(path) {
            Ok(name) => self.file_below_top(finder, &name, named_at),
            Err(cause) => Layer::hidden(cause, named_at.span),
        }
    }

    /// Loads the values file at a path that counts from [`Self::top`].
    pub fn file_below_top(&self, finder: ChartFinder, name: &str, named_at: &Node) -> Layer {
        if let ChartHome::Local(top) | ChartHome::Fetched(top) = &self.home {
            return finder.values_file(top, top, name, named_at);
        }
        let files = &self.chart.files;
        if !files.may_read(finder.store, &files.directory.join(name)) {
            return Layer::hidden(Cause::Outside, named_at.span);
        }
        match files.load(finder.store, name) {
            Ok(id) => Layer::File(id),
            Err(LoadError::Missing) => Layer::hidden(Cause::Missing, named_at.span),
            Err(LoadError::Outside) => Layer::hidden(Cause::Outside, named_at.span),
            Err(LoadError::Unreadable(why)) => {
                let unrendered = Unrendered::new(Cause::Unreadable, named_at.span);
                Layer::Hidden(unrendered.because(why).into_change())
            }
        }
    }
}

/// Names a chart of a Helm repository or an OCI registry. A placeholder for any part of the
/// reference leaves the chart unlocated, since the newest version would be a guess.
pub fn in_repository(url: Option<&str>, name: &Node, version: Option<&Node>) -> RemoteChart {
    let is_known = !name.unknown && !version.is_some_and(|node| node.unknown);
    let version = version
        .filter(|node| !node.unknown)
        .and_then(Node::scalar_text)
        .filter(|text| text != "*");
    let name = name.text().unwrap_or_default();
    if is_known {
        RemoteChart::new(url, name, version.as_deref())
    } else {
        unlocated(name, version.as_deref())
    }
}

/// Names the chart that is the OCI artifact at `url`. The revision is a tag, a range of versions, a
/// digest, or a tag and a digest joined by `@`.
pub fn in_registry(url: &Node, revision: Option<&Node>) -> RemoteChart {
    let written = revision
        .filter(|node| !node.unknown)
        .and_then(Node::scalar_text)
        .unwrap_or_default();
    let (tag, digest) = match written.split_once('@') {
        Some((tag, digest)) => (tag, Some(digest)),
        None if written.contains(':') => ("", Some(&*written)),
        None => (&*written, None),
    };
    // A tag cannot hold `+`, so Helm writes `_` for it.
    let version = (!matches!(tag, "" | "latest" | "*")).then(|| tag.replace('_', "+"));
    let address = url.text().unwrap_or_default().trim_end_matches('/');
    if url.unknown || !address.starts_with("oci://") || revision.is_some_and(|node| node.unknown) {
        return unlocated(address, version.as_deref());
    }
    RemoteChart {
        address: ChartAddress::Oci {
            url: address.into(),
            digest: digest.map(String::from),
        },
        version,
    }
}

/// Names a chart by the last part of `path` alone.
pub fn unlocated(path: &str, version: Option<&str>) -> RemoteChart {
    let name = path.trim_end_matches('/').rsplit('/').next();
    RemoteChart {
        address: ChartAddress::Unlocated {
            name: name.unwrap_or_default().into(),
        },
        version: version.filter(|text| !text.is_empty()).map(String::from),
    }
}
