//! Turns source files into Kubernetes objects. Each tool that does so has its own module.

mod build_error;
pub mod helm;
pub mod helmfile;
pub mod kro;
pub mod kustomize;
mod plain;
mod renderer;
pub mod substitute;
mod unrendered;

pub use plain::PlainFiles;
pub use renderer::{FilesRead, Rendered, Renderer};
pub use unrendered::{Cause, Unrendered, find_fetched_file, load_file, load_parsed_file};
