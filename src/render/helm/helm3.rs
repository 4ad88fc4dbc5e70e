//! Finds where Helm 3 renders an autoscaler otherwise than Helm 4, so that no finding rests on one
//! of them alone.
//!
//! Helm 3 keeps the nulls among a chart's defaults, reports another version, and writes `.Chart`
//! with other keys. Only a release that one of these can affect is rendered a second time.

use rustc_hash::FxHashMap;

use super::chart::Chart;
use super::engine::{Engine, ReleaseHost};
use super::helm_version::HelmVersion;
use super::manifests::read_manifests;
use super::release::Release;
use super::template::{Documents, Heap, Outcome};
use super::values;
use crate::load::Store;
use crate::model::Object;
use crate::source::Span;
use crate::yaml::Node;

/// A template that has one of these may tell the two versions apart.
const TELLTALES: [&str; 6] = [
    "HelmVersion",
    ".Chart | to",
    "Yaml .Chart",
    "Yaml $.Chart",
    "Json .Chart",
    "Json $.Chart",
];

/// The output of some templates under Helm 4, by their names. `None` says that one stopped.
pub type Helm4Outputs<'a> = FxHashMap<&'a str, Option<&'a str>>;

pub fn asks_for_version(store: &Store, chart: &Chart) -> bool {
    *chart.traits.asks_for_helm_version.get_or_init(|| {
        let mut templates = chart.tree().into_iter().flat_map(|chart| &chart.templates);
        templates.any(|template| {
            TELLTALES
                .iter()
                .any(|word| template.text(store).contains(word))
        })
    })
}

/// Gives Helm 3's documents for each of the templates that it renders, and renders differently.
pub fn other_outputs(
    store: &Store,
    release: &Release,
    outputs: &Helm4Outputs,
) -> FxHashMap<String, Documents> {
    // These templates alone are quick to run, and nearly always give the same. If not, the cause
    // may be a value that an earlier template sets, so all of them run.
    let mut differing = FxHashMap::default();
    for runs_all in [false, true] {
        differing = compare(store, release, outputs, runs_all).unwrap_or_default();
        if differing.is_empty() {
            break;
        }
    }
    differing
        .into_iter()
        .filter_map(|(name, documents)| Some((name, documents?)))
        .collect()
}

/// Gives the templates whose result differs, with `None` for one that stops only under Helm 3.
fn compare(
    store: &Store,
    release: &Release,
    outputs: &Helm4Outputs,
    runs_all: bool,
) -> Outcome<FxHashMap<String, Option<Documents>>> {
    let heap = Heap::default();
    let resolved = values::resolve(&heap, store, release, HelmVersion::Three)?;
    let host = ReleaseHost::new(store, release);
    let mut engine = Engine::new(&heap, &host, release, &resolved)?;
    // A template that never runs here belongs to a subchart that Helm 3 switches off.
    let mut differing: FxHashMap<_, _> = outputs
        .keys()
        .map(|name| (name.to_string(), Some(Documents::default())))
        .collect();
    for index in 0..engine.jobs.len() {
        let name = engine.jobs[index].name;
        let template = engine.jobs[index].template;
        let Some(&of_helm4) = outputs.get(name) else {
            if runs_all && !template.is_partial() {
                engine.run(index);
            }
            continue;
        };
        let output = engine.run(index).and_then(Result::ok);
        if output.map(|text| text.str) == of_helm4 {
            differing.remove(name);
        } else {
            let start = Span::new(template.file, 0..0);
            let documents = output.map(|text| read_manifests(&heap, store, text, start));
            differing.insert(name.into(), documents);
        }
    }
    Ok(differing)
}

/// Makes unknown each field of the autoscalers that Helm 3 renders otherwise, and takes out those
/// that it does not render. Tells whether all were kept.
pub fn keep_common(objects: &mut Vec<Object>, of_helm3: &Documents) -> bool {
    let mut others = Vec::new();
    for document in &of_helm3.documents {
        Object::expand(&document.root, &mut others);
    }
    let mut by_name = FxHashMap::default();
    for other in &others {
        by_name.entry((other.kind, other.name())).or_insert(other);
    }
    let count = objects.len();
    objects.retain_mut(|object| {
        if !object.kind.is_autoscaler() {
            return true;
        }
        let other = by_name.get(&(object.kind, object.name())).copied();
        if let Some(other) = other {
            hide_differences(&mut object.node, &other.node);
        }
        other.is_some()
    });
    objects.len() == count
}

fn hide_differences(node: &mut Node, other: &Node) {
    if node.unknown || (says_nothing(node) && says_nothing(other)) {
        return;
    }
    if node.is_map() && other.is_map() {
        for added in other.children() {
            if node.entry(&added.key).is_none() && !says_nothing(added) {
                node.set(Node::unknown_at(added.key_span).under(&added.key));
            }
        }
        let absent = Node::default();
        for entry in node.children_mut() {
            hide_differences(entry, other.entry(&entry.key).unwrap_or(&absent));
        }
    } else if node.is_list() && other.is_list() && node.children().len() == other.children().len() {
        for (item, other) in node.children_mut().iter_mut().zip(other.children()) {
            hide_differences(item, other);
        }
    } else if node.to_json() != other.to_json() {
        node.assign(Node::unknown_at(node.head()));
    }
}

/// Tells whether the node holds only nulls, which Kubernetes takes for absent fields.
fn says_nothing(node: &Node) -> bool {
    node.is_null() || (node.is_map() && node.children().iter().all(says_nothing))
}
