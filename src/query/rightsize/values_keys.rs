//! Finds the key of a chart's values that sets a container's request.
//!
//! A request that no value sets yet leaves no trace in the output. So the release is rendered with
//! a mark under each likely key, and the mark that shows up in the container names the key.

use rustc_hash::{FxHashMap, FxHashSet};

use super::change::Change;
use crate::deploy::Unit;
use crate::load::Store;
use crate::model::{Object, Resource, Workload};
use crate::render::helm::{Chart, Layer, Release, render_release};
use crate::source::Span;
use crate::yaml::{Node, Step};

/// The mark of the first key, in millicores. No chart asks for so much by itself.
const FIRST_MARK: usize = 900_000_001;

/// A workload's kind and name, a container's name, `requests` or `limits`, and a resource's name.
type Field = [String; 5];

/// The keys of one release, by the field that each one sets.
pub struct ValuesKeys(FxHashMap<Field, Vec<Step>>);

/// The keys that may set a request or a limit.
#[derive(Default)]
struct Candidates {
    /// The spans of the values that the unit's requests and limits come from.
    in_use: FxHashSet<Span>,
    written: Vec<Vec<Step>>,
    /// A chart that takes whole containers from its values has no default for their `resources`.
    /// These keys are tried apart, since a key that the chart does not expect may stop it.
    beside_images: Vec<Vec<Step>>,
}

impl ValuesKeys {
    pub fn new(store: &Store, unit: &Unit, release: &Release) -> ValuesKeys {
        let mut candidates = Candidates::default();
        for (_, value) in unit.objects().iter().flat_map(fields_of) {
            candidates.in_use.insert(value.span);
        }
        candidates.add_defaults(store, &release.chart, &mut Vec::new());
        for values in release.layers.iter().flat_map(|layer| layer.maps(store)) {
            candidates.add(values, &mut Vec::new(), true);
        }
        let mut keys = FxHashMap::default();
        for paths in [candidates.beside_images, candidates.written] {
            keys.extend(marked_fields(store, release, &paths));
        }
        ValuesKeys(keys)
    }

    pub fn key_for(&self, change: &Change, section: &str) -> Option<&[Step]> {
        let object = change.placed.object;
        // kustomize may have renamed the workload since Helm rendered it.
        let found = object.ids().find_map(|(name, _)| {
            let container = change.container.title();
            let resource = change.resource.name();
            let field = [object.kind_name(), name, container, section, resource];
            self.0.get(&field.map(String::from))
        });
        found.map(Vec::as_slice)
    }
}

impl Candidates {
    fn add_defaults(&mut self, store: &Store, chart: &Chart, prefix: &mut Vec<Step>) {
        if let Some(defaults) = chart.values.and_then(|id| store.file(id).root()) {
            self.add(defaults, prefix, false);
        }
        for dependency in &chart.dependencies {
            if let Some(subchart) = &dependency.chart {
                prefix.push(Step::Key(dependency.key.as_str().into()));
                self.add_defaults(store, subchart, prefix);
                prefix.pop();
            }
        }
    }

    fn add(&mut self, values: &Node, prefix: &mut Vec<Step>, is_users: bool) {
        values.visit(prefix, &mut |node, path| {
            // A list of the user's replaces the chart's own, so no item of that can be set.
            if !is_users && path.iter().any(|step| matches!(step, Step::Index(_))) {
                return;
            }
            if !node.is_collection() && self.in_use.contains(&node.span) {
                self.written.push(path.to_vec());
            }
            let is_resources = node.key.to_lowercase().ends_with("resources");
            if is_resources && (node.is_map() || node.is_null()) {
                self.written.extend(requests_below(path));
            }
            if is_users && node.entry("image").is_some() && node.entry("resources").is_none() {
                let path = [path, &[Step::Key("resources".into())]].concat();
                self.beside_images.extend(requests_below(&path));
            }
        });
    }
}

fn requests_below(resources: &[Step]) -> [Vec<Step>; 2] {
    Resource::ALL.map(|resource| {
        let keys = ["requests", resource.name()].map(|key| Step::Key(key.into()));
        [resources, &keys].concat()
    })
}

/// Renders the release with a mark at each path, and gives the fields in which one shows up.
fn marked_fields(store: &Store, release: &Release, paths: &[Vec<Step>]) -> Vec<(Field, Vec<Step>)> {
    if paths.is_empty() {
        return Vec::new();
    }
    let mut marked = release.clone();
    for (index, path) in paths.iter().enumerate() {
        let mark = Node::string(
            format!("{}m", FIRST_MARK + index),
            release.chart.name_span(),
        );
        marked.layers.push(Layer::Set(path.clone(), mark));
    }
    let path_of = |value: &Node| {
        let mark: usize = value.as_str()?.strip_suffix('m')?.parse().ok()?;
        paths.get(mark.checked_sub(FIRST_MARK)?).cloned()
    };
    let objects = render_release(store, &marked).objects;
    let fields = objects.iter().flat_map(fields_of);
    fields
        .filter_map(|(field, value)| Some((field, path_of(value)?)))
        .collect()
}

/// Lists the requests and limits of an object's containers.
fn fields_of(object: &Object) -> Vec<(Field, &Node)> {
    let mut fields = Vec::new();
    for container in Workload::new(object).running_containers() {
        for section in container.0.entries_at("resources") {
            for value in section.entries() {
                let field = [
                    object.kind_name(),
                    object.name(),
                    container.title(),
                    section.key.as_str(),
                    value.key.as_str(),
                ];
                fields.push((field.map(String::from), value));
            }
        }
    }
    fields
}
