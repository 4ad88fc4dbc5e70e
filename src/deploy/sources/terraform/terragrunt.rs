//! Reads a `terragrunt.hcl`, which runs a module as a root module and gives it inputs. The files
//! that it includes are not read, so the inputs which they add are unknown.

use std::path::PathBuf;

use super::folder::Folder;
use super::module::{Inputs, Module};
use super::plan::{FROM_ELSEWHERE, is_chart_argument};
use crate::deploy::sources::installation::not_followed;
use crate::load::Store;
use crate::render::Unrendered;
use crate::source::{FileId, paths};

pub struct Stack {
    /// The `terragrunt.hcl` itself.
    pub folder: Folder,
    /// The directory of the module that it runs, unless that is remote or unknown.
    pub source: Option<PathBuf>,
}

impl Stack {
    pub fn new(store: &Store, id: FileId) -> Stack {
        let folder = Folder::new(store, &[id]);
        let source = local_source(store, &folder);
        Stack { folder, source }
    }

    /// Reports the chart that the inputs give to the module, which is out of sight.
    pub fn remote_chart(&self, store: &Store) -> Option<Unrendered> {
        let (inputs, _) = self.inputs(store);
        let (_, chart) = inputs.iter().find(|(name, _)| is_chart_argument(name))?;
        Some(not_followed(chart.key_span, FROM_ELSEWHERE))
    }

    pub fn file(&self) -> FileId {
        self.folder.files[0].0
    }

    /// Gives the inputs, and the files that they were made from.
    pub fn inputs(&self, store: &Store) -> (Inputs, Vec<FileId>) {
        let mut module = Module::new(store, &self.folder, Inputs::new());
        module.note_read(self.file());
        let body = self.folder.files[0].1.as_ref();
        let written = body.and_then(|body| body.get_attribute("inputs"));
        let value = written.map(|inputs| module.evaluate(&inputs.value));
        let mut inputs = value
            .and_then(|value| value.entries().cloned())
            .unwrap_or_default();
        // A deep merge adds the entries of an included file to each map and list.
        if store.file(self.file()).source.text.contains("\"deep\"") {
            inputs.retain(|_, value| value.pairs().is_none());
        }
        (inputs, module.files_read)
    }
}

fn local_source(store: &Store, folder: &Folder) -> Option<PathBuf> {
    let body = folder.files[0].1.as_ref()?;
    let settings = body.get_blocks("terraform").next();
    let Some(written) = settings.and_then(|block| block.body.get_attribute("source")) else {
        return Some(folder.directory.clone());
    };
    let mut module = Module::new(store, folder, Inputs::new());
    let source = module.evaluate(&written.value).known_text()?;
    let is_remote =
        source.contains("://") || source.contains('@') || source.starts_with("github.com/");
    (!is_remote).then(|| paths::resolve(&folder.directory, source))
}
