//! Reports the releases of the tools that no other source reads, so that none passes unmentioned.

use std::path::Path;

use super::declarations::Declarations;
use super::installation::not_followed;
use super::source::{Repository, Source};
use crate::load::Store;
use crate::load::declarations::{of_kind, uncommented};
use crate::source::{FileId, Span, paths};

const SKAFFOLD: &str = "Skaffold";
const TILT: &str = "Tilt";
const TERRAFORM_JSON: &str = "Terraform in JSON";
const K3S: &str = "a HelmChart of k3s";
const ANSIBLE: &str = "Ansible";

/// The words with which a Pulumi program makes a release, in its several languages.
const PULUMI_RELEASES: [&str; 10] = [
    "v3.Release(",
    "v3.Chart(",
    "v4.Chart(",
    "helm.Release(",
    "helm.Chart(",
    "helm.NewRelease(",
    "v3.NewRelease(",
    "NewChart(",
    "Helm.V3.Release(",
    "kubernetes:helm.sh/",
];
const PULUMI_EXTENSIONS: [&str; 6] = ["ts", "js", "py", "go", "cs", "yaml"];

pub struct OtherInstallers;

impl Source for OtherInstallers {
    fn reads(&self, path: &Path, text: &str) -> bool {
        is_pulumi_project(path) || tool_of(path, text).is_some()
    }

    fn declare_from_files(&self, repository: &Repository, declarations: &mut Declarations) {
        if !repository.takes_declared_releases() {
            return;
        }
        let store = repository.store;
        for &id in &repository.tree.tool_files {
            let source = &store.file(id).source;
            let (tool, spans) = match tool_of(&source.path, &source.text) {
                _ if is_pulumi_project(&source.path) => ("Pulumi", pulumi_releases(store, id)),
                Some(K3S) => (
                    K3S,
                    of_kind(&source.text, "HelmChart")
                        .map(|range| Span::new(id, range))
                        .collect(),
                ),
                Some(tool) => (tool, find(store, id, words_of(tool))),
                None => continue,
            };
            declarations
                .unread
                .extend(spans.into_iter().map(|span| not_followed(span, tool)));
        }
    }
}

fn tool_of(path: &Path, text: &str) -> Option<&'static str> {
    let name = paths::name_of(path);
    let has = |word: &str| text.contains(word);
    match name {
        _ if !has("helm") => None,
        b"Tiltfile" => Some(TILT),
        _ if name.starts_with(b"skaffold") => Some(SKAFFOLD),
        _ if name.ends_with(b".tf.json") => Some(TERRAFORM_JSON),
        _ if has("helm.cattle.io/") => Some(K3S),
        _ => has("chart_ref").then_some(ANSIBLE),
    }
}

fn words_of(tool: &str) -> &'static [&'static str] {
    match tool {
        TILT => &["helm(", "helm_resource(", "helm_remote("],
        SKAFFOLD => &["chartPath:", "remoteChart:"],
        TERRAFORM_JSON => &["\"helm_release\""],
        _ => &["chart_ref:"],
    }
}

fn find(store: &Store, id: FileId, words: &[&str]) -> Vec<Span> {
    let text = &store.file(id).source.text;
    let ranges = words.iter().flat_map(|word| uncommented(text, word));
    ranges.map(|range| Span::new(id, range)).collect()
}

fn is_pulumi_project(path: &Path) -> bool {
    matches!(paths::name_of(path), b"Pulumi.yaml" | b"Pulumi.yml")
}

/// Searches the programs beside a project's file. The walk reads no program in these languages.
fn pulumi_releases(store: &Store, project: FileId) -> Vec<Span> {
    let from = store.path(project);
    let directory = paths::directory_of(from);
    let mut spans = Vec::new();
    for (name, _) in store.file_system().list(directory).unwrap_or_default() {
        let path = directory.join(name);
        let extension = path.extension().unwrap_or_default();
        if PULUMI_EXTENSIONS.iter().any(|known| extension == *known)
            && let Ok(id) = store.load(&path, from)
        {
            spans.extend(find(store, id, &PULUMI_RELEASES));
        }
    }
    spans
}
