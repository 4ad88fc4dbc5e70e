//! Renders Helm charts in process, without the `helm` program.
//!
//! This lets every rendered value keep the place of the template text or the values line that made
//! it, so that a finding can point there.

mod autoscaler_search;
mod capabilities;
mod chart;
mod chart_archive;
mod chart_files;
mod chart_reader;
pub mod command;
mod engine;
mod explore;
mod helm_ignore;
mod layer;
mod library;
mod merger;
pub mod output;
mod read_walker;
mod reads;
mod release;
mod rendering;
mod report;
mod subcharts;
mod switched_off;
pub(super) mod template;
mod unused;
mod values;

pub use autoscaler_search::autoscaler_templates;
pub use chart::Chart;
pub use engine::expand_template;
pub use explore::release_with_template_enabled;
pub use layer::{Layer, why_no_map};
pub use library::ChartLibrary;
pub use release::{Release, ReleaseBasis, RenderedRelease};
pub use rendering::render_release;
pub use report::{ChartFault, FaultKind};
pub use switched_off::{SwitchedOff, bounds_without_switch};
pub use template::{UNKNOWN_MARK, ValueOrigin};
pub use unused::{UnusedValues, unused_values};
pub use values::values_with_schemas;
