//! Holds the settings of a run, which come from at most one config file and from the command line.

use std::path::PathBuf;

use crate::config::{Baseline, Config, Error};
use crate::finding::Severity;

#[derive(Clone, Default)]
pub struct Settings {
    pub config: Config,
    /// The config file that was read, if any.
    pub file: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub fail_on: Option<Severity>,
    pub min_severity: Option<Severity>,
}

impl Settings {
    /// Gives the least severity that is shown. By default, a finding that makes the run fail is
    /// never hidden.
    pub fn least_shown(&self) -> Severity {
        self.min_severity
            .unwrap_or(self.least_failing().min(Severity::Warning))
    }

    pub fn least_failing(&self) -> Severity {
        self.fail_on.unwrap_or(Severity::Error)
    }

    /// Reads the baseline file, and gives the config with that baseline in it.
    pub fn into_config(self) -> Result<Config, Error> {
        Ok(Config {
            baseline: self.baseline.as_deref().map(Baseline::read).transpose()?,
            ..self.config
        })
    }
}
