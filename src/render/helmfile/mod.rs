//! Runs helmfile's templates, which are Go templates with Sprig's functions and some of their own.
//!
//! Values go in and come out as YAML nodes, so each keeps the place where it is written. Nothing is
//! run and the process's environment is not read: what depends on either is an unknown value.

mod data;
mod functions;
mod host;
mod templates;

pub use data::{TemplateData, is_open, open_map, with_words_as_strings};
pub use templates::{Observed, Output, ParsedTemplates, Templates};
