//! Renders plain manifests, which are applied as they are written.

use super::{FilesRead, Rendered, Renderer, Unrendered};
use crate::load::{Detail, File, Store};
use crate::source::FileId;
use crate::yaml::Threads;

pub struct PlainFiles {
    pub files: Vec<FileId>,
    /// This is set when any file may hold a kind that is checked, so that no file's parse can be
    /// put off.
    pub parses_all: bool,
    pub detail: Detail,
}

impl PlainFiles {
    fn parses(&self, file: &File) -> bool {
        self.parses_all || !file.mentions().is_empty()
    }
}

impl Renderer for PlainFiles {
    fn render(&self, store: &Store) -> Rendered {
        let mut rendered = Rendered::default();
        for file in self.files.iter().map(|&id| store.file(id)) {
            if self.parses(file) {
                rendered
                    .objects
                    .extend_from_slice(&file.content_in(self.detail, Threads::One).objects);
                rendered.unrendered.extend(Unrendered::of_file(file));
            } else {
                rendered.deferred.push(file.id);
            }
        }
        rendered.objects.shrink_to_fit();
        rendered.deferred.shrink_to_fit();
        rendered
    }

    fn add_files(&self, store: &Store, files: &mut FilesRead) {
        files
            .ids
            .extend(self.files.iter().filter(|&&id| self.parses(store.file(id))));
    }
}
