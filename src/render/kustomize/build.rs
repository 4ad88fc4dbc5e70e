//! Gathers a kustomization's objects and runs its steps.

use super::accumulation::Accumulation;
use super::documents::documents_at;
use super::graph::KustomizationGraph;
use super::kustomization::{Kustomization, ListedPath};
use super::resource::{as_read, resource_error};
use super::{BuildError, crds, generator, keys, output, repeats, shape, steps, vars};
use crate::load::Store;
use crate::render::{Cause, FilesRead, Rendered, Renderer, Unrendered};
use crate::source::{FileId, paths};
use crate::yaml::Node;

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
    all.close_objects();
    let deleted = [&rendered.deleted[..], &all.deleted_autoscalers]
        .concat()
        .into();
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
        all.close_objects();
        let mut generated = Vec::new();
        if !self[index].is_plain {
            generated = output::finish(&self[index].node, &mut all);
        }
        all.objects.retain(|object| !output::is_local(object));
        Rendered {
            objects: all.objects,
            deleted: all.deleted_autoscalers.into(),
            unrendered: all.unrendered,
            build_errors: all.errors.into(),
            helm_charts: all.helm_charts.into(),
            generators: all.generators.into(),
            generated: generated.into(),
            releases: all.releases,
            ..Rendered::default()
        }
    }

    /// Gives what the base at `index` builds. A base is rendered once, however many overlays
    /// include it.
    fn base(&self, store: &Store, index: usize) -> &Accumulation {
        self[index].accumulated.get_or_init(|| {
            let mut all = Box::<Accumulation>::default();
            self.accumulate(store, &self[index], &mut all);
            all.close_objects();
            all
        })
    }

    /// Adds the objects of `kustomization` to `all`, and runs its steps. A Component works on what
    /// its parent has gathered, so `all` need not start empty. Objects stay open from one
    /// Component's patches to those of the next.
    fn accumulate(&self, store: &Store, kustomization: &Kustomization, all: &mut Accumulation) {
        all.errors.extend(kustomization.errors(store));
        if let Some(unrendered) = kustomization.why_unread(store) {
            return all.unrendered.push(unrendered);
        }
        if !kustomization.has_only_patches() {
            all.close_objects();
        }
        self.gather(store, kustomization, all);
        add_configurations(store, kustomization, all);
        add_generated(store, kustomization, all);
        add_helm_charts(store, kustomization, all);
        for entry in kustomization.node.items_at("generators") {
            generator::run_configs(store, &kustomization.directory, entry, all);
        }
        for entry in &kustomization.components {
            match entry {
                ListedPath::Kustomization(index, span) => {
                    let component = &self[*index];
                    if !component.is_component() && !component.node.unknown {
                        all.errors.push(BuildError::invalid(
                            *span,
                            "this kustomization is not a Component",
                            "list it under `resources`, or give it `kind: Component`",
                        ));
                    }
                    self.accumulate(store, component, all);
                    all.errors.extend(all.configurations.copy());
                }
                ListedPath::File(id) => {
                    all.errors
                        .extend(file_as_component(store, kustomization, *id));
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
        for definition in kustomization.node.items_at("vars") {
            all.close_objects();
            vars::define(all, definition);
        }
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
                            as_read(file, object)
                        }
                    }));
                    all.unrendered.extend(Unrendered::of_file(file));
                    if kustomization.has_file() {
                        all.errors.extend(resource_error(file));
                    }
                    listed.extend(first..all.objects.len());
                }
                ListedPath::Kustomization(index, span) => {
                    let base = self.base(store, *index);
                    if self[*index].is_component() {
                        all.errors.push(BuildError::invalid(
                            *span,
                            "this is a Component",
                            "list it under `components`",
                        ));
                    }
                    all.vars.extend_from_slice(&base.vars);
                    bases.push((all.objects.len(), *span));
                    all.errors.extend_from_slice(&base.errors);
                    all.objects.extend_from_slice(&base.objects);
                    all.deleted_autoscalers
                        .extend_from_slice(&base.deleted_autoscalers);
                    all.unrendered.extend_from_slice(&base.unrendered);
                    all.errors
                        .extend(all.configurations.add(base.configurations.files()));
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
            repeats::drop_repeats(all, &bases);
        }
    }
}

/// Renders the charts that `kustomization` lists. A chart that cannot be rendered is recorded with
/// the reason.
fn add_helm_charts(store: &Store, kustomization: &Kustomization, all: &mut Accumulation) {
    let in_old_form = kustomization.node.items_at("helmChartInflationGenerator");
    let charts = kustomization.charts.iter().chain(in_old_form);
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

/// Reads the files of `configurations` and `crds`, which add to the fields that steps change.
fn add_configurations(store: &Store, kustomization: &Kustomization, all: &mut Accumulation) {
    let mut files = Vec::new();
    for key in ["configurations", "crds"] {
        for path in kustomization.node.items_at(key) {
            let documents =
                documents_at(store, &kustomization.directory, path).unwrap_or_else(|why| {
                    all.unrendered.push(why);
                    Vec::new()
                });
            let Some(mut configuration) = documents.into_iter().next() else {
                continue;
            };
            if key == "crds" {
                configuration = match crds::configuration(&configuration) {
                    Ok(configuration) => configuration,
                    Err(error) => {
                        all.errors.push(error);
                        continue;
                    }
                };
            }
            keys::normalize(&mut configuration, shape::CONFIGURATION);
            keys::check(&configuration, key, shape::CONFIGURATION, &mut all.errors);
            files.push(configuration);
        }
    }
    all.errors.extend(all.configurations.add(&files));
}

/// Gives the error at the entry of `components` that names the file `id`.
fn file_as_component(
    store: &Store,
    kustomization: &Kustomization,
    id: FileId,
) -> Option<BuildError> {
    let names_file = |path: &&Node| {
        path.as_str().is_some_and(|path| {
            store.find(&paths::resolve(&kustomization.directory, path)) == Some(id)
        })
    };
    let path = kustomization
        .node
        .items_at("components")
        .iter()
        .find(names_file)?;
    Some(BuildError::invalid(
        path.span,
        "this is a file",
        "name the Component's directory",
    ))
}

fn add_generated(store: &Store, kustomization: &Kustomization, all: &mut Accumulation) {
    let options = kustomization.node.get("generatorOptions");
    for (key, kind) in generator::GENERATORS {
        for entry in kustomization.node.items_at(key) {
            generator::apply(store, &kustomization.directory, kind, entry, options, all);
            all.generators.push(entry.clone().under(key));
        }
    }
}
