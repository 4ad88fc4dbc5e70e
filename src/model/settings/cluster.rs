//! Works out what is known of the cluster. A setting that the user states comes first, and the VPA
//! installs in the input supply the rest.

use std::collections::BTreeMap;

use super::component::{Component, ComponentRole};
use super::feature::{Gate, SCALE_TO_ZERO_GATE, parse_gates};
use super::install::Install;
use crate::config::{Config, Version};
use crate::go::parse_bool;
use crate::model::kinds::{ApiLifetime, Releases, Software};

pub const OLDEST_VPA: Version = Version::new(1, 0);
pub const NEWEST_VPA: Version = Version::new(1, 7);

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Setting<T> {
    /// Nothing states the setting, so it probably has its default.
    #[default]
    Unstated,
    /// The installs disagree on the setting, or hide their values.
    Unknown,
    Known(T),
}

#[derive(Debug, Default)]
pub struct Cluster {
    pub vpa: Option<Version>,
    stated_gates: BTreeMap<String, bool>,
    /// The feature gates that the installs give each component, in the order of
    /// [`ComponentRole::ALL`].
    installed_gates: [Setting<BTreeMap<String, bool>>; 3],
    is_version_stated: bool,
    pub min_replicas: Setting<i64>,
    pub skips_disruption_budget: Setting<bool>,
    /// Every install has its updater off, so nothing is evicted.
    pub lacks_updater: bool,
    pub recommenders: Option<Vec<String>>,
    /// The input installs the whole VPA, and each of its recommenders has a name of its own. A lone
    /// recommender proves nothing, since it often stands beside the VPA of a managed cluster.
    pub lacks_default_recommender: bool,
    /// Sidecars that a webhook adds, besides the well-known ones.
    pub injected_containers: Vec<String>,
    pub keda: Option<Version>,
    pub kubernetes: Option<Version>,
    /// The release as it is stated, since the path of a schema may hold its patch number.
    pub kubernetes_with_patch: Option<Version>,
    /// The API server's feature gate that allows `minReplicas: 0` in an HPA.
    pub scales_to_zero: Option<bool>,
}

impl<T: PartialEq> Setting<T> {
    /// Takes one value from each install, with `None` for a hidden value. The setting is known only
    /// if all installs give the same value.
    fn agreed(mut values: impl Iterator<Item = Option<T>>) -> Self {
        match values.next() {
            None => Setting::Unstated,
            Some(Some(first)) if values.all(|other| other.as_ref() == Some(&first)) => {
                Setting::Known(first)
            }
            Some(_) => Setting::Unknown,
        }
    }

    pub fn known(&self) -> Option<&T> {
        if let Setting::Known(value) = self {
            Some(value)
        } else {
            None
        }
    }
}

/// Gives the newest of the installed versions, because a feature that the newest lacks is lacking
/// in all of them. Gives `None` if any version is unknown.
fn newest(versions: impl Iterator<Item = Option<Version>>) -> Option<Version> {
    versions.collect::<Option<Vec<_>>>()?.into_iter().max()
}

