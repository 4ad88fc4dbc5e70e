//! The options that say what to check. They win over the config file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::config::{Error, Version};
use crate::config_file::{self, KubernetesVersion, Settings, VpaVersion, gate_name};
use crate::model::parse_gates;
use crate::source::paths;

const INPUT: &str = "Input";
const CLUSTER: &str = "The cluster";
const SCHEMAS: &str = "Schemas";

#[derive(Args)]
pub struct Options {
    /// The config file [default: the nearest .vpalint.yaml above each path]
    #[arg(long, value_name = "FILE", help_heading = INPUT)]
    config: Option<PathBuf>,
    /// Leave out the findings that this file records
    #[arg(long, value_name = "FILE", help_heading = INPUT)]
    baseline: Option<PathBuf>,
    /// Check named files without their project
    #[arg(long, help_heading = INPUT)]
    no_context: bool,
    /// Also walk what .gitignore lists
    #[arg(long, help_heading = INPUT)]
    no_ignore: bool,
    /// Leave out the files whose path matches; may be repeated
    #[arg(long, value_name = "REGEX", help_heading = INPUT)]
    ignore_filename_pattern: Vec<String>,
    /// Render local charts with the helm on PATH
    #[arg(long, help_heading = INPUT)]
    helm: bool,
    /// A values file for every chart; may be repeated
    #[arg(long, value_name = "FILE", requires = "helm", help_heading = INPUT)]
    helm_values: Vec<PathBuf>,

    /// The VPA release, 1.0 to 1.7 [default: that of an install in the input, else the newest]
    #[arg(long, value_name = "1.N", help_heading = CLUSTER)]
    vpa_version: Option<VpaVersion>,
    /// The VPA's feature gates, as its components take them
    #[arg(long, value_name = "A=true,B=false", value_parser = gates, help_heading = CLUSTER)]
    feature_gates: Vec<BTreeMap<String, bool>>,
    /// The VPA updater's --min-replicas
    #[arg(long, value_name = "COUNT", help_heading = CLUSTER)]
    min_replicas: Option<std::num::NonZeroU32>,
    /// The KEDA release
    #[arg(long, value_name = "2.N", help_heading = CLUSTER)]
    keda_version: Option<Version>,
    /// The Kubernetes release, or master
    #[arg(long, value_name = "1.N", help_heading = CLUSTER)]
    kubernetes_version: Option<KubernetesVersion>,

    /// A local directory, a path template, or default for the built-in kinds. Widens the run to every
    /// kind; may be repeated
    #[arg(long, value_name = "LOCATION", help_heading = SCHEMAS)]
    schema_location: Vec<String>,
    /// Validate custom resources against the CRDs in this file or directory; may be repeated
    #[arg(long, value_name = "PATH", help_heading = SCHEMAS)]
    crds: Vec<PathBuf>,
    /// Skip the kinds that have no schema
    #[arg(long, help_heading = SCHEMAS)]
    ignore_missing_schemas: bool,
    /// Kinds not to check, as Kind or apiVersion/Kind
    #[arg(long, value_name = "KINDS", value_delimiter = ',', help_heading = SCHEMAS)]
    skip: Vec<String>,
    /// Kinds to forbid, as Kind or apiVersion/Kind
    #[arg(long, value_name = "KINDS", value_delimiter = ',', help_heading = SCHEMAS)]
    reject: Vec<String>,
    /// Try a location's -strict schemas first; validation is always strict
    #[arg(long, help_heading = SCHEMAS)]
    strict: bool,
}

fn gates(text: &str) -> Result<BTreeMap<String, bool>, Error> {
    let gates =
        parse_gates(text).map_err(|piece| Error(format!("`{piece}` is not Name=true or Name=false")))?;
    gates.into_iter().map(|(name, is_on)| Ok((gate_name(&name)?, is_on))).collect()
}

impl Options {
    pub fn config_path(&self, directory: &Path, base: &Path) -> Option<PathBuf> {
        self.config.as_ref().map(|path| paths::locate(base, path)).or_else(|| config_file::find(directory))
    }

    pub fn settings(&self, config_path: Option<&Path>, base: &Path) -> Result<Settings, Error> {
        let mut settings =
            config_path.map(|path| Settings::read(path, base)).transpose()?.unwrap_or_default();
        settings.baseline =
            self.baseline.as_ref().map(|path| paths::locate(base, path)).or(settings.baseline);
        let config = &mut settings.config;
        config.working_directory = Some(base.into());
        config.no_context = self.no_context;
        config.no_ignore = self.no_ignore;
        config.ignore_filename_patterns = self.ignore_filename_pattern.clone();
        config.helm = self.helm;
        config.helm_values = self.helm_values.clone();
        config.vpa_version = self.vpa_version.map(|it| it.0).or(config.vpa_version);
        config.feature_gates.extend(self.feature_gates.iter().flat_map(Clone::clone));
        config.min_replicas = self.min_replicas.map(Into::into).or(config.min_replicas);
        config.keda_version = self.keda_version.or(config.keda_version);
        config.kubernetes_version = self.kubernetes_version.map_or(config.kubernetes_version, |it| it.0);
        config.ignore_missing_schemas |= self.ignore_missing_schemas;
        config.strict = self.strict;
        replace(&mut config.schema_locations, &self.schema_location);
        replace(&mut config.crds, &self.crds);
        replace(&mut config.skip_kinds, &kinds(&self.skip));
        replace(&mut config.reject_kinds, &kinds(&self.reject));
        Ok(settings)
    }
}

fn replace<T: Clone>(list: &mut Vec<T>, given: &[T]) {
    if !given.is_empty() {
        *list = given.to_vec();
    }
}

fn kinds(given: &[String]) -> Vec<String> {
    given.iter().map(|kind| kind.trim().to_string()).filter(|kind| !kind.is_empty()).collect()
}
