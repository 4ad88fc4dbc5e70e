//! Gathers a kustomization's objects and runs its steps.

use rustc_hash::{FxHashMap, FxHashSet};

use super::accumulation::Accumulation;
use super::graph::KustomizationGraph;
use super::kustomization::{Entry, Kustomization};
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
        // A generated name ends in a hash of content that is not all read, so those objects stay out of sight.
        all.objects.retain(|object| !object.is_generated);
        name_reference::follow_renames(&mut all.objects, &all.configurations);
        let is_local = |object: &Object| {
            object
                .annotation("config.kubernetes.io/local-config")
                .is_some_and(|it| it.text() != Some("false"))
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

    /// A base is rendered once, however many overlays include it.
    fn base(&self, store: &Store, index: usize) -> &Accumulation {
        self[index].accumulated.get_or_init(|| {
            let mut all = Box::default();
            self.accumulate(store, &self[index], &mut all);
            all
        })
    }

    /// A Component works on what its parent has gathered, so `all` need not start empty.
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
        for (index, chart) in ["helmCharts", "helmChartInflationGenerator"]
            .iter()
            .flat_map(|key| kustomization.node.items_at(key))
            .enumerate()
        {
            match kustomization.releases.get(index) {
                Some(Ok(release)) => {
                    let rendered = release.render(store);
                    all.objects.extend(rendered.objects);
                    all.unrendered.extend(rendered.unrendered);
                    all.releases.extend(rendered.releases);
                }
                unrendered => {
                    let why = unrendered
                        .and_then(|release| release.as_ref().err())
                        .cloned();
                    all.unrendered
                        .push(why.unwrap_or(Unrendered::new(Cause::RemoteChart, chart.head())));
                    all.helm_charts.push(chart.clone());
                }
            }
        }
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
                Entry::Kustomization(component, _) => {
                    self.accumulate(store, &self[*component], all)
                }
                other => other
                    .unrendered()
                    .into_iter()
                    .for_each(|it| all.mark_uncertain(it.into_change())),
            }
        }
        let configs_at = |path: &Node| {
            let base = kustomization.plugins.iter().find_map(|entry| match entry {
                Entry::Kustomization(index, span) if *span == path.span => {
                    Some(self.base(store, *index))
                }
                _ => None,
            })?;
            let configs = base.objects.iter().map(|it| it.node.clone()).collect();
            Some(
                base.unrendered
                    .first()
                    .map_or(Ok(configs), |it| Err(it.clone().into_change())),
            )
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

    fn gather(&self, store: &Store, kustomization: &Kustomization, all: &mut Accumulation) {
        let (mut listed, mut bases) = (Vec::new(), Vec::new());
        for entry in &kustomization.resources {
            match entry {
                Entry::File(id) => {
                    let (file, first) = (store.file(*id), all.objects.len());
                    let objects = file
                        .content()
                        .objects
                        .iter()
                        .filter(|it| kustomization.is_plain || !it.is_nested_list());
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
                Entry::Kustomization(index, span) => {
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
            listed
                .into_iter()
                .for_each(|index| all.objects[index].beside_missing_file = true);
        }
        if !bases.is_empty() {
            drop_repeats(all, &bases);
        }
    }
}

/// What comes in twice through a shared base is kept once. `bases` has the first object of each, and its entry.
fn drop_repeats(all: &mut Accumulation, bases: &[(usize, Span)]) {
    all.settle();
    let (mut seen, mut blamed, mut index) = (FxHashSet::default(), FxHashSet::default(), 0);
    all.objects.retain(|object| {
        let is_new = seen.insert((object.origin(), object.qualified_name()));
        let (_, entry) = bases[bases
            .partition_point(|(first, _)| *first <= index)
            .saturating_sub(1)];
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

/// Two autoscalers that differ are left to the rule that also finds them in charts.
fn find_duplicates(all: &mut Accumulation) {
    let mut first_by_id = FxHashMap::default();
    let is_known = |it: &&Object| {
        it.is_manifest()
            && !it.is_from_chart
            && !it.is_generated
            && it.name_node().as_str().is_some()
    };
    for object in all.objects.iter().filter(is_known) {
        let id = (
            object.api_version(),
            object.kind_name(),
            object.namespace(),
            object.name(),
        );
        let first = *first_by_id.entry(id).or_insert(object);
        let spec = |it: &Object| it.node.get("spec").map(Node::to_json);
        if !std::ptr::eq(first, object)
            && (!object.kind.is_autoscaler() || spec(first) == spec(object))
        {
            let problem = BuildProblem::Duplicate(object.describe(), first.name_node().span);
            all.errors.push(problem.at(object.name_node().span));
        }
    }
}

/// kustomize unpacks lists, and turns each annotation into a string.
fn as_read(written: &Object) -> Object {
    let mut object = Object {
        in_list: false,
        ..written.clone()
    };
    if let Some(node) = with_words_as_strings(&object.node) {
        object.node = node;
    }
    let as_string = &mut |it: &Node| {
        Some(Node {
            value: Value::Str(it.scalar_text().filter(|_| it.text().is_none())?.into()),
            ..it.clone()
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
