//! Answers the questions other than a check: what scales what, what a unit renders, and what a
//! change made worse.

mod changes;
mod chart_schema;
mod chart_values;
mod comparison;
mod effect;
mod generate;
mod inventory;
mod navigation;
mod new_text;
mod probe;
mod rendered;
mod rightsize;
mod scaling;
mod survey;

pub use changes::{Change, ChangeKind, ChangedField, Changes, Profiles, scaling_changes};
pub use chart_values::{ChartValues, RenderedField, entry_at};
pub use comparison::{Snapshot, has_worsened, keep_findings, pair_findings};
pub use effect::{Effect, EffectKind, effects_of};
pub use generate::{GeneratedFiles, Mode, Skipped, generate_files, generate_manifests};
pub use inventory::{CoverageCounts, Horizontal, InventoryRow, Vertical, inventory};
pub use navigation::{DocumentInstance, Navigator};
pub use probe::Probe;
pub use rendered::rendered_units;
pub use rightsize::{
    Dump, DumpScope, Margins, Percent, RequestRow, Rightsizing, RowStatus, rightsize,
};
pub use survey::Coverage;
