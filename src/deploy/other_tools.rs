//! Autoscalers and releases that are declared to a tool which vpalint does not run.

use std::path::Path;

use crate::model::{File, SCALE_TO_ZERO_GATE, Store, declarations};
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, FileType, Language, Span, paths};

const TERRAFORM_RELEASE: &str = "resource \"helm_release\"";

/// Whether a walk keeps a file that is no manifest.
pub fn may_matter(path: &Path, text: &str) -> bool {
    let words =
        ["utoscale", "caledObject", "caledJob", "TriggerAuth", "karpenter.", "pa.new(", TERRAFORM_RELEASE];
    let is_program = matches!(FileType::of(path), Some(FileType::Program(_)));
    is_helmfile(path)
        || text.contains(SCALE_TO_ZERO_GATE)
        || (is_program && words.iter().any(|word| text.contains(word)))
}

/// What the programs and the helmfiles among `files` declare.
pub fn unread(store: &Store, files: impl Iterator<Item = FileId>) -> Vec<Unrendered> {
    let mut unread = Vec::new();
    for file in files.map(|id| store.file(id)) {
        if is_helmfile(&file.source.path) {
            unread.extend(helmfile_releases(file));
        }
        let Some(FileType::Program(language)) = FileType::of(&file.source.path) else { continue };
        let text = &file.source.text;
        for range in declarations::autoscalers_in_program(text, language) {
            unread.push(Unrendered::new(Cause::Program(language), Span::new(file.id, range)));
        }
        for range in
            declarations::uncommented(text, TERRAFORM_RELEASE).filter(|_| language == Language::Terraform)
        {
            unread.push(Unrendered::new(Cause::OtherInstaller, Span::new(file.id, range)));
        }
    }
    unread
}

/// Whether helmfile would find the file by its name.
fn is_helmfile(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    memchr::memmem::find(bytes, b"helmfile").is_some()
        && (paths::name_of(path).starts_with(b"helmfile")
            || paths::directory_of(path).ends_with("helmfile.d"))
}

/// The key that lists the file's releases, or the helmfiles that have them.
fn helmfile_releases(file: &File) -> Option<Unrendered> {
    let text = &file.source.text;
    let keys = ["releases:", "helmfiles:"].into_iter().flat_map(|key| declarations::uncommented(text, key));
    let key = keys.into_iter().find(|key| key.start == 0 || text[..key.start].ends_with('\n'))?;
    Some(Unrendered::new(Cause::OtherInstaller, Span::new(file.id, key)))
}
