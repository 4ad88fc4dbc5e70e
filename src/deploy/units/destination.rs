//! The cluster that a Flux or Argo CD object deploys to.

use super::unit::{Unit, UnitKind};
use crate::model::{Kind, Object};

/// The cluster in which the tool itself runs.
const IN_CLUSTER: &str = "in-cluster";

impl Unit {
    /// `None` where no declaration names one.
    pub fn destination(&self) -> Option<&str> {
        match &self.kind {
            UnitKind::GitOps(source) => source.destination.as_deref(),
            UnitKind::Release(release) => release.destination.as_deref(),
            _ => None,
        }
    }

    /// Where one of the unit's objects deploys to. Its own cluster is the one that the unit goes to.
    pub fn destination_of(&self, declaration: &Object) -> Option<String> {
        let at = |path| declaration.node.at(path);
        let named = match declaration.kind {
            Kind::ArgoApplication => at("spec.destination.server")
                .or(at("spec.destination.name"))?
                .as_str()?,
            _ => at("spec.kubeConfig.secretRef.name")
                .or(at("spec.kubeConfig.configMapRef.name"))
                .map_or(Some(IN_CLUSTER), |it| it.as_str())?,
        };
        let is_own = named == IN_CLUSTER || named.starts_with("https://kubernetes.default.svc");
        Some(
            if is_own {
                self.destination().unwrap_or(IN_CLUSTER)
            } else {
                named
            }
            .into(),
        )
    }
}
