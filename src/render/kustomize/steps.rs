//! Reads a kustomization's transformations as a list of steps, and runs them in kustomize's order.

use std::path::Path;

use super::accumulation::Accumulation;
use super::field_spec::{self, FieldSpec};
use super::labels::{self, Reach};
use super::names::{self, Affix};
use super::object_index::SearchKey;
use super::patch::{Patch, documents_at, is_path};
use super::selection::Selection;
use super::{BuildError, BuildProblem, images, replacement};
use crate::load::Store;
use crate::render::{Cause, Unrendered, load_file};
use crate::source::paths;
use crate::yaml::Node;

pub enum Step {
    Patch(Patch),
    Namespace {
        name: Node,
        only_if_unset: bool,
    },
    /// Adds a prefix or a suffix to names. A transformer's own field specs, if given, replace the
    /// built-in ones.
    Affix(Affix, Node, Option<Vec<FieldSpec>>),
    Labels(Node, Reach, Vec<FieldSpec>),
    Replicas(Node),
    Image(Node),
    Replacement(Node),
    /// Stands for a step that cannot be run, and that may change the selected objects.
    Opaque(Unrendered, Option<Selection>),
    Fail(BuildError),
}

/// Gives the transformer configs that the kustomization at a path builds, or `None` if no
/// kustomization is there.
pub type ConfigsAt<'a> = &'a dyn Fn(&Node) -> Option<Result<Vec<Node>, Unrendered>>;

/// Gives the steps of the kustomization `node`, whose paths are relative to `directory`.
pub fn of(store: &Store, directory: &Path, node: &Node, configs_at: ConfigsAt) -> Vec<Step> {
    let items = |key| node.items_at(key).iter();
    let text = |key| {
        node.get(key)
            .filter(|value| value.text() != Some(""))
            .cloned()
    };
    let has_own_schema = node.get("openapi").is_some();
    let patch = |entry| patch_step(store, directory, entry, has_own_schema);

    let mut steps: Vec<Step> = items("patchesStrategicMerge")
        .chain(items("patches"))
        .map(patch)
        .collect();
    if let Some(name) = text("namespace") {
        steps.push(Step::Namespace {
            name,
            only_if_unset: false,
        });
    }
    if let Some(prefix) = text("namePrefix") {
        steps.push(Step::Affix(Affix::Prefix, prefix, None));
    }
    if let Some(suffix) = text("nameSuffix") {
        steps.push(Step::Affix(Affix::Suffix, suffix, None));
    }
    steps.extend(items("labels").filter_map(labels_step));
    if let Some(pairs) = text("commonLabels") {
        steps.push(Step::Labels(pairs, Reach::Selectors, Vec::new()));
    }
    if let Some(pairs) = text("commonAnnotations") {
        steps.push(Step::Labels(pairs, Reach::Annotations, Vec::new()));
    }
    steps.extend(items("patchesJson6902").map(patch));
    steps.extend(items("replicas").cloned().map(Step::Replicas));
    steps.extend(
        items("images")
            .chain(items("imageTags"))
            .cloned()
            .map(Step::Image),
    );
    steps.extend(items("replacements").flat_map(|entry| replacements(store, directory, entry)));
    for entry in items("transformers") {
        match configs_at(entry).unwrap_or_else(|| documents_at(store, directory, entry)) {
            Ok(configs) => steps.extend(
                configs
                    .iter()
                    .flat_map(|config| transformer(store, directory, config)),
            ),
            Err(unrendered) => steps.push(Step::Opaque(unrendered, Some(Selection::default()))),
        }
    }
    let with_files = [
        "patchesStrategicMerge",
        "patches",
        "patchesJson6902",
        "replacements",
        "configurations",
    ];
    let missing = |entry: &Node| {
        let named = entry.get("path").unwrap_or(entry);
        let path = paths::resolve(
            directory,
            named
                .as_str()
                .filter(|text| !text.is_empty() && is_path(text))?,
        );
        let is_missing =
            load_file(store, &path, named.span).is_err_and(|why| why.cause == Cause::Missing);
        is_missing.then(|| Step::Fail(BuildProblem::Missing(path).at(named.span)))
    };
    steps.extend(with_files.into_iter().flat_map(items).filter_map(missing));
    steps
}

fn labels_step(entry: &Node) -> Option<Step> {
    let reach = if entry.is_true_at("includeSelectors") {
        Reach::Selectors
    } else if entry.is_true_at("includeTemplates") {
        Reach::Templates
    } else {
        Reach::Metadata
    };
    let pairs = entry.get("pairs")?.clone();
    Some(Step::Labels(pairs, reach, FieldSpec::list(entry, "fields")))
}

fn replacements(store: &Store, directory: &Path, entry: &Node) -> Vec<Step> {
    let Some(path) = entry.get("path") else {
        return vec![Step::Replacement(entry.clone())];
    };
    match documents_at(store, directory, path).as_deref() {
        Ok([list, ..]) if list.is_list() => list
            .items()
            .iter()
            .cloned()
            .map(Step::Replacement)
            .collect(),
        Ok(documents) => documents
            .first()
            .cloned()
            .map(Step::Replacement)
            .into_iter()
            .collect(),
        Err(unrendered) => vec![Step::Opaque(unrendered.clone(), Some(Selection::default()))],
    }
}

