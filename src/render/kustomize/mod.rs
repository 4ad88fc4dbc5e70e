//! kustomize in process, so that every rendered value keeps its place in the source.

mod accumulation;
mod build;
mod field_spec;
mod graph;
mod helm_chart;
mod images;
mod json_patch;
mod kustomization;
mod labels;
mod merge;
mod name_reference;
mod names;
mod patch;
mod replacement;
mod scalars;
mod selection;
mod steps;

pub use build::{Root, post_render};
pub use graph::KustomizationGraph;
pub use kustomization::{Kustomization, read_kustomization};
pub use names::set_namespace;