impl Cluster {
    pub fn new(config: &Config, installs: &[&Install]) -> Self {
        let all = |role| {
            installs
                .iter()
                .filter_map(move |install| install.component(role))
        };
        let running =
            |role| all(role).filter(|component: &&Component| component.enabled != Some(false));
        let versions = installs
            .iter()
            .flat_map(|install| &install.components)
            .filter(|component| component.enabled != Some(false))
            .map(|component| component.version);
        let installed_version = newest(versions)
            .filter(|&version| version <= NEWEST_VPA)
            .map(|version| version.max(OLDEST_VPA));
        let updaters = |flag, default| {
            running(ComponentRole::Updater).map(move |updater| updater.setting(flag, default))
        };
        let names: Option<Vec<String>> = running(ComponentRole::Recommender)
            .map(|recommender| {
                recommender
                    .setting("recommender-name", "default")
                    .map(String::from)
            })
            .collect();
        Self {
            vpa: config
                .assumed_vpa
                .or(config.vpa_version)
                .map(Version::without_patch)
                .or(installed_version),
            stated_gates: config.feature_gates.clone(),
            installed_gates: ComponentRole::ALL.map(|role| {
                Setting::agreed(
                    running(role).map(|component| parse_gates(&component.gates()?).ok()),
                )
            }),
            is_version_stated: config.vpa_version.is_some(),
            min_replicas: match config.min_replicas {
                Some(count) => Setting::Known(count.into()),
                None => {
                    Setting::agreed(updaters("min-replicas", "2").map(|value| value?.parse().ok()))
                }
            },
            skips_disruption_budget: match config.in_place_skip_disruption_budget {
                Some(skips) => Setting::Known(skips),
                None => Setting::agreed(
                    updaters("in-place-skip-disruption-budget", "false")
                        .map(|value| parse_bool(value?)),
                ),
            },
            lacks_updater: all(ComponentRole::Updater).next().is_some()
                && running(ComponentRole::Updater).next().is_none(),
            lacks_default_recommender: ComponentRole::ALL
                .into_iter()
                .all(|role| running(role).next().is_some())
                && names.as_ref().is_some_and(|names| {
                    let mut all = names.iter().chain(config.recommenders.iter().flatten());
                    all.all(|name| name != "default")
                }),
            recommenders: config
                .recommenders
                .clone()
                .or(names.filter(|names| !names.is_empty())),
            injected_containers: config.injected_containers.clone(),
            keda: config.keda_version.map(Version::without_patch),
            kubernetes: config.kubernetes_version.map(Version::without_patch),
            kubernetes_with_patch: config.kubernetes_version,
            scales_to_zero: config.feature_gates.get(SCALE_TO_ZERO_GATE).copied(),
        }
    }

    /// Tells whether the cluster is known to be old enough to serve an API that has been removed.
    pub fn still_serves(&self, api_version: &str, kind: &str) -> bool {
        let Some(lifetime) = ApiLifetime::of(api_version, kind) else {
            return false;
        };
        let release = match lifetime.software {
            Software::Kubernetes => self.kubernetes,
            Software::Vpa => self.vpa,
            Software::Keda => self.keda,
            Software::Karpenter => None,
        };
        lifetime
            .removed_in()
            .zip(release)
            .is_some_and(|(removed_in, release)| release < removed_in)
    }

    /// Gives the Kubernetes releases that the cluster may run.
    pub fn kubernetes_releases(&self) -> Releases {
        self.kubernetes
            .map_or(Releases::CURRENT, Releases::of_kubernetes)
    }

    /// Tells whether the stated Kubernetes release is later than the known ones, so that it may
    /// have kinds and fields that vpalint lacks.
    pub fn is_past_known_releases(&self) -> bool {
        self.kubernetes_releases().first > Releases::KNOWN.last
    }

    /// Gives the VPA release to validate against.
    pub fn vpa_or_newest(&self) -> Version {
        self.vpa.unwrap_or(NEWEST_VPA)
    }

    /// Tells whether an install in the input runs the component with the gate off.
    pub fn installs_without(&self, gate: &Gate, role: ComponentRole) -> bool {
        self.installed_gates[role as usize].known().is_some()
            && self.gate(gate, role) == Setting::Known(false)
    }

    /// Tells whether a feature gate is on in a component. `Unstated` means that the gate is off by
    /// default, and that nothing confirms that the default holds.
    pub fn gate(&self, gate: &Gate, role: ComponentRole) -> Setting<bool> {
        let version = self.vpa_or_newest();
        let installed = &self.installed_gates[role as usize];
        let is_beta = gate.beta_since.is_some_and(|since| since <= version);
        if gate.is_locked_in(version) {
            return Setting::Known(true);
        }
        let declared = |gates: &BTreeMap<String, bool>| {
            gates
                .get(gate.name)
                .or(gates.get(if is_beta { "AllBeta" } else { "AllAlpha" }))
                .copied()
        };
        let declared = declared(&self.stated_gates).or(installed.known().and_then(declared));
        match (declared, installed) {
            (Some(on), _) => Setting::Known(on),
            (None, Setting::Known(_)) => Setting::Known(is_beta),
            _ if is_beta || self.is_version_stated => Setting::Known(is_beta),
            (None, Setting::Unknown) => Setting::Unknown,
            (None, Setting::Unstated) => Setting::Unstated,
        }
    }
}
