//! Helm in process, so that every rendered value keeps the template text or the values line that made it.

mod capabilities;
mod chart;
pub mod command;
mod engine;
mod explore;
mod layer;
mod library;
pub mod output;
mod reads;
mod release;
mod rendering;
mod report;
mod template;
mod unused;
mod values;

pub use chart::Chart;
pub use engine::expand_template;
pub use explore::{autoscaler_templates, switched_on};
pub use layer::{Layer, why_no_map};
pub use library::ChartLibrary;
pub use release::{Basis, Release, RenderedRelease};
pub use report::{ChartFault, FaultKind};
pub use template::{UNKNOWN_MARK, ValueOrigin};
pub use unused::{UnusedValues, unused_values};
pub use values::values_with_schemas;
