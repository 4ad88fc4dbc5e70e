//! Records which features each VPA release added, and which feature gate each one needs.

use std::collections::BTreeMap;

use super::component::ComponentRole;
use crate::config::Version;
use crate::go::parse_bool;
use crate::model::autoscalers::Vpa;
use crate::yaml::Node;

pub struct Gate {
    pub name: &'static str,
    pub since: Version,
    /// The gate is on by default from this release on.
    pub beta_since: Option<Version>,
    pub removed_in: Option<Version>,
    /// Names the components that need the gate, for messages.
    pub components: &'static str,
}

const fn release(minor: u32) -> Version {
    Version::new(1, minor)
}

/// The one gate of Kubernetes itself that a verdict depends on.
pub const SCALE_TO_ZERO_GATE: &str = "HPAScaleToZero";

const ADMISSION_AND_UPDATER: &str = "the admission controller and the updater";

pub static GATES: [Gate; 4] = [
    Gate {
        name: "InPlaceOrRecreate",
        since: release(4),
        beta_since: Some(release(5)),
        removed_in: Some(release(7)),
        components: ADMISSION_AND_UPDATER,
    },
    Gate {
        name: "InPlace",
        since: release(7),
        beta_since: None,
        removed_in: None,
        components: ADMISSION_AND_UPDATER,
    },
    Gate {
        name: "CPUStartupBoost",
        since: release(7),
        beta_since: None,
        removed_in: None,
        components: ADMISSION_AND_UPDATER,
    },
    Gate {
        name: "PerVPAConfig",
        since: release(6),
        beta_since: None,
        removed_in: None,
        components: "all three VPA components",
    },
];

impl Gate {
    /// Tells whether the gate cannot be turned off in this release. A gate is locked one release
    /// after it becomes the default.
    pub fn is_locked_in(&self, version: Version) -> bool {
        self.beta_since.is_some_and(|since| since < version)
    }
}

/// Gives the gate names that a release accepts. Without a release, gives those that any release
/// accepts.
pub fn gates_of(version: Option<Version>) -> Vec<&'static str> {
    let exists = |gate: &&Gate| {
        version.is_none_or(|version| {
            gate.since <= version && gate.removed_in.is_none_or(|end| version < end)
        })
    };
    GATES
        .iter()
        .filter(exists)
        .map(|gate| gate.name)
        .chain(["AllAlpha", "AllBeta"])
        .collect()
}

/// Parses a list such as `A=true,B=false`. The error is the first piece that does not have that
/// form.
pub fn parse_gates(text: &str) -> Result<BTreeMap<String, bool>, &str> {
    let setting = |piece: &str| {
        let (name, value) = piece.split_once('=')?;
        Some((name.trim().into(), parse_bool(value.trim())?))
    };
    text.split(',')
        .filter(|piece| !piece.is_empty())
        .map(|piece| setting(piece).ok_or(piece))
        .collect()
}

/// A place where a VPA object uses a feature that not every VPA release has.
pub struct Feature<'a> {
    pub node: &'a Node,
    /// The value of `updateMode`, or the name of the field.
    pub name: &'a str,
    pub since: Version,
    pub gate: &'static Gate,
    /// The component that acts on the feature once the object is admitted.
    pub actor: ComponentRole,
}

impl<'a> Feature<'a> {
    pub fn used_by(vpa: &Vpa<'a>) -> Vec<Self> {
        let update_settings = vpa.update_policy.into_iter().flat_map(Node::entries);
        let fields = vpa.boosts().chain(update_settings).chain(
            vpa.policies()
                .flat_map(|policy| policy.0.entries())
                .filter(|field| field.key != "startupBoost"),
        );
        fields.filter_map(Feature::of).collect()
    }

    fn of(node: &'a Node) -> Option<Self> {
        let name = if node.key == "updateMode" {
            node.as_str()?
        } else {
            &node.key
        };
        let (minor, gate) = match name {
            "InPlaceOrRecreate" => (4, name),
            "InPlace" => (7, name),
            "startupBoost" => (7, "CPUStartupBoost"),
            "oomBumpUpRatio" | "oomMinBumpUp" => (6, "PerVPAConfig"),
            "evictAfterOOMSeconds"
            | "memoryAggregationIntervalSeconds"
            | "memoryAggregationIntervalCount" => (7, "PerVPAConfig"),
            _ => return None,
        };
        let gate = GATES.iter().find(|known| known.name == gate)?;
        let is_tuning = name.starts_with("oom") || name.starts_with("memory");
        let actor = if is_tuning {
            ComponentRole::Recommender
        } else {
            ComponentRole::Updater
        };
        (!node.is_masked()).then_some(Self {
            node,
            name,
            since: release(minor),
            gate,
            actor,
        })
    }
}
