//! Reads the path and the settings of a Flux Kustomization.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::deploy::units::{RootSettings, Scan};
use crate::load::{Store, for_each_scalar};
use crate::model::Object;
use crate::yaml::Node;

/// Holds the `ignore` text of each GitRepository by name. It is `None` where two of one name
/// differ.
pub type IgnoredByRepository<'a> = FxHashMap<&'a str, Option<&'a str>>;

pub fn ignored_by_repository<'a>(
    objects: impl Iterator<Item = &'a Object>,
) -> IgnoredByRepository<'a> {
    let mut all = IgnoredByRepository::default();
    for repository in objects.filter(|object| object.kind_name() == "GitRepository") {
        let ignored = repository.node.str_at("spec.ignore");
        all.entry(repository.name())
            .or_insert(ignored)
            .take_if(|earlier| Some(*earlier) != ignored);
    }
    all
}

pub fn path(kustomization: &Object) -> Option<&str> {
    let spec = kustomization.node.get("spec")?;
    let path = spec.get("path").map_or(Some(""), Node::as_str)?;
    // Every repository has a top, so `./` means this one only with the source that `flux bootstrap`
    // makes.
    (!path.trim_matches(['.', '/']).is_empty()
        || spec.str_at("sourceRef.name") == Some("flux-system"))
    .then_some(path)
}

pub fn settings(
    store: &Store,
    kustomization: &Object,
    directory: &Path,
    ignored: &IgnoredByRepository,
) -> RootSettings {
    let spec = kustomization
        .node
        .get("spec")
        .unwrap_or(&kustomization.node);
    let same_name = [
        "namePrefix",
        "nameSuffix",
        "patches",
        "patchesStrategicMerge",
        "patchesJson6902",
        "images",
        "components",
    ];
    let mut fields: Vec<Node> = same_name
        .iter()
        .filter_map(|key| spec.get(key).cloned())
        .collect();
    fields.extend(
        spec.get("targetNamespace")
            .map(|namespace| namespace.clone().under("namespace")),
    );
    let ignored = spec
        .str_at("sourceRef.name")
        .and_then(|name| *ignored.get(name)?);
    RootSettings {
        kustomization: fields,
        scan: Scan::Flux {
            ignored: ignored.map(String::from),
        },
        common_metadata: spec.get("commonMetadata").cloned(),
        ..RootSettings::default()
    }
    .without_missing_components(store, directory, spec)
}

/// Lists the names of the `${NAME}` references that are left in the Kustomization itself.
pub fn names_referred_to(kustomization: &Object) -> Vec<String> {
    let mut names = Vec::new();
    for_each_scalar(&kustomization.node, &mut |scalar| {
        for reference in scalar.text().unwrap_or_default().split("${").skip(1) {
            let mut words =
                reference.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            names.extend(words.next().map(String::from));
        }
    });
    names
}