/// Reads a patch as a step. A patch that cannot be read may change the objects that it selects. If
/// its file is missing, there is no text from which to guess at those objects.
fn patch_step(store: &Store, directory: &Path, entry: &Node, has_own_schema: bool) -> Step {
    let target = || entry.entry("target").map(Selection::read);
    match Patch::read(store, directory, entry, has_own_schema) {
        Ok(patch) => Step::Patch(patch),
        Err(why) if why.is_absent() => Step::Opaque(why, target()),
        Err(why) => {
            let selection = target().or_else(|| kinds_named(store, &why));
            Step::Opaque(why, selection)
        }
    }
}

/// Selects the kinds that a patch seems to be for, when the patch does not parse.
fn kinds_named(store: &Store, unrendered: &Unrendered) -> Option<Selection> {
    let lines = store.file(unrendered.span.file).source.text.lines();
    let kinds: Vec<&str> = lines
        .filter_map(|line| line.trim_start().strip_prefix("kind:"))
        .map(|kind| kind.trim().trim_matches(['"', '\'']))
        .collect();
    let mut target = Node::empty_map(unrendered.span);
    target.set(Node::string(kinds.join("|"), unrendered.span).under("kind"));
    Some(Selection::read(&target))
}

/// Reads a transformer config, which is either the long form of a built-in step or a plugin.
fn transformer(store: &Store, directory: &Path, config: &Node) -> Vec<Step> {
    let specs = || FieldSpec::list(config, "fieldSpecs");
    let field = |key| config.at(key).cloned().into_iter();
    let affix = |key, affix| field(key).map(move |text| Step::Affix(affix, text, Some(specs())));
    let patch = |entry| patch_step(store, directory, entry, false);
    match config
        .str_at("kind")
        .filter(|_| config.str_at("apiVersion") == Some("builtin"))
    {
        Some("PatchTransformer" | "PatchJson6902Transformer") => vec![patch(config)],
        Some("PatchStrategicMergeTransformer") => config
            .items_at("paths")
            .iter()
            .chain(config.get("patches"))
            .map(patch)
            .collect(),
        Some("NamespaceTransformer") => field("metadata.namespace")
            .map(|name| Step::Namespace {
                name,
                only_if_unset: config.is_true_at("unsetOnly"),
            })
            .collect(),
        Some("PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer") => {
            affix("prefix", Affix::Prefix)
                .chain(affix("suffix", Affix::Suffix))
                .collect()
        }
        Some("LabelTransformer" | "AnnotationsTransformer") => field("labels")
            .chain(field("annotations"))
            .map(|pairs| Step::Labels(pairs, Reach::Listed, specs()))
            .collect(),
        Some("ReplicaCountTransformer") => field("replica").map(Step::Replicas).collect(),
        Some("ImageTagTransformer") => field("imageTag").map(Step::Image).collect(),
        Some("ReplacementTransformer") => config
            .items_at("replacements")
            .iter()
            .flat_map(|entry| replacements(store, directory, entry))
            .collect(),
        _ => vec![Step::Opaque(
            Unrendered::new(Cause::Plugin, config.head()).into_change(),
            Some(Selection::default()),
        )],
    }
}

pub fn run(steps: &[Step], all: &mut Accumulation) {
    for step in steps {
        if matches!(
            step,
            Step::Namespace { .. } | Step::Affix(..) | Step::Labels(..)
        ) {
            all.settle();
        }
        step.apply(all);
    }
    // If nothing was deleted, the index is kept for the next Component.
    if !all.deleted.is_empty() {
        all.settle();
    }
}

impl Step {
    fn apply(&self, all: &mut Accumulation) {
        match self {
            Step::Patch(patch) => patch.apply(all),
            Step::Namespace {
                name,
                only_if_unset,
            } => names::apply_namespace(all, name, *only_if_unset),
            Step::Affix(affix, text, specs) => {
                names::apply_affix(all, *affix, text, specs.as_deref())
            }
            Step::Labels(pairs, reach, specs) => labels::apply(all, pairs, *reach, specs),
            Step::Replicas(entry) => set_replicas(all, entry),
            Step::Image(entry) => {
                for position in all.select(
                    || Some(SearchKey::image(entry.get("name")?.text()?)),
                    |_| true,
                ) {
                    all.edit(position, |object| images::apply(object, entry));
                }
            }
            Step::Replacement(entry) => replacement::apply(all, entry),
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

fn set_replicas(all: &mut Accumulation, entry: &Node) {
    let Some((name, count)) = entry.str_at("name").zip(entry.get("count")) else {
        return;
    };
    let built_in = [
        "Deployment",
        "ReplicationController",
        "ReplicaSet",
        "StatefulSet",
    ]
    .map(|kind| FieldSpec::new(kind, "spec/replicas", true));
    let specs: Vec<FieldSpec> = built_in
        .into_iter()
        .chain(field_spec::configured(&all.configurations, "replicas"))
        .collect();
    let named = all.select(
        || Some(SearchKey::id(name, None)),
        |object| object.ids().any(|(known_name, _)| known_name == name),
    );
    if named.is_empty() {
        all.errors.push(
            BuildProblem::NoTarget(format!("workload {name}"))
                .at(entry.at("name").unwrap_or(entry).span),
        );
    }
    for position in named {
        let object = &mut all.objects[position];
        for spec in &specs {
            spec.edit(object, count.span, &mut |replicas| {
                replicas.assign(count.clone())
            });
        }
    }
}
