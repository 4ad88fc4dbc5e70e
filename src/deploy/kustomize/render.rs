//! Gathers a kustomization's objects and runs its steps.

use rustc_hash::FxHashSet;

use super::recipe::{Entry, Recipe};
use super::{Recipes, name_reference, steps, with_words_as_strings};
use crate::deploy::unit::Rendered;
use crate::deploy::{Cause, Gap, Store, installs};
use crate::model::{Object, Release};
use crate::source::paths;
use crate::yaml::{Node, Value};

#[derive(Clone, Default)]
pub struct Accumulation {
    pub objects: Vec<Object>,
    pub gaps: Vec<Gap>,
    /// The `configurations` so far, which also hold for every kustomization above.
    pub configurations: Vec<Node>,
    releases: Vec<Release>,
}

impl Accumulation {
    /// Something that cannot be run may change these objects.
    pub fn doubt(&mut self, gap: Gap, may_change: impl Fn(&Object) -> bool) {
        self.gaps.push(gap);
        self.objects
            .iter_mut()
            .filter(|object| may_change(object))
            .for_each(|object| object.uncertain = true);
    }
}

impl Recipes {
    /// As `kustomize build`.
    pub fn build(&self, store: &Store, index: usize) -> Rendered {
        let mut all = Accumulation::default();
        self.accumulate(store, &self[index], &mut all);
        name_reference::follow_renames(&mut all.objects, &all.configurations);
        let is_local = |object: &Object| {
            object
                .annotation("config.kubernetes.io/local-config")
                .is_some_and(|it| it.text() != Some("false"))
        };
        all.objects.retain(|object| !is_local(object));
        Rendered { objects: all.objects, gaps: all.gaps, releases: all.releases, ..Rendered::default() }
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
    fn accumulate(&self, store: &Store, recipe: &Recipe, all: &mut Accumulation) {
        if recipe.node.unknown {
            return all.gaps.push(Gap::new(Cause::Malformed, recipe.node.span));
        }
        self.gather(store, recipe, all);
        let configuration =
            |path: &Node| store.file(store.find(&paths::resolve(&recipe.directory, path.as_str()?))?).root();
        all.configurations
            .extend(recipe.node.items_at("configurations").iter().filter_map(configuration).cloned());
        for chart in
            ["helmCharts", "helmChartInflationGenerator"].iter().flat_map(|key| recipe.node.items_at(key))
        {
            all.gaps.push(Gap::new(Cause::Chart, chart.head()));
            all.releases.extend(installs::of_kustomize(store, &recipe.directory, chart));
        }
        all.gaps.extend(recipe.node.items_at("generators").iter().map(|it| Gap::new(Cause::Plugin, it.span)));
        for entry in &recipe.components {
            match entry {
                Entry::Recipe(component, _) => self.accumulate(store, &self[*component], all),
                Entry::Gap(gap) => all.doubt(*gap, |_| true),
                _ => {}
            }
        }
        for step in recipe.steps.get_or_init(|| steps::of(store, recipe)) {
            step.apply(all);
        }
    }

    fn gather(&self, store: &Store, recipe: &Recipe, all: &mut Accumulation) {
        let mut listed = Vec::new();
        for entry in &recipe.resources {
            match entry {
                Entry::File(id) => {
                    let (file, first) = (store.file(*id), all.objects.len());
                    let objects = file.content().objects.iter();
                    all.objects.extend(
                        objects.map(|object| if recipe.is_plain { object.clone() } else { as_read(object) }),
                    );
                    all.gaps.extend(Gap::of_file(file));
                    listed.extend(first..all.objects.len());
                }
                Entry::Recipe(index, _) => {
                    let base = self.base(store, *index);
                    all.objects.extend_from_slice(&base.objects);
                    all.gaps.extend_from_slice(&base.gaps);
                    all.configurations.extend_from_slice(&base.configurations);
                    all.releases.extend_from_slice(&base.releases);
                }
                Entry::Gap(gap) => all.gaps.push(*gap),
                Entry::Unlinked(..) => {}
            }
        }
        if all.gaps.iter().any(|gap| gap.cause == Cause::Missing) {
            listed.into_iter().for_each(|index| all.objects[index].beside_missing_file = true);
        }
        if recipe.includes().next().is_some() {
            drop_repeats(all);
        }
    }
}

/// What comes in twice through a shared base is kept once.
fn drop_repeats(all: &mut Accumulation) {
    let mut seen = FxHashSet::default();
    all.objects.retain(|object| seen.insert((object.origin(), object.qualified_name())));
    let mut seen = FxHashSet::default();
    all.gaps.retain(|gap| seen.insert(*gap));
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
