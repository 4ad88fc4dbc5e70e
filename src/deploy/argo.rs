//! An Argo CD Application.

use serde_json::json;

use super::gitops_source::Settings;
use crate::model::Object;
use crate::yaml::Node;

pub fn sources(application: &Object) -> impl Iterator<Item = &Node> {
    let several = application.node.items_at("spec.sources");
    several.iter().chain(application.node.at("spec.source").filter(|_| several.is_empty()))
}

pub fn has_chart(application: &Object) -> bool {
    sources(application).any(|source| source.get("chart").or(source.get("helm")).is_some())
}

/// One of the Application's `kustomize` options, as the field of a kustomization.
fn as_field(option: &Node, options: &Node) -> Option<Node> {
    let built = |json, key| Some(Node::from_json(&json, option.span).under(key));
    match option.key.as_str() {
        "commonLabels" if options.is_true_at("labelWithoutSelector") => {
            let templates = options.is_true_at("labelIncludeTemplates");
            built(json!([{"pairs": option.to_json(), "includeTemplates": templates}]), "labels")
        }
        "images" => built(option.items().iter().filter_map(Node::as_str).map(image).collect(), "images"),
        "namespace" | "namePrefix" | "nameSuffix" | "commonLabels" | "commonAnnotations" | "replicas"
        | "patches" | "components" => Some(option.clone()),
        _ => None,
    }
}

/// `[old=]new[:tag]`, or with `@digest`.
fn image(text: &str) -> serde_json::Value {
    let (old, new) = text.split_once('=').map_or((None, text), |(old, new)| (Some(old), new));
    let (new, digest) = new.split_once('@').map_or((new, None), |(new, digest)| (new, Some(digest)));
    let tagged = new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let (new, tag) = tagged.map_or((new, None), |(new, tag)| (new, Some(tag)));
    json!({"name": old.unwrap_or(new), "newName": new, "newTag": tag, "digest": digest})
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
        let options = source.get("kustomize");
        let glob = |path| source.str_at(path).filter(|glob| !glob.is_empty()).map(String::from);
        Some(Settings {
            path: path.into(),
            kustomization: source.entries_at("kustomize").filter_map(|it| as_field(it, options?)).collect(),
            has_chart: has_chart(application),
            recurses: source.is_true_at("directory.recurse"),
            include: glob("directory.include"),
            exclude: glob("directory.exclude"),
            default_namespace: namespace.cloned(),
            ..Settings::default()
        })
    };
    sources(application).filter_map(of_source).collect()
}
