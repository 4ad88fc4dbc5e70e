//! Generates the Applications of an Argo CD ApplicationSet.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::file_search::FileSearch;
use super::generator::Generator;
use super::parameters::{Parameters, overlaid};
use crate::deploy::sources::chart_finder::ChartFinder;
use crate::load::for_each_scalar;
use crate::model::Object;
use crate::render::{Unrendered, kustomize};
use crate::source::FileId;
use crate::yaml::{Node, Style};

/// An Application, with the files that a generator made it from.
pub struct GeneratedApplication {
    pub object: Object,
    pub files: Vec<FileId>,
}

/// Gives the Applications, and the reason for each that may be missing.
pub fn applications(
    finder: ChartFinder,
    files: &FileSearch,
    set: &Object,
    has_new_globbing: &dyn Fn() -> bool,
) -> (Vec<GeneratedApplication>, Vec<Unrendered>) {
    let Some(shared) = set
        .node
        .at("spec.template")
        .filter(|template| template.is_map())
    else {
        return Default::default();
    };
    let generator = Generator {
        finder,
        files,
        set,
        uses_go_template: set.node.is_true_at("spec.goTemplate"),
        has_new_globbing,
        unread: RefCell::default(),
    };
    let none = Parameters::known(Node::empty_map(set.origin()));
    let all = set
        .node
        .items_at("spec.generators")
        .iter()
        .flat_map(|entry| {
            let template = template_of(entry, shared);
            let generator = &generator;
            let results = generator.generate(entry, &none, 0).into_iter();
            results.map(move |parameters| generator.application(&template, parameters))
        });
    let generated = generator.bounded(all);
    (generated, generator.unread.into_inner())
}

/// Writes the generator's own template over the set's. A field that it leaves empty keeps the set's
/// value.
fn template_of(entry: &Node, shared: &Node) -> Node {
    let own = entry
        .entries()
        .find_map(|settings| settings.get("template"));
    let Some(mut own) = own.filter(|own| own.is_map()).cloned() else {
        return shared.clone();
    };
    drop_empty_fields(&mut own);
    let mut shared = shared.clone();
    // To Argo CD, inline values are one piece of text, which is replaced whole.
    if own.at("spec.source.helm.valuesObject").is_some()
        && let Some(helm) = ["spec", "source", "helm"]
            .iter()
            .try_fold(&mut shared, |node, key| node.entry_mut(key))
    {
        helm.remove("valuesObject");
    }
    overlaid(&shared, &own)
}

fn drop_empty_fields(map: &mut Node) {
    if !map.is_map() || map.key == "valuesObject" {
        return;
    }
    let is_empty = |field: &Node| {
        field.is_null()
            || field.as_str() == Some("")
            || field.as_bool() == Some(false)
            || (field.is_list() && field.children().is_empty())
    };
    map.edit_children(|fields| fields.retain(|field| !is_empty(field)));
    for field in map.children_mut() {
        drop_empty_fields(field);
    }
}

impl Generator<'_> {
    fn application(&self, template: &Node, parameters: Parameters) -> GeneratedApplication {
        let set = self.set;
        let mut node = self.expand(template, &parameters);
        let mut uncertain = set.uncertain;
        if let Some(written) = set.node.at("spec.templatePatch") {
            match self.patched(&node, written, &parameters) {
                Some(patched) => node = patched,
                None => uncertain = true,
            }
        }
        node.span = set.origin();
        node.set(Node::string("argoproj.io/v1alpha1", set.origin()).under("apiVersion"));
        node.set(Node::string("Application", set.origin()).under("kind"));
        GeneratedApplication {
            object: Object {
                uncertain,
                ..Object::new(node)
            },
            files: parameters.files,
        }
    }

    /// Applies the set's `templatePatch`. Gives `None` if it is not known what that changes.
    fn patched(&self, application: &Node, written: &Node, parameters: &Parameters) -> Option<Node> {
        let text = self.expand_string(written, parameters)?;
        let string = if written.text() == Some(&text) {
            written.clone()
        } else {
            Node::string(text, written.span)
        };
        let documents = self.finder.store.embedded(&string).ok()?;
        match documents.first().filter(|patch| !patch.is_null()) {
            Some(patch) if patch.is_map() => {
                let patch = traced_to(parameters, patch);
                kustomize::merged(Some(application), &patch, false)
            }
            Some(_) => None,
            None => Some(application.clone()),
        }
    }
}

/// Points each scalar of a patch at the parameter that it was copied from, as with `toJson`. That
/// is the only parameter with the same key and value.
fn traced_to(parameters: &Parameters, patch: &Node) -> Node {
    let identity = |scalar: &Node| (scalar.key, scalar.to_json().to_string());
    let mut originals = FxHashMap::default();
    for_each_scalar(&parameters.values, &mut |scalar| {
        originals
            .entry(identity(scalar))
            .and_modify(|original| *original = None)
            .or_insert(Some(scalar));
    });
    let traced = patch.rewrite(&mut |scalar| {
        let original = (*originals.get(&identity(scalar))?)?;
        // A patch without actions is written just as it is, and has the right places already.
        (scalar.style == Style::Derived).then(|| Node {
            span: original.span,
            ..scalar.clone()
        })
    });
    traced.unwrap_or_else(|| patch.clone())
}
