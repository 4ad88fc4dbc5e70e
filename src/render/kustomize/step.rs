//! Defines the steps that a kustomization runs on its objects.

use super::accumulation::Accumulation;
use super::field_spec::{FieldSpec, Holds};
use super::images::ImageChange;
use super::labels::{self, Reach};
use super::names::{self, NamespaceStep};
use super::object_index::SearchKey;
use super::patch::Patch;
use super::scalars::Quotes;
use super::selection::Selection;
use super::{BuildError, BuildProblem, identity, replacement};
use crate::model::{Affix, Object};
use crate::render::Unrendered;
use crate::yaml::{Node, Value};

/// The field specs of a transformer, which replace the built-in and the configured ones.
pub type OwnSpecs = Option<Vec<FieldSpec>>;

pub enum Step {
    Patch(Patch),
    Namespace(NamespaceStep),
    /// Holds a prefix or a suffix, and the text that gives it.
    Affix(Affix, Node, OwnSpecs),
    Labels(Node, Reach, Vec<FieldSpec>),
    Replicas(Node, OwnSpecs),
    Image(ImageChange, OwnSpecs),
    Replacement(Node),
    /// Writes a string into a field of the selected objects.
    AddValue(Node, Selection, FieldSpec),
    /// Stands for a step that cannot be run, and that may change the selected objects.
    Opaque(Unrendered, Option<Selection>),
    Fail(BuildError),
}

impl Step {
    pub fn apply(&self, all: &mut Accumulation) {
        if !matches!(self, Step::Patch(_)) {
            all.close_objects();
        }
        if matches!(
            self,
            Step::Namespace(_) | Step::Affix(..) | Step::Labels(..)
        ) {
            all.settle();
        }
        match self {
            Step::Patch(patch) => patch.apply(all),
            Step::Namespace(step) => step.apply(all),
            Step::Affix(affix, text, specs) => {
                names::apply_affix(all, affix, text, specs.as_deref())
            }
            Step::Labels(pairs, reach, specs) => labels::apply(all, pairs, *reach, specs),
            Step::Replicas(entry, specs) => set_replicas(all, entry, specs.as_deref()),
            Step::Image(change, specs) => set_image(all, change, specs.as_deref()),
            Step::Replacement(entry) => replacement::apply(all, entry),
            Step::AddValue(value, selection, field) => add_value(all, value, selection, field),
            Step::Fail(error) => all.errors.push(error.clone()),
            Step::Opaque(unrendered, selection) => {
                all.unrendered.push(unrendered.clone());
                let Some(selection) = selection else { return };
                for position in all.select(
                    || selection.search_key(),
                    |object| selection.matches(object),
                ) {
                    all.objects[position].uncertain = true;
                }
            }
        }
    }
}

fn set_image(all: &mut Accumulation, change: &ImageChange, own_specs: Option<&[FieldSpec]>) {
    all.errors.extend(change.error.clone());
    let specs = all.fields("images", own_specs);
    // The index knows only the images of containers and volumes.
    let is_indexed = |spec: &FieldSpec| {
        [
            "containers[]/image",
            "initContainers[]/image",
            "volumes[]/image/reference",
        ]
        .iter()
        .any(|end| spec.path.ends_with(end))
    };
    let name = change.plain_name().filter(|_| specs.iter().all(is_indexed));
    for position in all.select(|| name.map(SearchKey::image), |_| true) {
        all.edit(position, |object| change.apply(object, &specs));
    }
}

fn set_replicas(all: &mut Accumulation, entry: &Node, own_specs: Option<&[FieldSpec]>) {
    let name = entry.get("name").unwrap_or(entry);
    if name.unknown {
        return;
    }
    let name_text = name.text().unwrap_or_default();
    let zero = Node::derived(Value::Int(0), name.head());
    let count = entry.get("count").unwrap_or(&zero);
    let specs = all.fields("replicas", own_specs);
    let is_named = |object: &Object| identity::all_ids(object).any(|id| id.name == name_text);
    let named = all.select(|| Some(SearchKey::id(name_text, None)), is_named);
    let mut is_found = false;
    for &position in &named {
        let object = &mut all.objects[position];
        let quotes = Quotes::of(object);
        let set = &mut |replicas: &mut Node| replicas.assign(quotes.overwrite(replicas, count));
        for spec in specs.iter() {
            is_found |= identity::all_ids(object).any(|id| spec.matches_as(object, id.kind));
            all.errors
                .extend(spec.edit(object, count.span, Holds::Scalar, set));
        }
    }
    if is_found || !all.is_certain() {
        return;
    }
    all.errors.push(if named.is_empty() {
        BuildProblem::NoTarget(format!("workload {name_text}")).at(name.head())
    } else {
        BuildError::misfit(
            name.head(),
            format!("nothing named {name_text} is of a kind whose replicas kustomize can set"),
            "use a patch, or add the kind under `replicas` in a file of `configurations`",
        )
    });
}

fn add_value(all: &mut Accumulation, value: &Node, selection: &Selection, field: &FieldSpec) {
    let selected = all.select(
        || selection.search_key(),
        |object| selection.matches(object),
    );
    for position in selected {
        let error = all.edit(position, |object| {
            if field.path == "metadata/namespace" {
                return NamespaceStep::new(value.clone()).move_object(object, &[]);
            }
            let set = &mut |old: &mut Node| old.assign(value.clone());
            field.edit(object, value.span, Holds::Scalar, set)
        });
        all.errors.extend(error);
    }
}
