//! Reads a kustomization's transformations as a list of steps, and runs them in kustomize's order.

use std::path::Path;

use super::accumulation::Accumulation;
use super::documents::{documents_at, is_path};
use super::field_spec::FieldSpec;
use super::images::ImageChange;
use super::labels::Reach;
use super::names::{NamespaceStep, Subjects};
use super::patch::{Form, Patch};
use super::selection::Selection;
use super::step::{OwnSpecs, Step};
use super::{BuildError, BuildProblem, keys, patch_entry, shape, step_fields};
use crate::load::Store;
use crate::model::Affix;
use crate::render::{Cause, Unrendered, load_file};
use crate::source::paths;
use crate::yaml::{Node, resolve_plain};

/// Gives the transformer configs that the kustomization at a path builds, or `None` if no
/// kustomization is there.
pub type ConfigsAt<'a> = &'a dyn Fn(&Node) -> Option<Result<Vec<Node>, Unrendered>>;

/// Gives the steps of the kustomization `node`, whose paths are relative to `directory`.
pub fn of(store: &Store, directory: &Path, node: &Node, configs_at: ConfigsAt) -> Vec<Step> {
    let mut reader = StepReader {
        store,
        directory,
        has_own_schema: node.get("openapi").is_some(),
        steps: Vec::new(),
    };
    reader.kustomization(node);
    for entry in node.items_at("transformers") {
        match configs_at(entry).unwrap_or_else(|| documents_at(store, directory, entry)) {
            Ok(configs) => {
                for mut config in configs {
                    keys::normalize(&mut config, shape::TRANSFORMER);
                    reader.transformer(&config);
                }
            }
            Err(unrendered) => reader.opaque(unrendered),
        }
    }
    let files = ["configurations", "crds"]
        .into_iter()
        .flat_map(|key| node.items_at(key));
    for path in files.chain(node.at("openapi.path")) {
        reader.require_file(path);
    }
    reader.steps
}

/// Objects with many patches stay open afterwards.
pub fn run(steps: &[Step], all: &mut Accumulation) {
    for step in steps {
        step.apply(all);
    }
    // If nothing was deleted, the index is kept for the next Component.
    if !all.deleted.is_empty() {
        all.settle();
    }
}

struct StepReader<'a> {
    store: &'a Store,
    directory: &'a Path,
    has_own_schema: bool,
    steps: Vec<Step>,
}

/// Gives the value at `path` unless it is the empty string, which kustomize takes for no value.
fn given<'a>(node: &'a Node, path: &str) -> Option<&'a Node> {
    node.at(path).filter(|value| value.text() != Some(""))
}

