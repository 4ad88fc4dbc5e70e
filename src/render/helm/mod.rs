//! Helm charts.

pub mod command;
pub mod output;
