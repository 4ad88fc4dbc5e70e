//! Declares the options and config keys that say what to check.
//!
//! Each is declared once, below. That one declaration gives its flag, its key, its help, its entry
//! in `docs/vpalint.schema.json` and the setting that it changes.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Deserialize;

use super::assign::{Assign, GivenIn, ToSetting};
use super::clusters::{ClusterEntry, verify_clusters};
use super::settings::Settings;
use super::values::{
    FormatVersion, Gates, KubernetesVersion, Levels, Override, Parsed, Pattern, SchemaLocation,
    VpaVersion,
};
use crate::config::{ChartRelease, Config, Error, NamedCluster, Version};
use crate::finding::Severity;
use crate::source::{Disk, FileSystem, leaves_repository, paths};
use crate::suggest::nearest;

const INPUT: &str = "Input";
const CHARTS: &str = "Helm charts";
const CLUSTER: &str = "The cluster";
const SCHEMAS: &str = "Schemas";

/// Declares [`Options`], and assigns each option to the setting after its `=>`. `#[arg(skip)]`
/// marks a key without a flag, and `#[serde(skip)]` marks a flag without a key. The options within
/// `@each_cluster` are also the keys of [`ClusterOptions`].
macro_rules! options {
    (
        $($(#[$attribute:meta])* $name:ident: $outer:ident $(<$inner:ty>)? $(=> $($setting:ident).+)?,)*
    ) => {
        #[derive(Args, Default, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = ".vpalint.yaml"))]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a map of settings")]
        pub struct Options {
            $($(#[$attribute])* $name: $outer $(<$inner>)?,)*
        }

        impl Options {
            fn assign_to(&self, settings: &mut Settings, given: GivenIn) -> Result<(), Error> {
                $($(self.$name.assign(&mut settings.$($setting).+, given)?;)?)*
                Ok(())
            }
        }
    };
    (
        {$($before:tt)*}
        @each_cluster {
            $(
                $(#[doc = $help:literal])* #[arg $flag:tt] $(#[$attribute:meta])*
                $name:ident: $outer:ident <$inner:ty> => config.$setting:ident,
            )*
        }
        {$($after:tt)*}
    ) => {
        options! {
            $($before)*
            $(
                $(#[doc = $help])* #[arg $flag] $(#[$attribute])*
                $name: $outer<$inner> => config.$setting,
            )*
            $($after)*
        }

        /// A cluster with a name, and with settings that replace those at the top of the file
        #[derive(Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        struct ClusterOptions {
            /// The name that findings give the cluster
            name: String,
            /// The paths that the cluster deploys
            paths: Vec<PathBuf>,
            $($(#[doc = $help])* #[serde(default)] $(#[$attribute])* $name: $outer<$inner>,)*
        }

        impl ClusterOptions {
            fn assign_to(&self, cluster: &mut Config, given: GivenIn) -> Result<(), Error> {
                $(self.$name.assign(&mut cluster.$setting, given)?;)*
                Ok(())
            }
        }

        impl Options {
            /// Assigns only the options that describe a cluster.
            fn assign_to_cluster(&self, cluster: &mut Config, given: GivenIn) -> Result<(), Error> {
                $(self.$name.assign(&mut cluster.$setting, given)?;)*
                Ok(())
            }
        }
    };
}

options! {{
    /// The format of this file
    #[arg(skip)]
    #[serde(rename = "version")]
    _format: Option<Parsed<FormatVersion>>,
    /// The config file [default: the nearest .vpalint.yaml above each path]
    #[arg(long, value_name = "FILE", help_heading = INPUT)]
    #[serde(skip)]
    config: Option<PathBuf>,
    /// Leave out the findings that this file records
    #[arg(long, value_name = "FILE", help_heading = INPUT)]
    baseline: Option<PathBuf> => baseline,
    /// The cache that `vpalint fetch` fills [default: $VPALINT_CACHE_DIR, else the user's cache folder]
    #[arg(long, value_name = "DIR", help_heading = INPUT)]
    #[serde(skip)]
    cache_dir: Option<PathBuf> => config.cache_directory,
    /// Check named files without their project
    #[arg(long, help_heading = INPUT)]
    #[serde(skip)]
    no_context: bool => config.no_context,
    /// Also walk what .gitignore lists
    #[arg(long, help_heading = INPUT)]
    #[serde(skip)]
    no_ignore: bool => config.no_ignore,
    /// Leave out the files whose path matches; may be repeated
    #[arg(long, value_name = "REGEX", help_heading = INPUT)]
    #[serde(skip)]
    ignore_filename_pattern: Vec<String> => config.ignore_filename_patterns,
    /// Paths to leave out, in .gitignore syntax
    #[arg(skip)]
    exclude: Vec<Parsed<Pattern>> => config.exclude,
    /// The clusters, each with the paths that it deploys
    #[arg(skip)]
    clusters: Vec<ClusterEntry<ClusterOptions>>,

    /// Whether charts are rendered
    #[arg(skip)]
    charts: Option<bool> => config.no_charts,
    /// Render no chart
    #[arg(long, conflicts_with_all = ["helm", "helm_values", "explore_charts"], help_heading = CHARTS)]
    #[serde(skip)]
    no_charts: bool => config.no_charts,
    /// Also check the autoscalers that no release switches on
    #[arg(long, help_heading = CHARTS)]
    explore_charts: bool => config.explore_charts,
    /// Folders and .tgz files that stand in for remote charts and dependencies; may be repeated
    #[arg(long = "chart-dir", value_name = "DIR", help_heading = CHARTS)]
    chart_dirs: Vec<PathBuf> => config.chart_directories,
    /// Render each chart once, with this values file; may be repeated
    #[arg(long, value_name = "FILE", help_heading = CHARTS)]
    #[serde(skip)]
    helm_values: Vec<PathBuf> => config.helm_values,
    /// Render with the helm on PATH
    #[arg(long, help_heading = CHARTS)]
    #[serde(skip)]
    helm: bool => config.helm,
    /// Releases that nothing in the repository declares
    #[arg(skip)]
    releases: Vec<ChartRelease> => config.releases,
} @each_cluster {
    /// The VPA release, 1.0 to 1.7 [default: that of an install in the input, else the newest]
    #[arg(long, value_name = "1.N", help_heading = CLUSTER)]
    vpa_version: Option<Parsed<VpaVersion>> => config.vpa_version,
    /// The VPA's feature gates, as its components take them
    #[arg(long, value_name = "A=true,B=false", help_heading = CLUSTER)]
    #[serde(deserialize_with = "Gates::deserialize_one")]
    #[cfg_attr(test, schemars(with = "Gates"))]
    feature_gates: Vec<Gates> => config.feature_gates,
    /// The VPA updater's --min-replicas
    #[arg(long, value_name = "COUNT", help_heading = CLUSTER)]
    min_replicas: Option<NonZeroU32> => config.min_replicas,
    /// Whether the VPA updater runs with the flag of that name
    #[arg(skip)]
    in_place_skip_disruption_budget: Option<bool> => config.in_place_skip_disruption_budget,
    /// The names of the recommenders that run
    #[arg(skip)]
    recommenders: Option<Vec<String>> => config.recommenders,
    /// The KEDA release
    #[arg(long, value_name = "2.N", help_heading = CLUSTER)]
    keda_version: Option<Parsed<Version>> => config.keda_version,
    /// The Kubernetes release, or master
    #[arg(long, value_name = "1.N", help_heading = CLUSTER)]
    kubernetes_version: Option<Parsed<KubernetesVersion>> => config.kubernetes_version,
    /// Sidecars that a webhook adds
    #[arg(skip)]
    injected_containers: Vec<String> => config.injected_containers,
} {
    /// Also list, as info, what the cluster's releases deprecate
    #[arg(long, help_heading = CLUSTER)]
    deprecations: bool => config.reports_deprecations,

    /// A directory, a template of a path or a URL, default for the built-in kinds, or modeline for a
    /// file's own comment. Widens the run to every kind; may be repeated
    #[arg(long = "schema-location", value_name = "LOCATION", help_heading = SCHEMAS)]
    schema_locations: Vec<Parsed<SchemaLocation>> => config.schema_locations,
    /// Validate custom resources against the CRDs in this file or directory; may be repeated
    #[arg(long, value_name = "PATH", help_heading = SCHEMAS)]
    crds: Vec<PathBuf> => config.crds,
    /// Apply the ValidatingAdmissionPolicies in this file or directory; may be repeated
    #[arg(long, value_name = "PATH", help_heading = SCHEMAS)]
    policies: Vec<PathBuf> => config.policies,
    /// Skip the kinds that have no schema
    #[arg(long, help_heading = SCHEMAS)]
    ignore_missing_schemas: bool => config.ignore_missing_schemas,
    /// Kinds not to check, as Kind or apiVersion/Kind
    #[arg(long, value_name = "KINDS", value_delimiter = ',', help_heading = SCHEMAS)]
    skip: Vec<String> => config.skip_kinds,
    /// Kinds to forbid, as Kind or apiVersion/Kind
    #[arg(long, value_name = "KINDS", value_delimiter = ',', help_heading = SCHEMAS)]
    reject: Vec<String> => config.reject_kinds,
    /// Try a location's -strict schemas first; validation is always strict
    #[arg(long, help_heading = SCHEMAS)]
    #[serde(skip)]
    strict: bool => config.strict,

    /// A severity for each rule id; `vpalint rules` lists the ids
    #[arg(skip)]
    rules: Levels => config.severities,
    /// Severities for some paths; later entries win
    #[arg(skip)]
    overrides: Vec<Override> => config.severities,
    /// The least severity that makes the run fail
    #[arg(skip)]
    fail_on: Option<Severity> => fail_on,
    /// The least severity that is shown
    #[arg(skip)]
    min_severity: Option<Severity> => min_severity,
}}

impl Options {
    /// Finds the config file that holds for a directory. The search ends at the top of the
    /// repository.
    pub fn config_path(&self, directory: &Path, base: &Path) -> Option<PathBuf> {
        let nearest = || {
            Some(Disk.project_root(directory)?.join(paths::CONFIG_FILE))
                .filter(|path| Disk.exists(path))
        };
        self.config
            .as_ref()
            .map(|path| Disk.locate(base, path))
            .or_else(nearest)
    }

    /// Reads the config file's settings, and applies these options over them. `config_path` must be
    /// absolute.
    pub fn settings(&self, config_path: Option<&Path>, base: &Path) -> Result<Settings, Error> {
        // An error message quotes the config file, and a link in a stranger's repository could
        // point at any file.
        if let Some(path) = config_path
            && self.config.is_none()
            && leaves_repository(&Disk, path)
        {
            return Err(Error::about(
                path.display(),
                "it is a link that leaves the repository; name it with --config",
            ));
        }
        let mut settings = config_path
            .map(|path| read(path, base))
            .transpose()?
            .unwrap_or_default();
        settings.file = config_path.map(PathBuf::from);
        self.assign_to(&mut settings, GivenIn::default())?;
        settings.baseline = settings.baseline.map(|path| Disk.locate(base, &path));
        let config = &mut settings.config;
        for cluster in &mut config.named_clusters {
            self.assign_to_cluster(&mut cluster.settings, GivenIn::default())?;
        }
        config.no_charts &= !(self.helm || self.explore_charts) && self.helm_values.is_empty();
        config.working_directory = Some(base.into());
        // A list such as `-skip "A, B,"` is common in kubeconform's command lines.
        for kinds in [&mut config.skip_kinds, &mut config.reject_kinds] {
            *kinds = kinds
                .iter()
                .map(|kind| kind.trim().to_string())
                .filter(|kind| !kind.is_empty())
                .collect();
        }
        Ok(settings)
    }

    /// Adds the file's clusters to the config. A named one starts from the settings at the top of
    /// the file.
    fn add_clusters(&self, config: &mut Config, given: GivenIn) -> Result<(), Error> {
        for entry in &self.clusters {
            match entry {
                ClusterEntry::Paths(paths) => config.clusters.push(paths.to_setting(given)),
                ClusterEntry::Named(own) => {
                    let mut settings = Config::default();
                    self.assign_to_cluster(&mut settings, given)?;
                    own.assign_to(&mut settings, given)?;
                    config.named_clusters.push(NamedCluster {
                        name: own.name.clone(),
                        paths: own.paths.to_setting(given),
                        settings,
                    });
                }
            }
        }
        Ok(())
    }
}

fn read(path: &Path, base: &Path) -> Result<Settings, Error> {
    let name = paths::display(path, base);
    let root = paths::directory_of(path);
    let text = Disk::read_given_text(path).map_err(|error| Error::about(&name, error))?;
    let keys: Option<Options> =
        serde_yaml::from_str(&text).map_err(|error| explain_yaml_error(&name, &error))?;
    let mut settings = Settings::default();
    let keys = keys.unwrap_or_default();
    let given = GivenIn {
        root: Some(root),
        file: Some(path),
    };
    keys.assign_to(&mut settings, given)
        .and_then(|()| keys.add_clusters(&mut settings.config, given))
        .map_err(|error| Error::about(&name, error))?;
    verify_clusters(&settings.config, root)
        .map_err(|error| Error::about(format!("{name}: clusters"), error))?;
    Ok(settings)
}

/// Rewords an error of serde: the position comes first, and a suggestion replaces the list of every
/// known name.
fn explain_yaml_error(name: &str, error: &serde_yaml::Error) -> Error {
    let Some(at) = error.location() else {
        return Error::about(name, error);
    };
    let mut message = error.to_string().replacen(
        &format!(" at line {} column {}", at.line(), at.column()),
        "",
        1,
    );
    if let Some((unknown, known)) = message
        .split_once(", expected ")
        .filter(|(before, _)| before.contains("unknown "))
        && let Some(meant) = unknown
            .split('`')
            .nth(1)
            .and_then(|written| nearest(written, known.split('`').skip(1).step_by(2)))
    {
        message = format!("{unknown}; did you mean `{meant}`?");
    }
    Error(format!("{name}:{}:{}: {message}", at.line(), at.column()))
}

#[cfg(test)]
mod tests {
    use schemars::generate::SchemaSettings;

    #[test]
    fn the_published_schema_is_current() {
        let mut schema = SchemaSettings::draft07()
            .into_generator()
            .into_root_schema_for::<super::Options>();
        // An empty file is a valid one.
        schema.insert("type".into(), serde_json::json!(["object", "null"]));
        let generated = format!("{:#}\n", schema.as_value());
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/vpalint.schema.json");
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            std::fs::write(path, &generated).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == generated,
            "run: INSTA_UPDATE=always cargo test"
        );
    }
}
