//! Reads the `status` of a VerticalPodAutoscaler, which the recommender writes: its conditions, and
//! its recommendation for each container.

use super::vpa::{Resource, Vpa};
use crate::model::Quantity;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct VpaStatus<'a>(pub &'a Node);

/// An entry of `status.conditions`.
#[derive(Clone, Copy)]
pub struct VpaCondition<'a>(pub &'a Node);

/// An entry of `status.recommendation.containerRecommendations`.
#[derive(Clone, Copy)]
pub struct Recommendation<'a>(pub &'a Node);

impl<'a> Vpa<'a> {
    /// Gives the status, which only a VPA that was read from a cluster has.
    pub fn status(&self) -> Option<VpaStatus<'a>> {
        let status = self.object.node.get("status")?;
        (status.is_map() && !status.unknown).then_some(VpaStatus(status))
    }
}

impl<'a> VpaStatus<'a> {
    /// Finds the condition of a type, such as `NoPodsMatched`, whether it holds or not.
    pub fn condition(&self, type_name: &str) -> Option<VpaCondition<'a>> {
        self.0
            .items_at("conditions")
            .iter()
            .find(|condition| condition.str_at("type") == Some(type_name))
            .map(VpaCondition)
    }

    pub fn recommendations(&self) -> impl Iterator<Item = Recommendation<'a>> + use<'a> {
        self.0
            .items_at("recommendation.containerRecommendations")
            .iter()
            .map(Recommendation)
    }
}

impl<'a> VpaCondition<'a> {
    /// Tells whether the condition holds. Gives `None` if its status is `Unknown`.
    pub fn holds(&self) -> Option<bool> {
        match self.0.str_at("status")? {
            "True" => Some(true),
            "False" => Some(false),
            _ => None,
        }
    }

    pub fn message(&self) -> Option<&'a str> {
        self.0.str_at("message").filter(|text| !text.is_empty())
    }
}

impl<'a> Recommendation<'a> {
    pub fn container_name(&self) -> Option<&'a str> {
        self.0.str_at("containerName")
    }

    /// Gives the recommended request, which lies within the bounds of the container's policy.
    pub fn target(&self, resource: Resource) -> Option<(&'a Node, Quantity)> {
        self.amount("target", resource)
    }

    /// Gives the request that the recommender would choose if the policy had no bounds.
    pub fn uncapped_target(&self, resource: Resource) -> Option<(&'a Node, Quantity)> {
        self.amount("uncappedTarget", resource)
    }

    fn amount(&self, field: &str, resource: Resource) -> Option<(&'a Node, Quantity)> {
        let node = self.0.get(field)?.get(resource.name())?;
        Some((node, Quantity::of(node)?))
    }
}
