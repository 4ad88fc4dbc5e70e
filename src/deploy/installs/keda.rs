//! Finds the release of KEDA that the input installs. Its chart has the same version as KEDA itself.

use crate::config::Version;
use crate::deploy::units::{UnitKind, Workspace};
use crate::load::Store;
use crate::model::{Kind, Object, Workload, argo_application};
use crate::yaml::Node;

/// `None` if there is no install, if two differ, or if one states only a range.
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
                .map_or(&[][..], |it| it.items_at("dependencies")),
            _ => &[],
        };
        tags.extend(
            unit.helm_charts()
                .iter()
                .chain(dependencies)
                .filter_map(|it| tag_of(it, "name", "version")),
        );
    }
    let mut versions = tags.into_iter().map(|tag| {
        let (major_and_minor, _) = tag?.split(['-', '@']).next()?.rsplit_once('.')?;
        major_and_minor
            .parse::<Version>()
            .ok()
            .filter(|it| *it >= Version::new(2, 0) && *it < Version::new(3, 0))
    });
    let first = versions.next()??;
    versions.all(|it| it == Some(first)).then_some(first)
}

/// The version beside a name or an address that ends in `keda`.
fn tag_of<'a>(node: &'a Node, name: &str, version: &str) -> Option<Option<&'a str>> {
    (node.str_at(name)?.rsplit('/').next() == Some("keda")).then(|| node.str_at(version))
}

fn tags_in(object: &Object) -> Vec<Option<&str>> {
    let of_spec = |name, version| Vec::from_iter(tag_of(&object.node, name, version));
    match object.kind {
        Kind::HelmRelease => of_spec("spec.chart.spec.chart", "spec.chart.spec.version"),
        Kind::ArgoApplication => argo_application::sources(object)
            .filter_map(|it| tag_of(it, "chart", "targetRevision"))
            .collect(),
        Kind::Workload => {
            let images = Workload::new(object)
                .containers()
                .filter_map(|it| it.0.str_at("image"));
            images
                .filter_map(|it| it.split_once("kedacore/keda:"))
                .map(|(_, tag)| Some(tag))
                .collect()
        }
        _ if object.kind_name() == "OCIRepository" => of_spec("spec.url", "spec.ref.tag"),
        _ => Vec::new(),
    }
}
