//! Takes the recommendation for a container from the VPAs of its workload, if it can be trusted.

use rustc_hash::FxHashMap;

use super::dump::LiveTarget;
use super::figures::amount_of;
use crate::model::{Container, Recommendation, Resource, Vpa};

/// Each entry is a condition, the status with which it casts doubt, and the words for that.
const DOUBTS: [(&str, bool, &str); 5] = [
    (
        "LowConfidence",
        true,
        "its recommendation is marked `LowConfidence`",
    ),
    (
        "ConfigUnsupported",
        true,
        "its VPA is marked `ConfigUnsupported`",
    ),
    (
        "FetchingHistory",
        true,
        "its VPA is still `FetchingHistory`",
    ),
    (NO_PODS, true, "its VPA is marked `NoPodsMatched`"),
    ("RecommendationProvided", false, ABSENT),
];
const NO_PODS: &str = "NoPodsMatched";
const ABSENT: &str = "its VPA has no recommendation for it";

/// The VPAs of one workload. There may be several, such as one for cpu and one for memory.
pub struct Recommendations<'a>(Vec<LiveVpa<'a>>);

struct LiveVpa<'a> {
    vpa: Vpa<'a>,
    doubt: Option<&'static str>,
    by_container: FxHashMap<&'a str, Recommendation<'a>>,
}

impl<'a> Recommendations<'a> {
    pub fn new(target: &LiveTarget<'a>, is_job: bool) -> Self {
        let vpas = target.vpas.iter();
        Recommendations(vpas.map(|vpa| LiveVpa::new(*vpa, is_job)).collect())
    }

    /// Lists the containers that have a recommendation, in no order.
    pub fn container_names(&self) -> impl Iterator<Item = &'a str> {
        let vpas = self.0.iter();
        vpas.flat_map(|live| live.by_container.keys().copied())
    }

    /// Gives the recommended amount, or the reason why there is none to go by.
    pub fn target(&self, container: Container, resource: Resource) -> Result<i128, String> {
        let mut found: Option<(&str, i128)> = None;
        let mut first_reason = None;
        for live in &self.0 {
            let name = live.vpa.object.name();
            match (live.target(container, resource), found) {
                (Ok(amount), Some((other, theirs))) if amount != theirs => {
                    return Err(format!(
                        "the VPAs \"{other}\" and \"{name}\" disagree; dump only one of them"
                    ));
                }
                (Ok(amount), _) => found = Some((name, amount)),
                (Err(reason), _) => first_reason = first_reason.or(Some(reason)),
            }
        }
        let amount = found.map(|(_, amount)| amount);
        amount.ok_or_else(|| first_reason.unwrap_or(ABSENT).into())
    }
}

impl<'a> LiveVpa<'a> {
    fn new(vpa: Vpa<'a>, is_job: bool) -> Self {
        let mut live = LiveVpa {
            vpa,
            doubt: None,
            by_container: FxHashMap::default(),
        };
        let Some(status) = vpa.status() else {
            return live;
        };
        for (name, doubtful, words) in DOUBTS {
            // A job has no pods between its runs, and its recommendation still holds.
            let is_usual = is_job && name == NO_PODS;
            if !is_usual && status.condition(name).and_then(|own| own.holds()) == Some(doubtful) {
                live.doubt = live.doubt.or(Some(words));
            }
        }
        for recommendation in status.recommendations() {
            if let Some(name) = recommendation.container_name() {
                live.by_container.insert(name, recommendation);
            }
        }
        live
    }

    fn target(&self, container: Container, resource: Resource) -> Result<i128, &'static str> {
        let policy = self.vpa.policy_for(container.name_node());
        if policy.is_off() {
            return Err("its VPA's policy for the container has `mode: Off`");
        }
        if policy.ignores(resource) {
            return Err("its VPA's `controlledResources` leave it out");
        }
        if let Some(doubt) = self.doubt {
            return Err(doubt);
        }
        let recommendation = self.by_container.get(container.title());
        let (node, _) = recommendation
            .and_then(|own| own.target(resource))
            .ok_or(ABSENT)?;
        amount_of(node).filter(|amount| *amount > 0).ok_or(ABSENT)
    }
}
