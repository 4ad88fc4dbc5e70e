//! Lists the stand-ins: the charts under `--chart-dir` that take the place of remote ones.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::load::Store;
use crate::source::EntryKind;

/// How deep below a `--chart-dir` a chart may lie.
const MOST_LEVELS: usize = 4;

pub struct StandIns {
    /// The paths of `--chart-dir`.
    directories: Vec<PathBuf>,
    /// The charts below those directories. A folder comes with its chart's name. An archive is not
    /// opened to learn that.
    listed: OnceLock<Vec<(PathBuf, Option<String>)>>,
}

impl StandIns {
    pub fn new(directories: Vec<PathBuf>) -> StandIns {
        StandIns {
            directories,
            listed: OnceLock::new(),
        }
    }

    /// Gives the paths of the charts that may be meant by `name`, going by the chart's name or by
    /// that of its folder or archive.
    pub fn candidates(&self, store: &Store, name: &str) -> Vec<&Path> {
        let mut found = Vec::new();
        for (path, chart_name) in self.listed.get_or_init(|| self.list(store)) {
            let file_name = path.file_name().unwrap_or_default().to_string_lossy();
            let may_be_meant = match chart_name {
                Some(chart_name) => chart_name == name || file_name == name,
                None => file_name.starts_with(name),
            };
            if may_be_meant {
                found.push(path.as_path());
            }
        }
        found
    }

    fn list(&self, store: &Store) -> Vec<(PathBuf, Option<String>)> {
        let mut pending: Vec<_> = self
            .directories
            .iter()
            .map(|directory| (directory.clone(), 0))
            .collect();
        let mut found = Vec::new();
        while let Some((path, level)) = pending.pop() {
            if path.extension().is_some_and(|extension| extension == "tgz") {
                found.push((path, None));
            } else if let Ok(manifest) = store.load(&path.join("Chart.yaml"), &path) {
                let metadata = store.file(manifest).root();
                if let Some(name) = metadata.and_then(|metadata| metadata.str_at("name")) {
                    found.push((path, Some(name.into())));
                }
            } else if level < MOST_LEVELS {
                let entries = store.file_system().list(&path).unwrap_or_default();
                let wanted = entries.into_iter().filter(|(name, kind)| {
                    name != ".git"
                        && (*kind != EntryKind::File || name.as_encoded_bytes().ends_with(b".tgz"))
                });
                pending.extend(wanted.map(|(name, _)| (path.join(name), level + 1)));
            }
        }
        found.sort();
        found
    }
}
