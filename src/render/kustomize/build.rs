//! Gathers a kustomization's objects and runs its steps.

use rustc_hash::{FxHashMap, FxHashSet};

use super::accumulation::Accumulation;
use super::graph::KustomizationGraph;
use super::kustomization::{Kustomization, ListedPath};
use super::patch::documents_at;
use super::scalars::with_words_as_strings;
use super::{BuildProblem, generator, name_reference, steps};
use crate::load::Store;
use crate::model::Object;
use crate::render::{Cause, FilesRead, Rendered, Renderer, Unrendered};
use crate::source::Span;
use crate::yaml::{Node, Value};

/// A kustomization that is built on its own, as by `kustomize build`.
pub struct Root<'a> {
    pub graph: &'a KustomizationGraph,
    pub index: usize,
}

impl Renderer for Root<'_> {
    fn render(&self, store: &Store) -> Rendered {
        self.graph.build(store, self.index)
    }

    fn add_files(&self, _: &Store, files: &mut FilesRead) {
        let mut pending = vec![self.index];
        while let Some(kustomization) = pending.pop().map(|index| &self.graph[index]) {
            if files.is_first_visit(kustomization) {
                files.add_shared(kustomization.files());
                pending.extend(kustomization.includes());
            }
        }
    }
}

/// Runs the steps of a kustomization that is written inline, as Flux does on a chart's output.
pub fn post_render(store: &Store, kustomization: &Node, rendered: Rendered) -> Rendered {
    let mut all = Accumulation {
        objects: rendered.objects,
        unrendered: rendered.unrendered,
        ..Accumulation::default()
    };
    steps::run(
        &steps::of(store, "".as_ref(), kustomization, &|_| None),
        &mut all,
    );
    let deleted = [rendered.deleted, all.deleted_autoscalers].concat();
    Rendered {
        objects: all.objects,
        unrendered: all.unrendered,
        deleted,
        ..rendered
    }
}

impl KustomizationGraph {
    fn build(&self, store: &Store, index: usize) -> Rendered {
        let mut all = Accumulation::default();
        self.accumulate(store, &self[index], &mut all);
        if !self[index].is_plain {
            find_duplicates(&mut all);
        }
        // A generated name ends in a hash of the object's content. Not all of that content is read,
        // so generated objects are left out of the result.
        all.objects.retain(|object| !object.is_generated);
        name_reference::follow_renames(&mut all.objects, &all.configurations);
        let is_local = |object: &Object| {
            object
                .annotation("config.kubernetes.io/local-config")
                .is_some_and(|value| value.text() != Some("false"))
        };
        all.objects.retain(|object| !is_local(object));
        Rendered {
            objects: all.objects,
            deleted: all.deleted_autoscalers,
            unrendered: all.unrendered,
            build_errors: all.errors,
            helm_charts: all.helm_charts,
            generators: all.generators,
            releases: all.releases,
            ..Rendered::default()
        }
    }

    /// Gives what the base at `index` builds. A base is rendered once, however many overlays
    /// include it.
    fn base(&self, store: &Store, index: usize) -> &Accumulation {
        self[index].accumulated.get_or_init(|| {
            let mut all = Box::default();
            self.accumulate(store, &self[index], &mut all);
            all
        })
    }

    /// Adds the objects of `kustomization` to `all`, and runs its steps. A Component works on what
    /// its parent has gathered, so `all` need not start empty.
    fn accumulate(&self, store: &Store, kustomization: &Kustomization, all: &mut Accumulation) {
        all.errors.extend(kustomization.errors(store));
        if let Some(unrendered) = kustomization.why_unread(store) {
            return all.unrendered.push(unrendered);
        }
        self.gather(store, kustomization, all);
        for path in kustomization.node.items_at("configurations") {
            match documents_at(store, &kustomization.directory, path) {
                Ok(documents) => all.configurations.extend(documents.into_iter().next()),
                Err(unrendered) => all.unrendered.push(unrendered),
            }
        }
        add_helm_charts(store, kustomization, all);
        for (key, kind) in generator::GENERATORS {
            for entry in kustomization.node.items_at(key) {
                generator::apply(store, &kustomization.directory, kind, entry, all);
                all.generators.push(entry.clone().under(key));
            }
        }
        for entry in kustomization.node.items_at("generators") {
            all.unrendered
                .push(generator::plugin(store, &kustomization.directory, entry));
        }
        for entry in &kustomization.components {
            match entry {
                ListedPath::Kustomization(component, _) => {
                    self.accumulate(store, &self[*component], all)
                }
                other => {
                    if let Some(unrendered) = other.unrendered() {
                        all.mark_uncertain(unrendered.into_change());
                    }
                }
            }
        }
        let configs_at = |path: &Node| {
            let base = kustomization.plugins.iter().find_map(|entry| match entry {
                ListedPath::Kustomization(index, span) if *span == path.span => {
                    Some(self.base(store, *index))
                }
                _ => None,
            })?;
            if let Some(unrendered) = base.unrendered.first() {
                return Some(Err(unrendered.clone().into_change()));
            }
            Some(Ok(base
                .objects
                .iter()
                .map(|object| object.node.clone())
                .collect()))
        };
        let steps = || {
            steps::of(
                store,
                &kustomization.directory,
                &kustomization.node,
                &configs_at,
            )
        };
        steps::run(kustomization.steps.get_or_init(steps), all);
    }

