//! Finds what the repository deploys, with one source for each tool that can say so.
//!
//! To support another tool, write a file or a folder that implements [`Source`], and add it to
//! [`SOURCES`].

mod argo;
mod by_unit;
mod chart_finder;
mod command_lines;
mod config_file;
mod declarations;
mod flux;
mod guesses;
mod helm_charts;
mod helmfile;
mod installation;
mod local_charts;
mod memory;
mod other_installers;
mod path_pattern;
mod place;
mod programs;
mod source;
mod terraform;
mod traced_text;
mod traced_values;

use std::path::Path;

pub use argo::value_layers as argo_value_layers;
pub use by_unit::DeclaredByUnit;
pub use chart_finder::ChartFinder;
pub use declarations::Declarations;
pub use flux::value_layers as flux_value_layers;
pub use local_charts::LocalCharts;
pub use memory::SourceMemory;
pub use source::{Repository, Round, Source};

/// Every source, in the order in which they are asked. The guesses come last, because they cover
/// only the charts that no other source deploys.
pub const SOURCES: &[&dyn Source] = &[
    &config_file::ConfigFile,
    &flux::Flux,
    &argo::ArgoCd,
    &helm_charts::HelmCharts,
    &helmfile::Helmfile,
    &command_lines::CommandLines,
    &terraform::Terraform,
    &other_installers::OtherInstallers,
    &programs::Programs,
    &guesses::Guesses,
];

/// Tells whether some source needs a file that holds no manifest.
pub fn is_read_by_source(path: &Path, text: &str) -> bool {
    SOURCES.iter().any(|source| source.reads(path, text))
}
