//! Tells what the actions need to know about the files that findings point at.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use crate::finding::Location;
use crate::load::Store;
use crate::lsp::cursor::Cursor;
use crate::lsp::outline;
use crate::source::{FileId, Origin};
use crate::yaml::Node;

pub struct Files<'a> {
    pub store: &'a Store,
    /// The document that was read last. Findings are sorted by position, so those of one document
    /// come in a row.
    last_document: RefCell<Option<(PathBuf, Node)>>,
}

impl<'a> Files<'a> {
    pub fn new(store: &'a Store) -> Self {
        Files {
            store,
            last_document: RefCell::new(None),
        }
    }

    /// An editor can change neither a file in a chart's archive nor one that was fetched.
    pub fn is_editable(&self, at: &Location) -> bool {
        let path = &at.source.path;
        let id = self.store.find(path);
        at.source.origin == Origin::Repository
            && self.store.file_system().has_file(path)
            && !id.is_some_and(|id| self.store.is_fetched(id))
    }

    /// Tells whether the file is a template of helmfile or of a chart.
    pub fn is_template(&self, path: &Path) -> bool {
        has_extension(path, "gotmpl")
            || path.ancestors().any(|folder| {
                let manifest = folder.with_file_name("Chart.yaml");
                folder.ends_with("templates") && self.store.find(&manifest).is_some()
            })
    }

    /// Gives the outline of the document that holds the location.
    pub fn document(&self, at: &Location) -> Node {
        let mut last = self.last_document.borrow_mut();
        if let Some((path, root)) = &*last
            && *path == at.source.path
            && root.span.range().contains(&at.range.start)
        {
            return root.clone();
        }
        let root = outline::read(FileId::default(), &at.source.text, at.range.start, false);
        *last = Some((at.source.path.clone(), root.clone()));
        root
    }

    /// Places a cursor on the word at the location, unless the file is a script or the like.
    pub fn cursor(&self, at: &Location) -> Option<Cursor> {
        let path = &at.source.path;
        if !is_yaml(path) && !has_extension(path, "json") && !self.is_template(path) {
            return None;
        }
        Cursor::in_outline(&self.document(at), at.range.start, None)
    }
}

pub fn is_yaml(path: &Path) -> bool {
    has_extension(path, "yaml") || has_extension(path, "yml") || path.ends_with("Kustomization")
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
