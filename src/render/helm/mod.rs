//! Renders Helm charts in process, without the `helm` program.
//!
//! This lets every rendered value keep the place of the template text or the values line that made
//! it, so that a finding can point there.

mod autoscaler_search;
mod builtins;
mod capabilities;
mod chart;
mod chart_archive;
mod chart_checks;
mod chart_files;
mod chart_reader;
mod coalesce;
pub mod command;
mod crds;
mod disabled_subcharts;
mod engine;
mod explore;
mod explore_trial;
mod gitops_words;
mod helm3;
mod helm_ignore;
mod helm_version;
mod instance;
mod layer;
mod library;
mod manifests;
mod merger;
pub mod output;
mod parse_cache;
mod preview;
mod read_shape;
mod read_walker;
mod reads;
mod refusal;
mod release;
mod rendering;
mod report;
mod schema_check;
mod subcharts;
mod switched_off;
pub(super) mod template;
mod unused;
mod values;
mod values_schema;

pub use autoscaler_search::autoscaler_templates;
pub use chart::{Chart, declares_autoscaler};
pub use chart_checks::chart_refusals;
pub use disabled_subcharts::disabled_workloads;
pub use engine::expand_template;
pub use explore::releases_with_templates_enabled;
pub use layer::{Layer, why_no_map};
pub use library::ChartLibrary;
pub use preview::preview;
pub use read_walker::find_reads;
pub use reads::ANY;
pub use refusal::Refusal;
pub use release::{Release, ReleaseBasis, RenderedRelease};
pub use rendering::{ReleaseOutput, render_release};
pub use report::{ChartFault, ChartReport, FaultKind};
pub use schema_check::{newly_breaks_schema, schema_report};
pub use switched_off::{SwitchedOff, bounds_without_switch};
pub use template::{FieldId, UNKNOWN_MARK, ValueOrigin, ValueOrigins};
pub use template::{marks_in, without_marks};
pub use unused::{UnusedValues, unused_values};
