//! Reports the autoscalers and releases in programs as not checked, because vpalint runs no
//! Jsonnet, CUE or the like.

use std::path::Path;

use super::declarations::Declarations;
use super::installation::not_followed;
use super::source::{Repository, Source};
use crate::load::declarations::{autoscalers_in_program, of_kind};
use crate::render::{Cause, Unrendered};
use crate::source::{FileType, Language, Span};

/// A program that declares an autoscaler holds one of these. Some lack their first letter, so that
/// they match it in either case.
const TELLING_WORDS: [&str; 6] = [
    "utoscale",
    "caledObject",
    "caledJob",
    "TriggerAuth",
    "karpenter.",
    "pa.new(",
];

/// The kinds that deploy a chart or a directory, each with the start of its `apiVersion`.
const DEPLOYING_KINDS: [(&str, &str); 4] = [
    ("argoproj.io/", "Application"),
    ("argoproj.io/", "ApplicationSet"),
    ("helm.toolkit.fluxcd.io/", "HelmRelease"),
    ("kustomize.toolkit.fluxcd.io/", "Kustomization"),
];

pub struct Programs;

impl Source for Programs {
    fn reads(&self, path: &Path, text: &str) -> bool {
        let Some(FileType::Program(language)) = FileType::of_file(path, text) else {
            return false;
        };
        TELLING_WORDS.iter().any(|word| text.contains(word))
            || deploying_kinds(text, language).next().is_some()
    }

    fn declare_from_files(&self, repository: &Repository, declarations: &mut Declarations) {
        for &id in &repository.tree.tool_files {
            let source = &repository.store.file(id).source;
            let Some(FileType::Program(language)) = FileType::of_file(&source.path, &source.text)
            else {
                continue;
            };
            for range in autoscalers_in_program(&source.text, language) {
                declarations.unread.push(Unrendered::new(
                    Cause::Program(language),
                    Span::new(id, range),
                ));
            }
            if !repository.takes_declared_releases() {
                continue;
            }
            for kind in deploying_kinds(&source.text, language) {
                let why = format!("{kind} in {}", language.name());
                for range in of_kind(&source.text, kind) {
                    declarations
                        .unread
                        .push(not_followed(Span::new(id, range), &why));
                }
            }
        }
    }
}

/// Gives the kinds of Flux and Argo CD that the program may write. Scripts and Terraform are left
/// out, since they mostly write the one object that points a new cluster at the repository.
fn deploying_kinds(text: &str, language: Language) -> impl Iterator<Item = &'static str> {
    use Language::{Cue, Dhall, Jsonnet, Kcl, Nix, Pkl};
    let writes_manifests = matches!(language, Cue | Dhall | Jsonnet | Kcl | Nix | Pkl);
    DEPLOYING_KINDS
        .into_iter()
        .filter(move |(group, _)| writes_manifests && text.contains(group))
        .map(|(_, kind)| kind)
}
