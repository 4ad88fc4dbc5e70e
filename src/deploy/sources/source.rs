//! Defines the interface of a source: a tool that says what is deployed.

use std::path::Path;

use super::by_unit::DeclaredByUnit;
use super::chart_finder::ChartFinder;
use super::declarations::Declarations;
use super::local_charts::LocalCharts;
use super::memory::SourceMemory;
use crate::config::Config;
use crate::deploy::lookup::References;
use crate::deploy::units::Unit;
use crate::load::{FileTree, Store};
use crate::model::{Kind, Object};
use crate::render::kustomize::KustomizationGraph;

/// A tool is configured either by files of its own, as helmfile is, or by Kubernetes objects, as
/// Flux is. A source implements the methods that fit its tool.
pub trait Source: Sync {
    /// Tells whether the walk must keep a file for this source, although the file holds no
    /// manifest.
    fn reads(&self, _path: &Path, _text: &str) -> bool {
        false
    }

    /// Adds what the tool's own files declare. It is called once, before anything is rendered.
    fn declare_from_files(&self, _repository: &Repository, _declarations: &mut Declarations) {}

    /// Adds what rendered objects declare. A declared unit may render further declarations, so this
    /// is called in rounds, until a round finds the same as the one before it. Each call adds all
    /// that it finds, new or not.
    fn declare_from_objects(&self, _round: &Round, _declarations: &mut Declarations) {}
}

/// What a source may read at any time.
pub struct Repository<'a> {
    pub store: &'a Store,
    pub tree: &'a FileTree,
    pub config: &'a Config,
    pub finder: ChartFinder<'a>,
    pub charts: LocalCharts,
    pub memory: &'a SourceMemory,
}

impl Repository<'_> {
    /// `--no-charts` turns all releases off, and `--helm-values` replaces those that the repository
    /// declares.
    pub fn takes_declared_releases(&self) -> bool {
        !self.config.no_charts && self.config.helm_values.is_empty()
    }
}

/// What is known in one round of planning.
pub struct Round<'a> {
    pub repository: &'a Repository<'a>,
    pub kustomizations: &'a KustomizationGraph,
    /// The deployed units that may hold a Flux or Argo CD object. They are rendered.
    pub units: &'a [&'a Unit],
    pub references: References<'a>,
    /// The roots and the releases that the Argo CD objects of each unit declare.
    pub argo_declarations: &'a DeclaredByUnit,
}

impl<'a> Round<'a> {
    pub fn objects_of_kind(&self, kind: Kind) -> impl Iterator<Item = (&'a Unit, &'a Object)> {
        let objects = self
            .units
            .iter()
            .flat_map(|&unit| unit.objects().iter().map(move |object| (unit, object)));
        objects.filter(move |(_, object)| object.kind == kind)
    }
}
