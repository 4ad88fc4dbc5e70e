//! Defines an entry of the config's `clusters` that has a name, and settings of its own.

use std::path::PathBuf;

use super::Config;

#[derive(Clone, Debug)]
pub struct NamedCluster {
    pub name: String,
    /// The paths that the cluster deploys.
    pub paths: Vec<PathBuf>,
    /// The settings that hold in the cluster, wherever they were stated. Only those that describe
    /// a cluster are set, such as `kubernetes_version`.
    pub settings: Config,
}
