//! Defines what the renderer of every tool gives: the objects, what stayed unknown and why, and the
//! files that it reads.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;
use thin_vec::ThinVec;

use super::Unrendered;
use super::build_error::BuildError;
use super::helm::{Release, RenderedRelease, render_release};
use crate::load::Store;
use crate::model::Object;
use crate::source::FileId;
use crate::yaml::Node;

pub trait Renderer {
    fn render(&self, store: &Store) -> Rendered;

    /// Adds the YAML files that rendering reads. They are known before it runs.
    fn add_files(&self, store: &Store, files: &mut FilesRead);
}

/// Every unit holds one of these, so the lists that are mostly empty take only a pointer each.
#[derive(Clone, Default)]
pub struct Rendered {
    pub objects: Vec<Object>,
    /// The autoscalers that a patch deleted, as they were just before.
    pub deleted: ThinVec<Object>,
    pub unrendered: Vec<Unrendered>,
    pub build_errors: ThinVec<BuildError>,
    /// The charts that were rendered.
    pub releases: Vec<Arc<RenderedRelease>>,
    /// The entries of `configMapGenerator` and `secretGenerator`, each under that key.
    pub generators: ThinVec<Node>,
    /// The objects that those entries make. They are not among `objects`.
    pub generated: ThinVec<Object>,
    /// The `helmCharts` entries of the kustomizations.
    pub helm_charts: ThinVec<Node>,
    /// Files whose parse is put off, because their words name no kind that a rule usually reads.
    pub deferred: Vec<FileId>,
}

/// The files that some renderers read, each listed once.
#[derive(Default)]
pub struct FilesRead {
    pub ids: Vec<FileId>,
    seen_files: FxHashSet<FileId>,
    seen_sources: FxHashSet<usize>,
}

impl FilesRead {
    /// Adds files that other renderers may read too.
    pub fn add_shared(&mut self, files: impl IntoIterator<Item = FileId>) {
        self.ids
            .extend(files.into_iter().filter(|&id| self.seen_files.insert(id)));
    }

    /// Gives true only the first time that it is called for a kustomization, so that the files
    /// which many units share are listed only once.
    pub fn is_first_visit<T>(&mut self, source: &T) -> bool {
        self.seen_sources.insert(std::ptr::from_ref(source).addr())
    }
}

impl Renderer for Release {
    fn render(&self, store: &Store) -> Rendered {
        let output = render_release(store, self);
        Rendered {
            objects: output.objects,
            unrendered: output.unrendered,
            releases: vec![Arc::new(RenderedRelease {
                release: self.clone(),
                report: output.report,
                schema_report: OnceLock::new(),
                disabled_workloads: OnceLock::new(),
            })],
            ..Rendered::default()
        }
    }

    /// Adds no files. Templates are not YAML until they are rendered, so they are not among the
    /// files to parse and to check.
    fn add_files(&self, _: &Store, _: &mut FilesRead) {}
}
