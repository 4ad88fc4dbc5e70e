//! Works out where a release's `chart` is: in a folder, in a Helm repository, in a registry or in
//! git.

use std::path::{Path, PathBuf};

use super::fields::{as_boolean, as_string, field};
use super::reader::Reader;
use crate::load::Store;
use crate::render::{Cause, Unrendered};
use crate::source::{ChartAddress, FileId, RemoteChart, Span, paths};
use crate::yaml::Node;

pub enum ChartSource {
    /// A chart, a kustomization or a folder of manifests. The path may not exist.
    Local(PathBuf),
    Remote(RemoteChart),
}

/// Loads the file in which `helmfile deps` pins the versions of a helmfile's charts.
pub fn lock_file(reader: &mut Reader, helmfile: FileId, spec: &Node) -> Option<FileId> {
    let path = reader.store.path(helmfile);
    let name = path.file_name()?.to_str()?.trim_end_matches(".gotmpl");
    let stem = name.trim_end_matches(".yaml").trim_end_matches(".yml");
    let own_name = format!("{stem}.lock");
    let name = spec.str_at("lockFilePath").unwrap_or(&own_name);
    let path = paths::resolve(paths::directory_of(path), name);
    // Most helmfiles have none, so a failure to load is expected.
    let named = Node::string(name, Span::new(helmfile, 0..0));
    let exists = reader.store.file_system().has_file(&path);
    exists.then(|| reader.load(&path, &named).ok())?
}

pub fn locate(
    store: &Store,
    directory: &Path,
    release: &Node,
    repositories: &[Node],
    lock: Option<FileId>,
) -> Result<ChartSource, Unrendered> {
    let named = release.get("chart").unwrap_or(release);
    let chart = known(named)?;
    if chart.contains("::") {
        let chart = in_git(chart).ok_or(Unrendered::new(Cause::Remote, named.span))?;
        return Ok(ChartSource::Remote(chart));
    }
    let path = paths::resolve(directory, chart);
    let is_url = chart.contains("://");
    // Helm takes `charts/web` for a folder if there is one, and else for a chart of a repository.
    let is_path = chart.starts_with(['.', '/']) || store.file_system().exists(&path);
    let in_repository = chart.split_once('/').filter(|_| !is_url);
    if !is_url && (is_path || in_repository.is_none()) {
        return Ok(ChartSource::Local(path));
    }
    let version = field(release, "version").map(known).transpose()?;
    let Some((alias, name)) = in_repository else {
        let tagged = chart.rsplit_once(':').filter(|(url, tag)| {
            url.starts_with("oci://") && !url.contains('@') && !tag.contains('/')
        });
        let remote = match tagged {
            Some((url, tag)) => RemoteChart::new(None, url, Some(tag)),
            None => RemoteChart::new(None, chart, version),
        };
        return Ok(ChartSource::Remote(remote));
    };
    let is_meant = |repository: &&Node| repository.str_at("name") == Some(alias);
    let repository = repositories.iter().rfind(is_meant);
    let written_url = repository.and_then(|repository| repository.str_at("url"));
    let locked = lock.and_then(|lock| locked_version(store, lock, name, written_url?));
    let is_oci = repository.and_then(|repository| as_boolean(repository.get("oci")?)) == Some(true);
    let url = written_url.map(|url| match is_oci && !url.contains("://") {
        true => format!("oci://{url}"),
        false => url.into(),
    });
    // An exact version is the one that was locked, unless the lock file is out of date.
    let is_exact = |version: &&str| semver::Version::parse(version.trim_start_matches('v')).is_ok();
    let version = version.filter(is_exact).or(locked.as_deref()).or(version);
    Ok(ChartSource::Remote(RemoteChart::new(
        url.as_deref(),
        name,
        version,
    )))
}

fn known(node: &Node) -> Result<&str, Unrendered> {
    node.as_str()
        .ok_or(Unrendered::new(Cause::HelmfileUnknown, node.head()))
}

/// Reads an address such as `git::https://host/repository.git@charts/web?ref=v1`.
fn in_git(address: &str) -> Option<RemoteChart> {
    let address = address.strip_prefix("git::")?;
    let (address, query) = address.split_once('?').unwrap_or((address, ""));
    let (scheme, rest) = address.split_once("://")?;
    let (host, rest) = rest.split_once('/')?;
    let (repository, path) = rest.split_once('@').or(rest.split_once("//"))?;
    let reference = query.split('&').find_map(|pair| pair.strip_prefix("ref="));
    Some(RemoteChart {
        address: ChartAddress::Git {
            url: format!("{scheme}://{host}/{}", repository.trim_end_matches('/')),
            path: path.trim_matches('/').into(),
        },
        version: reference.map(String::from),
    })
}

fn locked_version(store: &Store, lock: FileId, name: &str, url: &str) -> Option<String> {
    let is_meant = |entry: &&Node| {
        entry.str_at("name") == Some(name)
            && entry
                .str_at("repository")
                .is_some_and(|locked| locked.ends_with(url))
    };
    let entries = store.file(lock).root()?.items_at("dependencies");
    // Several entries for one chart belong to releases with different ranges.
    let [entry] = entries.iter().filter(is_meant).collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(as_string(store, entry.get("version")?).as_str()?.into())
}
