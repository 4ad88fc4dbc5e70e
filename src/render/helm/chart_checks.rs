//! Finds what Helm refuses when it loads a chart: mistakes in `Chart.yaml` and `.helmignore`, stray
//! files in `charts/`, and a Kubernetes version that the chart rules out.
//!
//! The templates are rendered all the same, so that one run shows every mistake.

use rustc_hash::FxHashSet;

use super::chart::Chart;
use super::helm_ignore::{hides_metadata, rule_lines, why_refused};
use super::refusal::Refusal;
use super::release::{Release, ReleaseBasis};
use super::template::{parse_version, satisfies};
use crate::load::Store;
use crate::source::{EntryKind, Span};
use crate::yaml::Node;

const CHART_TEXTS: [&str; 11] = [
    "apiVersion",
    "appVersion",
    "condition",
    "description",
    "home",
    "icon",
    "kubeVersion",
    "name",
    "tags",
    "type",
    "version",
];
const DEPENDENCY_TEXTS: [&str; 5] = ["alias", "condition", "name", "repository", "version"];

pub fn chart_refusals(store: &Store, release: &Release) -> Vec<Refusal> {
    let is_declared = matches!(release.basis, ReleaseBasis::Declared);
    let mut refusals = Vec::new();
    for chart in release.chart.tree() {
        if chart.unread.is_some() {
            continue;
        }
        // Rendering reports these two for the top chart.
        if !std::ptr::eq(chart, &*release.chart) {
            for key in ["name", "version"] {
                if chart.metadata.get(key).is_none() {
                    let why = format!("this subchart has no `{key}`");
                    refusals.push(Refusal::new(chart.metadata.head(), why, "add it"));
                }
            }
        }
        check_identity(&chart.metadata, is_declared, &mut refusals);
        check_types(chart, &mut refusals);
        check_dependencies(&chart.requirements, &mut refusals);
        refusals.extend(stray_file(store, chart));
    }
    if let Some(kind) = release
        .chart
        .metadata
        .get("type")
        .filter(|_| release.chart.is_library())
    {
        let why = "a library chart cannot be installed";
        refusals.push(Refusal::new(
            kind.span,
            why,
            "install a chart that depends on it",
        ));
    }
    refusals.extend(unfit_kubernetes(release));
    refusals.extend(broken_ignore_rule(store, &release.chart));
    refusals
}

/// Gives the node and the text of a scalar field that is no placeholder.
fn known_text<'a>(map: &'a Node, key: &str) -> Option<(&'a Node, String)> {
    let node = map.get(key).filter(|node| !node.unknown)?;
    Some((node, node.scalar_text()?.into()))
}

fn check_identity(metadata: &Node, is_declared: bool, refusals: &mut Vec<Refusal>) {
    if let Some((node, name)) = known_text(metadata, "name")
        && (matches!(&*name, "" | "." | "..") || name.contains('/'))
    {
        let why = "its name is empty or a path";
        refusals.push(Refusal::new(node.span, why, "write a name such as `web`"));
    }
    // A word such as `VERSION` is for a pipeline to replace, unless the chart is deployed as it is.
    if let Some((node, version)) = known_text(metadata, "version")
        && parse_version(&version).is_none()
        && (is_declared || version.contains(|digit: char| digit.is_ascii_digit()))
    {
        let why = format!("`{version}` is no semantic version");
        refusals.push(Refusal::new(
            node.span,
            why,
            "write a version such as `1.2.3`",
        ));
    }
    if let Some((node, kind)) = known_text(metadata, "type")
        && !matches!(&*kind, "" | "application" | "library")
    {
        let why = format!("`{kind}` is no type of chart");
        refusals.push(Refusal::new(
            node.span,
            why,
            "write `application` or `library`",
        ));
    }
}

fn check_types(chart: &Chart, refusals: &mut Vec<Refusal>) {
    let mut require = |node: Option<&Node>, wanted: &str, fits: fn(&Node) -> bool| {
        if let Some(node) = node.filter(|node| !node.unknown && !fits(node)) {
            let why = format!("it needs {wanted} here, and this is {}", node.type_name());
            refusals.push(Refusal::new(node.head(), why, format!("write {wanted}")));
        }
    };
    let is_text: fn(&Node) -> bool = |node| !node.is_collection();
    let metadata = &chart.metadata;
    for key in CHART_TEXTS {
        require(metadata.get(key), "a string", is_text);
    }
    for key in ["dependencies", "keywords", "maintainers", "sources"] {
        require(metadata.get(key), "a list", Node::is_list);
    }
    require(metadata.get("annotations"), "a map", Node::is_map);
    require(metadata.get("deprecated"), "a boolean", |node| {
        node.as_bool().is_some()
    });
    let listed = metadata
        .items_at("keywords")
        .iter()
        .chain(metadata.items_at("sources"));
    for item in listed.chain(metadata.entries_at("annotations")) {
        require(Some(item), "a string", is_text);
    }
    for maintainer in metadata.items_at("maintainers") {
        require(Some(maintainer), "a map", Node::is_map);
    }
    for requirement in &chart.requirements {
        require(Some(requirement), "a map", Node::is_map);
        for key in DEPENDENCY_TEXTS {
            require(requirement.get(key), "a string", is_text);
        }
        for key in ["import-values", "tags"] {
            require(requirement.get(key), "a list", Node::is_list);
        }
    }
}

