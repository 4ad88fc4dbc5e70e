//! Recognises a chart that is never installed, and only pins the versions of its dependencies.
//!
//! A script unpacks such a dependency, and installs it with values of its own. The values files
//! beside the `Chart.yaml` then have the dependency's keys at their top, and not under its name.

use rustc_hash::FxHashSet;
use url::Url;

use crate::load::Store;
use crate::render::helm::Chart;
use crate::render::{Cause, Unrendered};
use crate::source::FileId;
use crate::yaml::Node;

/// Tells whether the values file sets nothing that a chart without templates could pass on. It must
/// then be for some other chart.
pub fn is_for_another_chart(store: &Store, chart: &Chart, file: FileId) -> bool {
    let has_templates = chart
        .templates
        .iter()
        .any(|template| !template.is_partial() && !template.is_notes());
    let Some(values) = store.file(file).root() else {
        return false;
    };
    let is_passed_on = |entry: &Node| {
        let mut dependencies = chart.dependencies.iter();
        dependencies.any(|dependency| dependency.key == *entry.key)
    };
    let mut own_keys = values
        .entries()
        .filter(|entry| !["global", "tags"].contains(&&*entry.key))
        .peekable();
    !has_templates
        && !chart.dependencies.is_empty()
        && own_keys.peek().is_some()
        && !own_keys.any(is_passed_on)
}

/// Reports each pinned chart that no source installs, with the entry of `releases` that would.
pub fn uninstalled(chart: &Chart, installed: &FxHashSet<String>) -> Vec<Unrendered> {
    let mut unread = Vec::new();
    for dependency in &chart.dependencies {
        let entry = &dependency.entry;
        let Some(name) = entry.get("name") else {
            continue;
        };
        if !name.as_str().is_some_and(|name| installed.contains(name)) {
            let unrendered = Unrendered::new(Cause::OnlyPinned, name.head());
            unread.push(unrendered.because(entry_of_releases(entry)));
        }
    }
    unread
}

fn entry_of_releases(dependency: &Node) -> String {
    let text = |key| dependency.get(key).and_then(Node::scalar_text);
    let name = text("name").unwrap_or_default();
    let url = text("repository").and_then(|url| Url::parse(&url).ok());
    let Some(mut url) = url.filter(Url::has_host) else {
        return format!("{{chart: FOLDER/{name}, values: [FILE, ...]}}");
    };
    // Both calls fail only for a URL without a host.
    url.set_username("").ok();
    url.set_password(None).ok();
    url.set_query(None);
    let version = text("version").unwrap_or("*".into());
    format!("{{chart: {name}, repository: \"{url}\", version: \"{version}\", values: [FILE, ...]}}")
}
