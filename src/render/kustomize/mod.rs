//! Builds kustomizations as `kustomize build` does.
//!
//! The build runs in this process, so that every rendered value keeps its place in the source.

mod accumulation;
mod build;
mod configurations;
mod crds;
mod documents;
mod field_path;
mod field_spec;
mod field_writer;
mod generator;
mod graph;
mod helm_chart;
mod identity;
mod image_name;
mod images;
mod json_patch;
mod keyed_list;
mod keys;
mod kustomization;
mod labels;
mod merge;
mod merge_keys;
mod name_hash;
mod name_reference;
mod names;
mod namesakes;
mod object_index;
mod open_merge;
mod open_node;
mod open_objects;
mod output;
mod patch;
mod patch_entry;
mod reference_fields;
mod repeats;
mod replacement;
mod resource;
mod scalars;
mod selection;
mod shape;
mod step;
mod step_fields;
mod steps;
mod vars;

pub use super::build_error::{BuildError, BuildProblem, names_autoscaler};
pub use build::{Root, post_render};
pub use generator::{file_source, literals};
pub use graph::KustomizationGraph;
pub use kustomization::{Kustomization, read_kustomization};
pub use merge::merged;
pub use names::set_namespace;
pub use selection::Selection;
