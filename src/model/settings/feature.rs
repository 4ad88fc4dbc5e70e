//! What each VPA release added, and behind which gate.

use std::collections::BTreeMap;

use super::component::Role;
use crate::config::Version;
use crate::go::parse_bool;
use crate::model::autoscalers::Vpa;
use crate::yaml::Node;

pub struct Gate {
    pub name: &'static str,
    pub since: Version,
    /// On by default from this release.
    pub beta_since: Option<Version>,
    pub removed_in: Option<Version>,
    pub components: &'static str,
}

const fn release(minor: u32) -> Version {
    Version::new(1, minor)
}

/// The one gate of Kubernetes itself that a verdict depends on.
pub const SCALE_TO_ZERO_GATE: &str = "HPAScaleToZero";

const BOTH: &str = "the admission controller and the updater";

pub static GATES: [Gate; 4] = [
    Gate {
        name: "InPlaceOrRecreate",
        since: release(4),
        beta_since: Some(release(5)),
        removed_in: Some(release(7)),
        components: BOTH,
    },
    Gate {
        name: "InPlace",
        since: release(7),
        beta_since: None,
        removed_in: None,
        components: BOTH,
    },
    Gate {
        name: "CPUStartupBoost",
        since: release(7),
        beta_since: None,
        removed_in: None,
        components: BOTH,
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
    /// A gate is locked on one release after it becomes the default.
    pub fn is_locked_in(&self, version: Version) -> bool {
        self.beta_since.is_some_and(|since| since < version)
    }
}

/// The gate names that a release takes, or that any release does.
pub fn gates_of(version: Option<Version>) -> Vec<&'static str> {
    let exists = |gate: &&Gate| {
        version.is_none_or(|it| gate.since <= it && gate.removed_in.is_none_or(|end| it < end))
    };
    GATES
        .iter()
        .filter(exists)
        .map(|gate| gate.name)
        .chain(["AllAlpha", "AllBeta"])
        .collect()
}

/// Reads `A=true,B=false`; the error is the piece that is neither.
pub fn parse_gates(text: &str) -> Result<BTreeMap<String, bool>, &str> {
    let setting = |piece: &str| {
        piece
            .split_once('=')
            .and_then(|(name, on)| Some((name.trim().into(), parse_bool(on.trim())?)))
    };
    text.split(',')
        .filter(|piece| !piece.is_empty())
        .map(|piece| setting(piece).ok_or(piece))
        .collect()
}

/// A use of something that not every VPA has.
pub struct Feature<'a> {
    pub node: &'a Node,
    /// The mode's value or the field's name.
    pub name: &'a str,
    pub since: Version,
    pub gate: &'static Gate,
    /// The component that acts on it once it is admitted.
    pub actor: Role,
}

impl<'a> Feature<'a> {
    pub fn used_by(vpa: &Vpa<'a>) -> Vec<Self> {
        let update_settings = vpa.update_policy.into_iter().flat_map(Node::entries);
        let fields = vpa.boosts().chain(update_settings).chain(
            vpa.policies()
                .flat_map(|policy| policy.0.entries())
                .filter(|it| it.key != "startupBoost"),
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
        let gate = GATES.iter().find(|it| it.name == gate)?;
        let is_tuning = name.starts_with("oom") || name.starts_with("memory");
        let actor = if is_tuning {
            Role::Recommender
        } else {
            Role::Updater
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
