//! Gathers a kustomization's objects and runs its steps.

use rustc_hash::FxHashSet;

use super::accumulation::Accumulation;
use super::graph::KustomizationGraph;
use super::kustomization::{Entry, Kustomization};
use super::scalars::with_words_as_strings;
use super::{name_reference, steps};
use crate::model::Object;
use crate::model::Store;
use crate::render::{Cause, Unrendered};
use crate::render::{FilesRead, Rendered, Renderer};
use crate::source::paths;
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
    steps::of(store, "".as_ref(), kustomization).iter().for_each(|step| step.apply(&mut all));
    Rendered { objects: all.objects, unrendered: all.unrendered, ..rendered }
}

impl KustomizationGraph {
    fn build(&self, store: &Store, index: usize) -> Rendered {
        let mut all = Accumulation::default();
        self.accumulate(store, &self[index], &mut all);
        name_reference::follow_renames(&mut all.objects, &all.configurations);
        let is_local = |object: &Object| {
            object
                .annotation("config.kubernetes.io/local-config")
                .is_some_and(|it| it.text() != Some("false"))
        };
        all.objects.retain(|object| !is_local(object));
        Rendered {
            objects: all.objects,
            unrendered: all.unrendered,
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
        if kustomization.node.unknown {
            return all.unrendered.push(Unrendered::new(Cause::Malformed, kustomization.node.span));
        }
        self.gather(store, kustomization, all);
        let configuration = |path: &Node| {
            store.file(store.find(&paths::resolve(&kustomization.directory, path.as_str()?))?).root()
        };
        all.configurations
            .extend(kustomization.node.items_at("configurations").iter().filter_map(configuration).cloned());
        for (index, chart) in ["helmCharts", "helmChartInflationGenerator"]
            .iter()
            .flat_map(|key| kustomization.node.items_at(key))
            .enumerate()
        {
            match kustomization.releases.get(index).and_then(Option::as_ref).map(|it| it.render(store)) {
                Some(rendered) => {
                    all.objects.extend(rendered.objects);
                    all.unrendered.extend(rendered.unrendered);
                    all.releases.extend(rendered.releases);
                }
                None => {
                    all.unrendered.push(Unrendered::new(Cause::Chart, chart.head()));
                    all.helm_charts.push(chart.clone());
                }
            }
        }
        for key in ["configMapGenerator", "secretGenerator"] {
            all.generators.extend(kustomization.node.items_at(key).iter().map(|it| it.clone().under(key)));
        }
        all.unrendered.extend(
            kustomization
                .node
                .items_at("generators")
                .iter()
                .map(|it| Unrendered::new(Cause::Plugin, it.span)),
        );
        for entry in &kustomization.components {
            match entry {
                Entry::Kustomization(component, _) => self.accumulate(store, &self[*component], all),
                Entry::Unrendered(unrendered) => all.mark_uncertain(*unrendered, |_| true),
                _ => {}
            }
        }
        for step in kustomization
            .steps
            .get_or_init(|| steps::of(store, &kustomization.directory, &kustomization.node))
        {
            step.apply(all);
        }
    }

    fn gather(&self, store: &Store, kustomization: &Kustomization, all: &mut Accumulation) {
        let mut listed = Vec::new();
        for entry in &kustomization.resources {
            match entry {
                Entry::File(id) => {
                    let (file, first) = (store.file(*id), all.objects.len());
                    let objects = file
                        .content()
                        .objects
                        .iter()
                        .filter(|it| kustomization.is_plain || !it.is_nested_list());
                    all.objects.extend(
                        objects.map(
                            |object| if kustomization.is_plain { object.clone() } else { as_read(object) },
                        ),
                    );
                    all.unrendered.extend(Unrendered::of_file(file));
                    listed.extend(first..all.objects.len());
                }
                Entry::Kustomization(index, _) => {
                    let base = self.base(store, *index);
                    all.objects.extend_from_slice(&base.objects);
                    all.unrendered.extend_from_slice(&base.unrendered);
                    all.configurations.extend_from_slice(&base.configurations);
                    all.helm_charts.extend_from_slice(&base.helm_charts);
                    all.generators.extend_from_slice(&base.generators);
                    all.releases.extend_from_slice(&base.releases);
                }
                Entry::Unrendered(unrendered) => all.unrendered.push(*unrendered),
                Entry::Unlinked(..) => {}
            }
        }
        if all.unrendered.iter().any(|unrendered| unrendered.cause == Cause::Missing) {
            listed.into_iter().for_each(|index| all.objects[index].beside_missing_file = true);
        }
        if kustomization.includes().next().is_some() {
            drop_repeats(all);
        }
    }
}

/// What comes in twice through a shared base is kept once.
fn drop_repeats(all: &mut Accumulation) {
    let mut seen = FxHashSet::default();
    all.objects.retain(|object| seen.insert((object.origin(), object.qualified_name())));
    let mut seen = FxHashSet::default();
    all.unrendered.retain(|unrendered| seen.insert(*unrendered));
    let mut seen = FxHashSet::default();
    all.configurations.retain(|configuration| seen.insert(configuration.span));
}

/// kustomize unpacks lists, and turns each annotation into a string.
fn as_read(written: &Object) -> Object {
    let mut object = Object { in_list: false, ..written.clone() };
    if let Some(node) = with_words_as_strings(&object.node) {
        object.node = node;
    }
    let as_string = &mut |it: &Node| {
        Some(Node {
            value: Value::Str(it.scalar_text().filter(|_| it.text().is_none())?.into()),
            ..it.clone()
        })
    };
    let annotations =
        object.node.at("metadata.annotations").and_then(|annotations| annotations.rewrite(as_string));
    if let Some(annotations) = annotations
        && let Some(metadata) = object.node.entry_mut("metadata")
    {
        metadata.set(annotations);
    }
    object
}
