//! Defines an entry of the config's `releases`, and the placeholders that its text may hold.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::source::paths;

/// A release of a chart. Start from `ChartRelease::default()` and set fields.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[cfg_attr(
    test,
    derive(schemars::JsonSchema),
    schemars(description = "A release of a chart")
)]
#[serde(deny_unknown_fields, expecting = "a map with `chart`")]
#[non_exhaustive]
pub struct ChartRelease {
    /// The chart's folder or archive, its name in `repository`, or its URL
    pub chart: PathBuf,
    /// The URL of the Helm repository or the OCI registry that has the chart
    pub repository: Option<String>,
    /// The version of a remote chart, or a range of versions
    pub version: Option<String>,
    /// Values files; later ones win. With placeholders such as {env}, each set of files that fits is a release
    #[serde(default)]
    pub values: Vec<PathBuf>,
    /// The release's name, which may use the placeholders of the paths
    pub name: Option<String>,
    /// The release's namespace, which may use the placeholders of the paths
    pub namespace: Option<String>,
    /// The config file that has this entry, and the entry before its paths were resolved.
    #[serde(skip)]
    pub(crate) written: Option<Arc<(PathBuf, ChartRelease)>>,
}

impl ChartRelease {
    /// Tells whether `chart` is a name or a URL, and not a path.
    pub(crate) fn is_remote(&self) -> bool {
        self.repository.is_some() || self.chart.to_string_lossy().contains("://")
    }

    /// Lists the values files, and then the chart if it is local.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let chart = (!self.is_remote()).then_some(&self.chart);
        self.values.iter().chain(chart)
    }

    /// Says what is wrong with an entry that can give no release, whatever the files.
    pub(crate) fn fault(&self) -> Option<String> {
        let chart = String::from_utf8_lossy(paths::name_of(&self.chart));
        if self.version.is_some() && !self.is_remote() {
            return Some(format!("`{chart}` has a `version`, and no `repository`"));
        }
        if self
            .repository
            .as_ref()
            .is_some_and(|url| !url.contains("://"))
        {
            return Some(format!(
                "the `repository` of `{chart}` must be a URL, which starts with https:// or oci://"
            ));
        }
        let mut texts = [&self.name, &self.namespace].into_iter().flatten();
        let is_in_path = |placeholder: &str| {
            self.paths()
                .any(|path| path.to_string_lossy().contains(placeholder))
        };
        let unbound = texts.find_map(|text| {
            placeholders(text)
                .map(|range| &text[range])
                .find(|placeholder| !is_in_path(placeholder))
        })?;
        Some(format!(
            "no path of `{chart}` has the placeholder `{unbound}`"
        ))
    }
}

/// Finds each placeholder, with its braces. A placeholder is one word in single braces, so that a
/// folder such as `{{cookiecutter.name}}` is none.
pub(crate) fn placeholders(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices('{').filter_map(|(start, _)| {
        let (word, _) = text[start + 1..].split_once('}')?;
        let is_word = !word.is_empty()
            && word
                .chars()
                .all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
        (is_word && !text[..start].ends_with('{')).then(|| start..start + word.len() + 2)
    })
}

pub(crate) fn has_placeholder(path: &Path) -> bool {
    placeholders(&path.to_string_lossy()).next().is_some()
}
