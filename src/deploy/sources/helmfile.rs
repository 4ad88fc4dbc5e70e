//! Reports the releases of a helmfile as not checked, because vpalint does not evaluate helmfiles.

use std::path::Path;

use super::declarations::Declarations;
use super::source::{Repository, Source};
use crate::load::File;
use crate::load::declarations::uncommented;
use crate::render::{Cause, Unrendered};
use crate::source::{Span, paths};

pub struct Helmfile;

impl Source for Helmfile {
    fn reads(&self, path: &Path, _text: &str) -> bool {
        is_helmfile(path)
    }

    fn declare_from_files(&self, repository: &Repository, declarations: &mut Declarations) {
        for id in repository.tree.files() {
            let file = repository.store.file(id);
            if is_helmfile(&file.source.path)
                && let Some(key) = releases_key(file)
            {
                declarations
                    .unread
                    .push(Unrendered::new(Cause::OtherInstaller, key));
            }
        }
    }
}

/// Tells whether helmfile would find the file by its name.
fn is_helmfile(path: &Path) -> bool {
    // Every path of the input is tested, and a search of its bytes is quicker than taking it apart.
    let bytes = path.as_os_str().as_encoded_bytes();
    memchr::memmem::find(bytes, b"helmfile").is_some()
        && (paths::name_of(path).starts_with(b"helmfile")
            || paths::directory_of(path).ends_with("helmfile.d"))
}

/// Finds the top-level key that lists the file's releases, or the other helmfiles that have them.
fn releases_key(file: &File) -> Option<Span> {
    let text = &file.source.text;
    let mut keys = ["releases:", "helmfiles:"]
        .into_iter()
        .flat_map(|key| uncommented(text, key));
    let key = keys.find(|key| key.start == 0 || text[..key.start].ends_with('\n'))?;
    Some(Span::new(file.id, key))
}
