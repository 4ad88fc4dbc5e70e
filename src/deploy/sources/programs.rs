//! Reports the autoscalers and releases in programs as not checked, because vpalint runs no
//! Terraform, Jsonnet or the like.

use std::path::Path;

use super::declarations::Declarations;
use super::source::{Repository, Source};
use crate::load::declarations::{autoscalers_in_program, uncommented};
use crate::render::{Cause, Unrendered};
use crate::source::{FileType, Language, Span};

const TERRAFORM_RELEASE: &str = "resource \"helm_release\"";

/// A program that declares an autoscaler or a release holds one of these. Some lack their first
/// letter, so that they match it in either case.
const TELLING_WORDS: [&str; 7] = [
    "utoscale",
    "caledObject",
    "caledJob",
    "TriggerAuth",
    "karpenter.",
    "pa.new(",
    TERRAFORM_RELEASE,
];

pub struct Programs;

impl Source for Programs {
    fn reads(&self, path: &Path, text: &str) -> bool {
        matches!(FileType::of(path), Some(FileType::Program(_)))
            && TELLING_WORDS.iter().any(|word| text.contains(word))
    }

    fn declare_from_files(&self, repository: &Repository, declarations: &mut Declarations) {
        for id in repository.tree.files() {
            let source = &repository.store.file(id).source;
            let Some(FileType::Program(language)) = FileType::of(&source.path) else {
                continue;
            };
            for range in autoscalers_in_program(&source.text, language) {
                declarations.unread.push(Unrendered::new(
                    Cause::Program(language),
                    Span::new(id, range),
                ));
            }
            if language == Language::Terraform {
                for range in uncommented(&source.text, TERRAFORM_RELEASE) {
                    declarations
                        .unread
                        .push(Unrendered::new(Cause::OtherInstaller, Span::new(id, range)));
                }
            }
        }
    }
}
