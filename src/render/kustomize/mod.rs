//! Builds kustomizations as `kustomize build` does.
//!
//! The build runs in this process, so that every rendered value keeps its place in the source.

mod accumulation;
mod build;
mod field_spec;
mod generator;
mod graph;
mod helm_chart;
mod images;
mod json_patch;
mod keys;
mod kustomization;
mod labels;
mod merge;
mod name_reference;
mod names;
mod object_index;
mod patch;
mod replacement;
mod scalars;
mod selection;
mod steps;

pub use super::build_error::{BuildError, BuildProblem, names_autoscaler};
pub use build::{Root, post_render};
pub use generator::{file_source, literals};
pub use graph::KustomizationGraph;
pub use kustomization::{Kustomization, read_kustomization};
pub use merge::merged;
pub use names::set_namespace;
