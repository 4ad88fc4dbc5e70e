//! An Argo CD Application.

use std::path::Path;

use serde_json::json;

use crate::deploy::units::{Scan, Settings};
use crate::load::Store;
use crate::model::Object;
use crate::model::argo_application::{has_chart, states};
use crate::render::{Unrendered, kustomize};
use crate::source::{FileId, KUSTOMIZATION_NAMES, LoadError};
use crate::yaml::Node;

/// One of the Application's `kustomize` options, as the field of a kustomization.
fn as_field(option: &Node, options: &Node) -> Option<Node> {
    let built = |json, key| Some(Node::from_json(&json, option.span).under(key));
    match option.key.as_str() {
        "commonLabels" if options.is_true_at("labelWithoutSelector") => {
            let templates = options.is_true_at("labelIncludeTemplates");
            built(
                json!([{"pairs": option.to_json(), "includeTemplates": templates}]),
                "labels",
            )
        }
        "images" => built(
            option
                .items()
                .iter()
                .filter_map(Node::as_str)
                .map(image)
                .collect(),
            "images",
        ),
        "namespace" | "namePrefix" | "nameSuffix" | "commonLabels" | "commonAnnotations"
        | "replicas" | "patches" | "components" => Some(option.clone()),
        _ => None,
    }
}

/// `[old=]new[:tag]`, or with `@digest`.
fn image(text: &str) -> serde_json::Value {
    let (old, new) = text
        .split_once('=')
        .map_or((None, text), |(old, new)| (Some(old), new));
    let (new, digest) = new
        .split_once('@')
        .map_or((new, None), |(new, digest)| (new, Some(digest)));
    let tagged = new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let (new, tag) = tagged.map_or((new, None), |(new, tag)| (new, Some(tag)));
    json!({"name": old.unwrap_or(new), "newName": new, "newTag": tag, "digest": digest})
}

/// How Argo CD renders a source.
#[derive(PartialEq, Eq)]
pub enum Tool {
    Helm,
    Kustomize,
    Directory,
    Plugin,
}

impl Tool {
    /// Without a setting for any tool, the directory's files decide.
    pub fn of(store: &Store, source: &Node, directory: &Path) -> Tool {
        let states = |key| states(source, key);
        let has = |name| store.file_system().has_file(&directory.join(name));
        match () {
            () if source.get("plugin").is_some() => Tool::Plugin,
            () if states("helm") => Tool::Helm,
            () if states("directory") => Tool::Directory,
            () if states("kustomize") || KUSTOMIZATION_NAMES.into_iter().any(has) => {
                Tool::Kustomize
            }
            () if has("Chart.yaml") => Tool::Helm,
            () => Tool::Directory,
        }
    }
}

/// Every repository has a top, so `.` does not say that this one is meant.
pub fn path(source: &Node) -> Option<&str> {
    source
        .str_at("path")
        .filter(|path| !path.trim_matches(['.', '/']).is_empty())
}

/// The source with the override files of its directory merged into it, and those files.
pub fn with_overrides(
    store: &Store,
    application: &Object,
    source: &Node,
    directory: &Path,
) -> (Node, Vec<Result<FileId, Unrendered>>) {
    let names = [
        ".argocd-source.yaml".into(),
        format!(".argocd-source-{}.yaml", application.name()),
    ];
    let load = |name: &String| match store.load(&directory.join(name), directory) {
        Ok(id) => {
            Some(Unrendered::of_file(store.file(id)).map_or(Ok(id), |why| Err(why.into_change())))
        }
        Err(LoadError::Missing) => None,
        Err(error) => Some(Err(Unrendered::of_reference(
            store,
            &directory.join(name),
            source.head(),
            error,
        ))),
    };
    let files: Vec<_> = names.iter().filter_map(load).collect();
    let patches = files
        .iter()
        .flatten()
        .filter_map(|&id| store.file(id).root())
        .filter(|it| it.is_map());
    let merge =
        |source: Node, patch| kustomize::merged(Some(&source), patch, false).unwrap_or(source);
    (patches.fold(source.clone(), merge), files)
}

/// `None` for a chart or a plugin.
pub fn settings(
    store: &Store,
    application: &Object,
    source: &Node,
    directory: &Path,
) -> Option<Settings> {
    let (source, overrides) = with_overrides(store, application, source, directory);
    let tool = Some(Tool::of(store, &source, directory))
        .filter(|it| matches!(it, Tool::Kustomize | Tool::Directory))?;
    let namespace = application.node.at("spec.destination.namespace");
    let options = source.get("kustomize").unwrap_or(&source);
    let glob = |path| {
        source
            .str_at(path)
            .filter(|glob| !glob.is_empty())
            .map(String::from)
    };
    let settings = Settings {
        kustomization: source
            .entries_at("kustomize")
            .filter_map(|it| as_field(it, options))
            .collect(),
        has_chart: has_chart(application),
        scan: Scan::Argo {
            recurses: source.is_true_at("directory.recurse"),
            include: glob("directory.include"),
            exclude: glob("directory.exclude"),
        },
        ignores_kustomization: tool == Tool::Directory && source.get("directory").is_some(),
        default_namespace: namespace.filter(|it| it.text() != Some("")).cloned(),
        overrides: overrides.iter().flatten().copied().collect(),
        unread: overrides.into_iter().filter_map(Result::err).collect(),
        ..Settings::default()
    };
    Some(settings.without_missing_components(store, directory, options))
}
