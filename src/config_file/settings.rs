//! A run's settings, from one config file or from none.

use std::path::PathBuf;

use crate::config::{Baseline, Config, Error};
use crate::finding::Severity;

#[derive(Clone, Default)]
pub struct Settings {
    pub config: Config,
    pub baseline: Option<PathBuf>,
    pub fail_on: Option<Severity>,
    pub min_severity: Option<Severity>,
}

impl Settings {
    /// By default, what makes a run fail is never hidden.
    pub fn least_shown(&self) -> Severity {
        self.min_severity
            .unwrap_or(self.least_failing().min(Severity::Warning))
    }

    pub fn least_failing(&self) -> Severity {
        self.fail_on.unwrap_or(Severity::Error)
    }

    /// The config, with its baseline read.
    pub fn into_config(self) -> Result<Config, Error> {
        Ok(Config {
            baseline: self.baseline.as_deref().map(Baseline::read).transpose()?,
            ..self.config
        })
    }
}
