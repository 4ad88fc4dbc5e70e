//! An offline validator and linter for Kubernetes autoscaling manifests.
//!
//! The library is one function, [`check`], and its types.

// Data flows down this list: no module imports one that stands below it. `docs/architecture.md`
// says what each does, and explains words such as unit, draft and hit.
mod source;

mod finding;

mod config;
mod suggest;

mod go;
mod yaml;

mod model;

mod load;

mod render;

mod deploy;

mod cel;
mod schema;

mod rules;

mod check;

mod query;

mod config_file;
mod fetch;
mod fix;
mod report;

mod lsp;

#[doc(hidden)]
pub mod cli;

pub use check::check;
pub use config::{
    Baseline, ChartRelease, Config, Error, Input, PathPatterns, SeverityOverride, Version,
};
pub use finding::{
    Edit, Finding, Fix, Location, Refuser, Related, Report, Resource, ResourceId, Severity, Status,
    Summary,
};
#[cfg(fuzzing)]
pub use yaml::compare_parsers;

/// Settings for a property test that tries the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