impl StepReader<'_> {
    fn kustomization(&mut self, node: &Node) {
        for entry in node.items_at("patchesStrategicMerge") {
            self.patch(entry, Form::StrategicMerge);
        }
        for entry in node.items_at("patches") {
            self.patch(entry, Form::Either);
        }
        if let Some(name) = given(node, "namespace") {
            self.steps
                .push(Step::Namespace(NamespaceStep::new(name.clone())));
        }
        self.affixes(given(node, "namePrefix"), given(node, "nameSuffix"), None);
        self.steps
            .extend(node.items_at("labels").iter().filter_map(labels_step));
        for (key, reach) in [
            ("commonLabels", Reach::CommonLabels),
            ("commonAnnotations", Reach::CommonAnnotations),
        ] {
            if let Some(pairs) = given(node, key) {
                self.steps
                    .push(Step::Labels(pairs.clone(), reach, Vec::new()));
            }
        }
        for entry in node.items_at("patchesJson6902") {
            self.patch(entry, Form::Json6902);
        }
        for entry in node.items_at("replicas") {
            self.steps.push(Step::Replicas(entry.clone(), None));
        }
        for entry in node
            .items_at("images")
            .iter()
            .chain(node.items_at("imageTags"))
        {
            self.steps.push(Step::Image(ImageChange::new(entry), None));
        }
        self.replacements(node);
    }

    /// Reads a transformer config, which is either the long form of a built-in step or a plugin.
    fn transformer(&mut self, config: &Node) {
        let specs = || FieldSpec::list(config, "fieldSpecs");
        let is_built_in = config.str_at("apiVersion") == Some("builtin");
        match config.str_at("kind").filter(|_| is_built_in) {
            Some("PatchTransformer") => self.patch(config, Form::Either),
            Some("PatchJson6902Transformer") => self.patch(config, Form::Json6902),
            Some("PatchStrategicMergeTransformer") => {
                let inline = given(config, "patches");
                if config.items_at("paths").is_empty() && inline.is_none() {
                    self.refuse(
                        config,
                        "this transformer has no patch",
                        "add `paths` or `patches`",
                    );
                }
                for entry in config.items_at("paths").iter().chain(inline) {
                    self.patch(entry, Form::StrategicMerge);
                }
            }
            Some("NamespaceTransformer") => self.namespace_transformer(config),
            Some("PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer") => {
                if config.get("fieldSpecs").is_none() {
                    let help = "add `fieldSpecs: [{path: metadata/name}]`";
                    self.refuse(config, "this transformer names no field", help);
                }
                self.affixes(
                    given(config, "prefix"),
                    given(config, "suffix"),
                    Some(specs()),
                );
            }
            Some(kind @ ("LabelTransformer" | "AnnotationsTransformer")) => {
                let key = if kind == "LabelTransformer" {
                    "labels"
                } else {
                    "annotations"
                };
                if let Some(pairs) = config.get(key) {
                    self.steps
                        .push(Step::Labels(pairs.clone(), Reach::Listed, specs()));
                }
            }
            Some("ReplicaCountTransformer") => {
                let entry = config.get("replica").unwrap_or(config);
                self.steps
                    .push(Step::Replicas(entry.clone(), Some(specs())));
            }
            Some("ImageTagTransformer") => {
                if let Some(entry) = config.get("imageTag") {
                    self.steps
                        .push(Step::Image(ImageChange::new(entry), Some(specs())));
                }
            }
            Some("ReplacementTransformer") => self.replacements(config),
            Some("ValueAddTransformer") => self.value_transformer(config),
            _ => self.opaque(Unrendered::new(Cause::Plugin, config.head()).into_change()),
        }
    }

    /// Adds a step that cannot be run, and that may change any object.
    fn opaque(&mut self, why: Unrendered) {
        self.steps
            .push(Step::Opaque(why, Some(Selection::default())));
    }

    fn refuse(&mut self, config: &Node, message: &str, help: &str) {
        let span = config.get("kind").unwrap_or(config).head();
        self.steps
            .push(Step::Fail(BuildError::invalid(span, message, help)));
    }

    /// Fails the build if `named` is the path of a file that does not exist.
    fn require_file(&mut self, named: &Node) {
        let Some(text) = named
            .as_str()
            .filter(|text| !text.is_empty() && is_path(text))
        else {
            return;
        };
        let path = paths::resolve(self.directory, text);
        if load_file(self.store, &path, named.span).is_err_and(|why| why.cause == Cause::Missing) {
            self.steps
                .push(Step::Fail(BuildProblem::Missing(path).at(named.span)));
        }
    }

    /// Reads a patch as a step. A patch that cannot be read may change the objects that it selects.
    /// If its file is missing, there is no text from which to guess at those objects.
    fn patch(&mut self, entry: &Node, form: Form) {
        let target = || entry.entry("target").map(Selection::read);
        let step = match patch_entry::read(self.store, self.directory, entry, form) {
            Ok(patch) => Step::Patch(Patch {
                has_own_schema: self.has_own_schema,
                ..patch
            }),
            Err(why) if why.is_absent() => {
                self.require_file(entry.get("path").unwrap_or(entry));
                Step::Opaque(why, target())
            }
            Err(why) => {
                let selection = target().or_else(|| kinds_named(self.store, &why));
                Step::Opaque(why, selection)
            }
        };
        self.steps.push(step);
    }

    fn affixes(&mut self, prefix: Option<&Node>, suffix: Option<&Node>, specs: OwnSpecs) {
        let sides: [(_, fn(_) -> Affix); 2] = [(prefix, Affix::Prefix), (suffix, Affix::Suffix)];
        for (written, affix) in sides {
            if let Some(written) = written
                && let Some(text) = written.scalar_text()
            {
                self.steps.push(Step::Affix(
                    affix(text.into()),
                    written.clone(),
                    specs.clone(),
                ));
            }
        }
    }

    fn namespace_transformer(&mut self, config: &Node) {
        let subjects = match config.str_at("setRoleBindingSubjects") {
            None | Some("" | "defaultOnly") => Subjects::NamedDefault,
            Some("allServiceAccounts") => Subjects::ServiceAccounts,
            Some("none") => Subjects::None,
            Some(_) => {
                let help = "write `defaultOnly`, `allServiceAccounts` or `none`";
                self.refuse(config, "this has an unknown `setRoleBindingSubjects`", help);
                Subjects::None
            }
        };
        if let Some(name) = given(config, "metadata.namespace") {
            self.steps.push(Step::Namespace(NamespaceStep {
                name: name.clone(),
                only_if_unset: config.is_true_at("unsetOnly"),
                subjects,
                own_specs: Some(FieldSpec::list(config, "fieldSpecs")),
            }));
        }
    }

    /// Reads a `ValueAddTransformer`, whose value is by default the name of the directory.
    fn value_transformer(&mut self, config: &Node) {
        let written = given(config, "value");
        let span = written.or(config.get("kind")).unwrap_or(config).head();
        let directory = self
            .directory
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let text = written.and_then(Node::scalar_text).unwrap_or(directory);
        let text = Node {
            unknown: written.is_some_and(|value| value.unknown),
            ..Node::string(text.trim(), span)
        };
        let mut holders = vec![config.clone()];
        if let Some(path) = given(config, "targetFilePath") {
            self.require_file(path);
            match documents_at(self.store, self.directory, path) {
                Ok(documents) => holders.extend(documents.into_iter().next()),
                Err(unrendered) => self.opaque(unrendered),
            }
        }
        for target in holders.iter().flat_map(|holder| holder.items_at("targets")) {
            let path = target.str_at("fieldPath").unwrap_or_default();
            // With this option the value becomes one part of a file path, which is not worked out.
            let is_part = target
                .int_at("filePathPosition")
                .is_some_and(|position| position > 0);
            let value = match text.text().and_then(resolve_plain) {
                _ if is_part => Node::unknown_at(span),
                // The type of such a value depends on the quotes of the one that it replaces.
                Some(_) if path != "metadata/namespace" => Node::unknown_at(span),
                _ => text.clone(),
            };
            let selection = target
                .get("selector")
                .map(Selection::read)
                .unwrap_or_default();
            self.steps.push(Step::AddValue(
                value,
                selection,
                FieldSpec::new("", path).creating(),
            ));
        }
    }

    /// Reads the `replacements` of a kustomization or a transformer, and the files that they name.
    fn replacements(&mut self, parent: &Node) {
        for entry in parent.items_at("replacements") {
            let Some(path) = given(entry, "path") else {
                self.steps.push(Step::Replacement(entry.clone()));
                continue;
            };
            if entry.entry("source").or(entry.entry("targets")).is_some() {
                let help = "give the file an entry of its own";
                self.refuse(path, "this replacement is both in a file and inline", help);
            }
            self.require_file(path);
            let documents = documents_at(self.store, self.directory, path).unwrap_or_else(|why| {
                self.opaque(why);
                Vec::new()
            });
            let entries = match documents.first() {
                Some(list) if list.is_list() => list.items(),
                first => first.map_or(&[][..], std::slice::from_ref),
            };
            for mut entry in entries.iter().cloned() {
                keys::normalize(&mut entry, shape::REPLACEMENT);
                self.steps.push(Step::Replacement(entry));
            }
        }
    }
}

fn labels_step(entry: &Node) -> Option<Step> {
    let reach = if entry.is_true_at("includeSelectors") {
        Reach::Selectors
    } else if entry.is_true_at("includeTemplates") {
        Reach::Templates
    } else {
        Reach::Metadata
    };
    let mut specs = FieldSpec::list(entry, "fields");
    if entry.is_true_at("includeVolumeClaimTemplates") {
        specs.push(step_fields::claim_labels());
    }
    Some(Step::Labels(entry.get("pairs")?.clone(), reach, specs))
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
