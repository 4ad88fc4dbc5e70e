//! Takes the last steps of a build, which kustomize takes only in the root.

use super::accumulation::Accumulation;
use super::{BuildError, keys, name_hash, name_reference, repeats, vars};
use crate::model::Object;
use crate::yaml::{Node, Step};

/// Turns what the kustomization `root` has gathered into what `kustomize build` prints. The
/// generated objects are taken out and given back, since not all of their content is read.
pub fn finish(root: &Node, all: &mut Accumulation) -> Vec<Object> {
    all.settle();
    all.errors.extend(keys::sort_error(root));
    for object in all.objects.iter_mut().filter(|object| object.needs_hash) {
        name_hash::add(object);
    }
    repeats::find_duplicates(all);
    all.errors
        .extend(all.objects.iter().filter_map(subject_error));
    name_reference::follow_renames(all);
    vars::resolve(all);
    let generated = all.objects.extract_if(.., |object| object.is_generated);
    let generated = generated.collect();
    for option in root.items_at("buildMetadata") {
        add_build_metadata(option, &mut all.objects);
    }
    generated
}

/// Finds a subject of a RoleBinding whose `namespace` is null, at which kustomize stops when it
/// follows references.
fn subject_error(object: &Object) -> Option<BuildError> {
    if object.kind_name() != "RoleBinding" || object.uncertain {
        return None;
    }
    let subjects = object.node.items_at("subjects").iter();
    let accounts = subjects.filter(|subject| subject.str_at("kind") == Some("ServiceAccount"));
    let mut namespaces = accounts.filter_map(|account| account.entry("namespace"));
    let blank = namespaces.find(|namespace| namespace.is_null())?;
    Some(BuildError::invalid(
        blank.key_span,
        "this namespace is null",
        "fill it in, or remove it",
    ))
}

/// Tells whether the object is only there for the build, which does not print it.
pub fn is_local(object: &Object) -> bool {
    object
        .annotation("config.kubernetes.io/local-config")
        .is_some_and(|value| value.text() != Some("false"))
}

/// Adds the label or the annotation that an entry of `buildMetadata` asks for. Its value depends on
/// where and with which kustomize the build runs, so it is unknown.
fn add_build_metadata(option: &Node, objects: &mut [Object]) {
    let (map, key) = match option.as_str() {
        Some("managedByLabel") => ("labels", "app.kubernetes.io/managed-by"),
        Some("originAnnotations") => ("annotations", "config.kubernetes.io/origin"),
        Some("transformerAnnotations") => {
            ("annotations", "alpha.config.kubernetes.io/transformations")
        }
        _ => return,
    };
    let path = ["metadata", map, key].map(|key| Step::Key(key.into()));
    for object in objects {
        object.node.mask(&path);
    }
}
