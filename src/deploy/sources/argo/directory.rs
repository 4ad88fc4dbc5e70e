//! Reads a source of an Argo CD Application that names a directory: which tool renders it, and with
//! which settings.

use std::path::Path;

use super::environment::BuildEnvironment;
use super::kustomize_options;
use crate::deploy::units::{RootSettings, Scan};
use crate::load::Store;
use crate::model::Object;
use crate::model::argo_application::{has_chart, has_settings_for, sources};
use crate::render::{Cause, Unrendered, kustomize};
use crate::source::{FileId, KUSTOMIZATION_NAMES, LoadError};
use crate::yaml::Node;

/// How Argo CD renders a source.
#[derive(PartialEq, Eq)]
pub enum Tool {
    Helm,
    Kustomize,
    Directory,
    Plugin,
}

impl Tool {
    /// Picks the tool that the source has settings for. Without any, the directory's files decide.
    pub fn of(store: &Store, source: &Node, directory: &Path) -> Tool {
        let has_settings_for = |key| has_settings_for(source, key);
        let has = |name| store.file_system().has_file(&directory.join(name));
        if source.get("plugin").is_some() {
            Tool::Plugin
        } else if has_settings_for("helm") {
            Tool::Helm
        } else if has_settings_for("directory") {
            Tool::Directory
        } else if has_settings_for("kustomize") || KUSTOMIZATION_NAMES.into_iter().any(has) {
            Tool::Kustomize
        } else if has("Chart.yaml") {
            Tool::Helm
        } else {
            Tool::Directory
        }
    }
}

/// Gives each source of the Application, with its place among them if there are several.
pub fn numbered_sources(application: &Object) -> impl Iterator<Item = (Option<usize>, &Node)> {
    let has_several = sources(application).nth(1).is_some();
    let numbered = sources(application).enumerate();
    numbered.map(move |(position, source)| (has_several.then_some(position), source))
}

/// Gives the source's path, unless that is the top. Every repository has a top, so `.` does not
/// show that this repository is meant.
pub fn path(source: &Node) -> Option<&str> {
    source
        .str_at("path")
        .filter(|path| !path.trim_matches(['.', '/']).is_empty())
}

/// Names the files with which a directory overrides the settings of a source.
pub fn override_names(application: &Object) -> [String; 2] {
    [
        ".argocd-source.yaml".into(),
        format!(".argocd-source-{}.yaml", application.name()),
    ]
}

/// Gives each override file that the directory has, or why it cannot be read.
pub fn override_files(
    store: &Store,
    application: &Object,
    source: &Node,
    directory: &Path,
) -> Vec<Result<FileId, Unrendered>> {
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
    // These files are rare, and loading would resolve every link on the way to one that is missing.
    let exists = |name: &&String| {
        let path = directory.join(name);
        store.find(&path).is_some() || store.file_system().exists(&path)
    };
    override_names(application)
        .iter()
        .filter(exists)
        .filter_map(load)
        .collect()
}

/// Merges the override files into the source.
pub fn with_overrides(store: &Store, source: &Node, files: &[Result<FileId, Unrendered>]) -> Node {
    let patches = files
        .iter()
        .flatten()
        .filter_map(|&id| store.file(id).root())
        .filter(|root| root.is_map());
    let merge =
        |source: Node, patch| kustomize::merged(Some(&source), patch, false).unwrap_or(source);
    patches.fold(source.clone(), merge)
}

/// Gives `None` if Helm renders the source. The error is for a plugin that an override file names.
pub fn settings(
    store: &Store,
    application: &Object,
    source: &Node,
    directory: &Path,
) -> Result<Option<RootSettings>, Unrendered> {
    let overrides = override_files(store, application, source, directory);
    let source = with_overrides(store, source, &overrides);
    if let Some(plugin) = source.get("plugin") {
        return Err(Unrendered::new(Cause::Plugin, plugin.key_span));
    }
    let tool = Tool::of(store, &source, directory);
    if tool == Tool::Helm {
        return Ok(None);
    }
    let environment = BuildEnvironment {
        application,
        source: &source,
    };
    let namespace = application.node.at("spec.destination.namespace");
    let options = source.get("kustomize").unwrap_or(&source);
    let glob = |path| {
        source
            .str_at(path)
            .filter(|glob| !glob.is_empty())
            .map(String::from)
    };
    let settings = RootSettings {
        kustomization: kustomize_options::fields(environment),
        has_chart: has_chart(application),
        scan: Scan::Argo {
            recurses: source.is_true_at("directory.recurse"),
            takes_any_extension: source.is_true_at("directory.disableExtensionFilter"),
            include: glob("directory.include"),
            exclude: glob("directory.exclude"),
        },
        ignores_kustomization: tool == Tool::Directory && source.get("directory").is_some(),
        default_namespace: namespace
            .filter(|namespace| namespace.text() != Some(""))
            .cloned(),
        overrides: overrides.iter().flatten().copied().collect(),
        unread: overrides.into_iter().filter_map(Result::err).collect(),
        ..RootSettings::default()
    };
    Ok(Some(
        settings.without_missing_components(store, directory, options),
    ))
}
