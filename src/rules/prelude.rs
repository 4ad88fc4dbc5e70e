//! Re-exports what nearly every rule file needs.

pub(super) use super::example::{
    CHART, CRD, DEPLOYMENT, HPA, NEXT, NODE_POOL, RELEASE, SCALED_OBJECT, VPA,
};
pub(super) use super::{Check, Claim, Draft, Neighbours, Repair, Rule, Subject, Text, UnitView};
pub(super) use crate::config::Version;
pub(super) use crate::finding::Refuser::{ApiServer, KedaWebhook, Kubectl, VpaWebhook};
pub(super) use crate::finding::Severity::{Error, Info, Warning};
pub(super) use crate::model::Bound;
pub(super) use crate::model::ContainerPolicy;
pub(super) use crate::model::Kind;
pub(super) use crate::model::Object;
pub(super) use crate::model::Quantity;
pub(super) use crate::model::Resource;
pub(super) use crate::model::UpdateMode;
pub(super) use crate::model::Vpa;
pub(super) use crate::suggest::{counted, listed, nearest, suggest_or_list};
pub(super) use crate::yaml::Node;

pub(super) type Drafts = Vec<Draft>;

/// The kinds that name a workload to scale.
pub(super) const WITH_TARGET: &[Kind] = &[Kind::Vpa, Kind::Hpa, Kind::ScaledObject];
pub(super) const SCALERS: &[Kind] = &[Kind::Hpa, Kind::ScaledObject];
