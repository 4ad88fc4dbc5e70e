//! Finds the release of KEDA that the input installs. Its chart has the same version as KEDA
//! itself.

use crate::config::Version;
use crate::deploy::units::{Unit, UnitKind, Workspace};
use crate::load::Store;
use crate::model::{Kind, Object, Workload, argo_application};
use crate::yaml::Node;

/// Gives the release of each install, with the unit that holds it. The release is `None` if the
/// install states none, or only a range.
pub fn keda_installs<'a>(
    store: &Store,
    workspace: &'a Workspace,
) -> Vec<(&'a Unit, Option<Version>)> {
    let mut installs = Vec::new();
    for unit in workspace.units_with_installs(store) {
        if !(unit.is_deployed() || unit.is_stream()) {
            continue;
        }
        let dependencies = match unit.kind {
            UnitKind::Chart(id) => store
                .file(id)
                .root()
                .map_or(&[][..], |chart| chart.items_at("dependencies")),
            _ => &[],
        };
        let charts = unit.helm_charts().iter().chain(dependencies);
        let of_charts = charts.filter_map(|entry| tag_of(entry, "name", "version"));
        for tag in unit.objects().iter().flat_map(tags_in).chain(of_charts) {
            installs.push((unit, tag.and_then(release_of)));
        }
    }
    installs
}

fn release_of(tag: &str) -> Option<Version> {
    let (major_and_minor, _) = tag.split(['-', '@']).next()?.rsplit_once('.')?;
    let version: Version = major_and_minor.parse().ok()?;
    (version.major == 2).then_some(version)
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