    /// Adds the objects of the files and bases that `resources` lists.
    fn gather(&self, store: &Store, kustomization: &Kustomization, all: &mut Accumulation) {
        let mut listed = Vec::new();
        let mut bases = Vec::new();
        for entry in &kustomization.resources {
            match entry {
                ListedPath::File(id) => {
                    let file = store.file(*id);
                    let first = all.objects.len();
                    let objects = file
                        .content()
                        .objects
                        .iter()
                        .filter(|object| kustomization.is_plain || !object.is_nested_list());
                    all.objects.extend(objects.map(|object| {
                        if kustomization.is_plain {
                            object.clone()
                        } else {
                            as_read(object)
                        }
                    }));
                    all.unrendered.extend(Unrendered::of_file(file));
                    listed.extend(first..all.objects.len());
                }
                ListedPath::Kustomization(index, span) => {
                    let base = self.base(store, *index);
                    bases.push((all.objects.len(), *span));
                    all.errors.extend_from_slice(&base.errors);
                    all.objects.extend_from_slice(&base.objects);
                    all.deleted_autoscalers
                        .extend_from_slice(&base.deleted_autoscalers);
                    all.unrendered.extend_from_slice(&base.unrendered);
                    all.configurations.extend_from_slice(&base.configurations);
                    all.helm_charts.extend_from_slice(&base.helm_charts);
                    all.generators.extend_from_slice(&base.generators);
                    all.releases.extend_from_slice(&base.releases);
                }
                other => all.unrendered.extend(other.unrendered()),
            }
        }
        if all
            .unrendered
            .iter()
            .any(|unrendered| unrendered.is_absent() && !unrendered.is_change)
        {
            for index in listed {
                all.objects[index].beside_missing_file = true;
            }
        }
        if !bases.is_empty() {
            drop_repeats(all, &bases);
        }
    }
}

/// Renders the charts that `kustomization` lists. A chart that cannot be rendered is recorded with
/// the reason.
fn add_helm_charts(store: &Store, kustomization: &Kustomization, all: &mut Accumulation) {
    let charts = ["helmCharts", "helmChartInflationGenerator"]
        .iter()
        .flat_map(|key| kustomization.node.items_at(key));
    for (index, chart) in charts.enumerate() {
        let why = match kustomization.releases.get(index) {
            Some(Ok(release)) => {
                let rendered = release.render(store);
                all.objects.extend(rendered.objects);
                all.unrendered.extend(rendered.unrendered);
                all.releases.extend(rendered.releases);
                continue;
            }
            Some(Err(why)) => why.clone(),
            None => Unrendered::new(Cause::RemoteChart, chart.head()),
        };
        all.unrendered.push(why);
        all.helm_charts.push(chart.clone());
    }
}

/// Keeps one copy of whatever comes in twice through a shared base. For each base, `bases` holds
/// the position of its first object and the span of the entry that lists it.
fn drop_repeats(all: &mut Accumulation, bases: &[(usize, Span)]) {
    all.settle();
    let mut seen = FxHashSet::default();
    let mut blamed = FxHashSet::default();
    let mut index = 0;
    all.objects.retain(|object| {
        let is_new = seen.insert((object.origin(), object.qualified_name()));
        let bases_begun = bases.partition_point(|(first, _)| *first <= index);
        let (_, entry) = bases[bases_begun.saturating_sub(1)];
        if !is_new && !object.is_from_chart && blamed.insert(entry) {
            all.errors
                .push(BuildProblem::Repeated(object.describe()).at(entry));
        }
        index += 1;
        is_new
    });
    let mut seen = FxHashSet::default();
    all.errors.retain(|error| seen.insert(error.clone()));
    let mut seen = FxHashSet::default();
    all.unrendered
        .retain(|unrendered| seen.insert(unrendered.clone()));
    let mut seen = FxHashSet::default();
    all.deleted_autoscalers
        .retain(|object| seen.insert(object.origin()));
    let mut seen = FxHashSet::default();
    all.configurations
        .retain(|configuration| seen.insert(configuration.span));
}

/// Reports objects that have the same API version, kind, namespace and name. Two autoscalers whose
/// specs differ are left to the rule that also finds them in charts.
fn find_duplicates(all: &mut Accumulation) {
    let mut first_by_id = FxHashMap::default();
    let is_known = |object: &&Object| {
        object.is_manifest()
            && !object.is_from_chart
            && !object.is_generated
            && object.name_node().as_str().is_some()
    };
    for object in all.objects.iter().filter(is_known) {
        let id = (
            object.api_version(),
            object.kind_name(),
            object.namespace(),
            object.name(),
        );
        let first = *first_by_id.entry(id).or_insert(object);
        let spec = |object: &Object| object.node.get("spec").map(Node::to_json);
        if !std::ptr::eq(first, object)
            && (!object.kind.is_autoscaler() || spec(first) == spec(object))
        {
            let problem = BuildProblem::Duplicate(object.describe(), first.name_node().span);
            all.errors.push(problem.at(object.name_node().span));
        }
    }
}

/// Gives the object as kustomize reads it. kustomize unpacks lists, and turns each annotation into
/// a string.
fn as_read(written: &Object) -> Object {
    let mut object = Object {
        in_list: false,
        ..written.clone()
    };
    if let Some(node) = with_words_as_strings(&object.node) {
        object.node = node;
    }
    let as_string = &mut |scalar: &Node| {
        let text = scalar.scalar_text().filter(|_| scalar.text().is_none())?;
        Some(Node {
            value: Value::Str(text.into()),
            ..scalar.clone()
        })
    };
    let annotations = object
        .node
        .at("metadata.annotations")
        .and_then(|annotations| annotations.rewrite(as_string));
    if let Some(annotations) = annotations
        && let Some(metadata) = object.node.entry_mut("metadata")
    {
        metadata.set(annotations);
    }
    object
}
