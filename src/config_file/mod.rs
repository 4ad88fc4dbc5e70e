//! `.vpalint.yaml`. `docs/vpalint.schema.json` describes the same keys to editors.

mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use values::{FormatVersion, GateName, Level, Parsed, Pattern, RuleId};
pub use values::{KubernetesVersion, VpaVersion, gate_name};

use crate::config::{Baseline, Config, Error, PathPatterns, SeverityOverride, Version};
use crate::finding::Severity;
use crate::source::{SourceFile, paths};
use crate::suggest::nearest;

/// A run's settings, from one config file or from none.
#[derive(Clone, Default)]
pub struct Settings {
    pub config: Config,
    pub baseline: Option<PathBuf>,
    pub fail_on: Option<Severity>,
    pub min_severity: Option<Severity>,
}

type Levels = BTreeMap<Parsed<RuleId>, Parsed<Level>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a map of settings")]
struct Keys {
    #[serde(rename = "version")]
    _format: Option<Parsed<FormatVersion>>,
    vpa_version: Option<Parsed<VpaVersion>>,
    feature_gates: BTreeMap<Parsed<GateName>, bool>,
    min_replicas: Option<std::num::NonZeroU32>,
    in_place_skip_disruption_budget: Option<bool>,
    recommenders: Option<Vec<String>>,
    keda_version: Option<Parsed<Version>>,
    kubernetes_version: Option<Parsed<KubernetesVersion>>,
    injected_containers: Vec<String>,
    clusters: Vec<Vec<PathBuf>>,
    exclude: Vec<Parsed<Pattern>>,
    schema_locations: Vec<String>,
    crds: Vec<PathBuf>,
    ignore_missing_schemas: bool,
    skip: Vec<String>,
    reject: Vec<String>,
    rules: Levels,
    overrides: Vec<Override>,
    baseline: Option<PathBuf>,
    fail_on: Option<Severity>,
    min_severity: Option<Severity>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map with `paths` and `rules`")]
struct Override {
    paths: Vec<Parsed<Pattern>>,
    rules: Levels,
}

/// The config file that holds for a directory. The search ends at the top of the repository.
pub fn find(directory: &Path) -> Option<PathBuf> {
    paths::project_root(directory).map(|root| root.join(paths::CONFIG_FILE)).filter(|path| path.exists())
}

impl Settings {
    /// `path` is absolute, and `base` only shortens its name in errors.
    pub fn read(path: &Path, base: &Path) -> Result<Settings, Error> {
        let name = paths::display(path, base);
        let text = SourceFile::read_given(path).map_err(|error| Error::about(&name, error))?;
        let keys: Option<Keys> = serde_yaml::from_str(&text).map_err(|error| explained(&name, &error))?;
        keys.unwrap_or_default()
            .into_settings(paths::directory_of(path))
            .map_err(|error| Error::about(name, error))
    }

    /// By default, what makes a run fail is never hidden.
    pub fn least_shown(&self) -> Severity {
        self.min_severity.unwrap_or(self.least_failing().min(Severity::Warning))
    }

    pub fn least_failing(&self) -> Severity {
        self.fail_on.unwrap_or(Severity::Error)
    }

    /// The config, with its baseline read.
    pub fn into_config(self) -> Result<Config, Error> {
        Ok(Config { baseline: self.baseline.as_deref().map(Baseline::read).transpose()?, ..self.config })
    }
}

impl Keys {
    /// Paths in the file start from its directory.
    fn into_settings(self, root: &Path) -> Result<Settings, Error> {
        let resolve =
            |paths: &[PathBuf]| paths.iter().map(|path| paths::resolve(root, path)).collect::<Vec<_>>();
        let patterns = |list: Vec<Parsed<Pattern>>| {
            PathPatterns::new(root, &list.into_iter().map(|Parsed(Pattern(text))| text).collect::<Vec<_>>())
        };
        let mut severities: Vec<_> = overrides(self.rules, None).collect();
        for Override { paths, rules } in self.overrides {
            severities.extend(overrides(rules, Some(patterns(paths)?)));
        }
        let locate = |text: String| match text == "default" || text.contains("://") {
            true => text,
            false => root.join(text).to_string_lossy().into(),
        };
        let clusters: Vec<_> = self.clusters.iter().map(|paths| resolve(paths)).collect();
        if let Some(missing) = clusters.iter().flatten().find(|path| !path.exists()) {
            return Err(Error(format!("clusters: `{}` does not exist", paths::display(missing, root))));
        }
        let config = Config {
            vpa_version: self.vpa_version.map(|Parsed(VpaVersion(version))| version),
            feature_gates: self
                .feature_gates
                .into_iter()
                .map(|(Parsed(GateName(name)), on)| (name, on))
                .collect(),
            min_replicas: self.min_replicas.map(Into::into),
            in_place_skip_disruption_budget: self.in_place_skip_disruption_budget,
            recommenders: self.recommenders,
            keda_version: self.keda_version.map(|Parsed(version)| version),
            kubernetes_version: self
                .kubernetes_version
                .and_then(|Parsed(KubernetesVersion(version))| version),
            injected_containers: self.injected_containers,
            clusters,
            exclude: if self.exclude.is_empty() { Vec::new() } else { vec![patterns(self.exclude)?] },
            schema_locations: self.schema_locations.into_iter().map(locate).collect(),
            crds: resolve(&self.crds),
            ignore_missing_schemas: self.ignore_missing_schemas,
            skip_kinds: self.skip,
            reject_kinds: self.reject,
            severities,
            ..Config::default()
        };
        let baseline = self.baseline.map(|path| paths::resolve(root, path));
        Ok(Settings { config, baseline, fail_on: self.fail_on, min_severity: self.min_severity })
    }
}

fn overrides(levels: Levels, paths: Option<PathPatterns>) -> impl Iterator<Item = SeverityOverride> {
    levels.into_iter().map(move |(Parsed(RuleId(rule)), Parsed(Level(severity)))| SeverityOverride {
        rule: rule.into(),
        severity,
        paths: paths.clone(),
    })
}

/// Puts the position first, and a suggestion in place of serde's list of every name.
fn explained(name: &str, error: &serde_yaml::Error) -> Error {
    let Some(at) = error.location() else { return Error::about(name, error) };
    let mut message =
        error.to_string().replacen(&format!(" at line {} column {}", at.line(), at.column()), "", 1);
    if let Some((unknown, known)) =
        message.split_once(", expected ").filter(|(it, _)| it.contains("unknown "))
        && let Some(meant) =
            unknown.split('`').nth(1).and_then(|it| nearest(it, known.split('`').skip(1).step_by(2)))
    {
        message = format!("{unknown}; did you mean `{meant}`?");
    }
    Error(format!("{name}:{}:{}: {message}", at.line(), at.column()))
}
