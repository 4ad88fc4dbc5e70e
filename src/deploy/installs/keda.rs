//! Finds the release of KEDA that the input installs. Its chart has the same version as KEDA
//! itself.

use crate::config::Version;
use crate::deploy::units::{UnitKind, Workspace};
use crate::load::Store;
use crate::model::{Kind, Object, Workload, argo_application};
use crate::yaml::Node;

/// Gives the release that all installs agree on. It is `None` if there is no install, if two
/// differ, or if one states only a range.
pub fn keda_version(store: &Store, workspace: &Workspace) -> Option<Version> {
    let units = workspace.units_with_installs(store);
    let mut tags: Vec<Option<&str>> = Vec::new();
    for unit in units
        .iter()
        .filter(|unit| unit.is_deployed() || unit.is_stream())
    {
        tags.extend(unit.objects().iter().flat_map(tags_in));
        let dependencies = match unit.kind {
            UnitKind::Chart(id) => store
                .file(id)
                .root()
                .map_or(&[][..], |chart| chart.items_at("dependencies")),
            _ => &[],
        };
        tags.extend(
            unit.helm_charts()
                .iter()
                .chain(dependencies)
                .filter_map(|entry| tag_of(entry, "name", "version")),
        );
    }
    let mut versions = tags.into_iter().map(|tag| {
        let (major_and_minor, _) = tag?.split(['-', '@']).next()?.rsplit_once('.')?;
        major_and_minor
            .parse::<Version>()
            .ok()
            .filter(|version| *version >= Version::new(2, 0) && *version < Version::new(3, 0))
    });
    let first = versions.next()??;
    versions
        .all(|version| version == Some(first))
        .then_some(first)
}

/// Gives `None` unless the field `name` holds a chart name or an address that ends in `keda`. Then
/// it gives the field `version`, which may be absent.
fn tag_of<'a>(node: &'a Node, name: &str, version: &str) -> Option<Option<&'a str>> {
    (node.str_at(name)?.rsplit('/').next() == Some("keda")).then(|| node.str_at(version))
}

fn tags_in(object: &Object) -> Vec<Option<&str>> {
    let of_spec = |name, version| Vec::from_iter(tag_of(&object.node, name, version));
    match object.kind {
        Kind::HelmRelease => of_spec("spec.chart.spec.chart", "spec.chart.spec.version"),
        Kind::ArgoApplication => argo_application::sources(object)
            .filter_map(|source| tag_of(source, "chart", "targetRevision"))
            .collect(),
        // A file that names KEDA's image is never abridged.
        Kind::Workload if !object.is_abridged => {
            let images = Workload::new(object)
                .containers()
                .filter_map(|container| container.0.str_at("image"));
            images
                .filter_map(|image| image.split_once("kedacore/keda:"))
                .map(|(_, tag)| Some(tag))
                .collect()
        }
        _ if object.kind_name() == "OCIRepository" => of_spec("spec.url", "spec.ref.tag"),
        _ => Vec::new(),
    }
}