fn check_dependencies(requirements: &[Node], refusals: &mut Vec<Refusal>) {
    let mut seen = FxHashSet::default();
    for requirement in requirements {
        let alias = known_text(requirement, "alias").filter(|(_, alias)| !alias.is_empty());
        if let Some((node, alias)) = &alias
            && !alias
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        {
            let why = format!("`{alias}` cannot be an alias");
            refusals.push(Refusal::new(
                node.span,
                why,
                "use only letters, digits, `-` and `_`",
            ));
        }
        let has_unknown_alias = requirement.get("alias").is_some_and(|alias| alias.unknown);
        if let Some((node, name)) = alias.or_else(|| known_text(requirement, "name"))
            && !has_unknown_alias
            && !seen.insert(name.clone())
        {
            let why = format!("two dependencies are named `{name}`");
            refusals.push(Refusal::new(node.span, why, "give each its own `alias`"));
        }
    }
}

/// Helm takes each file in `charts/` for a subchart, unless its name starts with `_` or `.`.
fn stray_file(store: &Store, chart: &Chart) -> Option<Refusal> {
    let files = &chart.files;
    let entries = files
        .system(store)
        .list(&files.directory.join("charts"))
        .ok()?;
    let names = entries
        .iter()
        .filter(|(_, kind)| *kind == EntryKind::File)
        .map(|(name, _)| name.to_string_lossy());
    let stray = names
        .filter(|name| {
            !name.starts_with(['_', '.']) && !name.ends_with(".tgz") && !name.ends_with(".prov")
        })
        .map(|name| format!("charts/{name}"))
        .filter(|path| !files.ignored.leaves_out(path, false))
        .min()?;
    let why = format!("`{stray}` is no chart");
    Some(Refusal::new(
        chart.name_span(),
        why,
        "move the file, or list it in `.helmignore`",
    ))
}

/// Only a version that the user or the repository states can prove that the cluster does not fit.
fn unfit_kubernetes(release: &Release) -> Option<Refusal> {
    let (node, range) = known_text(&release.chart.metadata, "kubeVersion")
        .filter(|(_, range)| !range.is_empty())?;
    if satisfies("1.0.0", &range).is_none() {
        let why = format!("`{range}` is no range of versions");
        return Some(Refusal::new(
            node.span,
            why,
            "write a range such as `>=1.30.0-0`",
        ));
    }
    let version = release.stated_kube_version.or(release.kubernetes)?;
    // A version such as `1.30` stands for each of its patch releases.
    let mut patches = if version.patch == 0 {
        0..=99
    } else {
        version.patch..=version.patch
    };
    if patches.any(|patch| satisfies(&format!("{version}.{patch}"), &range) != Some(false)) {
        return None;
    }
    let why = format!("it needs Kubernetes `{range}`, and the cluster runs {version}");
    Some(Refusal::new(
        node.span,
        why,
        "widen the range, or use a version of the chart that fits",
    ))
}

fn broken_ignore_rule(store: &Store, chart: &Chart) -> Option<Refusal> {
    let files = &chart.files;
    if files.archive.is_some() || !files.may_read(store, &files.directory.join(".helmignore")) {
        return None;
    }
    let file = files.load(store, ".helmignore").ok()?;
    let text = &store.file(file).source.text;
    let at = |line: &str| {
        let start = line.as_ptr().addr() - text.as_ptr().addr();
        Span::new(file, start..start + line.len())
    };
    for line in rule_lines(text) {
        if let Some(why) = why_refused(line) {
            return Some(Refusal::new(
                at(line),
                why,
                "write a pattern such as `*.bak` or `docs/`",
            ));
        }
        if hides_metadata(line) {
            let why = "this rule leaves out `Chart.yaml`";
            let help = "narrow the rule; with `!`, it leaves out all that it does not match";
            return Some(Refusal::new(at(line), why, help));
        }
    }
    None
}
