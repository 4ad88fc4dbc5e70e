//! A Flux Kustomization.

use super::gitops_source::Settings;
use crate::model::Object;
use crate::yaml::Node;

pub fn settings(kustomization: &Object) -> Option<Settings> {
    let spec = kustomization.node.get("spec")?;
    let path = spec.get("path").map_or(Some(""), Node::as_str)?;
    // Every repository has a top, so only the bootstrap's own source says that this one is meant.
    if path.trim_matches(['.', '/']).is_empty() && spec.str_at("sourceRef.name") != Some("flux-system") {
        return None;
    }
    let same_name = [
        "namePrefix",
        "nameSuffix",
        "patches",
        "patchesStrategicMerge",
        "patchesJson6902",
        "images",
        "components",
    ];
    let mut fields: Vec<Node> = same_name.iter().filter_map(|key| spec.get(key).cloned()).collect();
    fields.extend(spec.get("targetNamespace").map(|namespace| namespace.clone().under("namespace")));
    fields.extend(
        spec.at("commonMetadata.annotations")
            .map(|annotations| annotations.clone().under("commonAnnotations")),
    );
    Some(Settings {
        path: path.into(),
        kustomization: fields,
        recurses: true,
        always_kustomizes: true,
        post_build: spec.get("postBuild").cloned(),
        ..Settings::default()
    })
}
