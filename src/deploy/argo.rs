//! An Argo CD Application.

use super::delivery::Settings;
use crate::model::Object;
use crate::yaml::Node;

pub fn sources(application: &Object) -> impl Iterator<Item = &Node> {
    let several = application.node.items_at("spec.sources");
    several.iter().chain(application.node.at("spec.source").filter(|_| several.is_empty()))
}

pub fn settings(application: &Object) -> Vec<Settings> {
    let namespace = application
        .node
        .at("spec.destination.namespace")
        .filter(|it| it.as_str().is_some_and(|name| !name.is_empty()));
    let of_source = |source: &Node| {
        // Every repository has a top, so `.` does not say that this one is meant.
        let path = source.str_at("path").filter(|path| !path.trim_matches(['.', '/']).is_empty())?;
        if source.get("helm").or(source.get("plugin")).is_some() {
            return None;
        }
        let fields = [
            "namespace",
            "namePrefix",
            "nameSuffix",
            "commonLabels",
            "commonAnnotations",
            "replicas",
            "patches",
            "components",
        ];
        let glob = |path| source.str_at(path).filter(|glob| !glob.is_empty()).map(String::from);
        Some(Settings {
            path: path.into(),
            kustomization: source
                .entries_at("kustomize")
                .filter(|it| fields.contains(&it.key.as_str()))
                .cloned()
                .collect(),
            recurses: source.is_true_at("directory.recurse"),
            include: glob("directory.include"),
            exclude: glob("directory.exclude"),
            default_namespace: namespace.cloned(),
            ..Settings::default()
        })
    };
    sources(application).filter_map(of_source).collect()
}
