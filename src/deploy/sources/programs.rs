//! Reports the autoscalers in programs as not checked, because vpalint runs no Terraform, Jsonnet or
//! the like.

use std::path::Path;

use super::declarations::Declarations;
use super::source::{Repository, Source};
use crate::load::declarations::autoscalers_in_program;
use crate::render::{Cause, Unrendered};
use crate::source::{FileType, Span};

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

pub struct Programs;

impl Source for Programs {
    fn reads(&self, path: &Path, text: &str) -> bool {
        matches!(FileType::of(path), Some(FileType::Program(_)))
            && TELLING_WORDS.iter().any(|word| text.contains(word))
    }

    fn declare_from_files(&self, repository: &Repository, declarations: &mut Declarations) {
        for &id in &repository.tree.tool_files {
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
        }
    }
}
