//! Works out which cluster a Flux or Argo CD object deploys to. Units that go to different clusters
//! never conflict.

use super::unit::{Unit, UnitKind};
use crate::model::{Kind, Object};

/// The cluster in which the tool itself runs.
const IN_CLUSTER: &str = "in-cluster";

impl Unit {
    /// Gives the name or the address of the unit's cluster, or `None` if no declaration states one.
    pub fn destination(&self) -> Option<&str> {
        match &self.kind {
            UnitKind::GitOps(root) => root.destination.as_deref(),
            UnitKind::Release(release) => release.destination.as_deref(),
            _ => None,
        }
    }

    /// Tells whether the declarations of two units show that they never go to one cluster.
    pub fn is_apart_from(&self, other: &Unit) -> bool {
        let releases = self.release().zip(other.release());
        let destinations = self.destination().zip(other.destination());
        releases.is_some_and(|(own, theirs)| own.excludes(theirs))
            || destinations.is_some_and(|(own, theirs)| own != theirs)
    }

    /// Gives the unit's clusters if one of its objects deploys to the cluster that it is itself in.
    pub fn clusters_handed_to(&self, declaration: &Object) -> Vec<usize> {
        if self.clusters.is_empty() || !self.deploys_to_own_cluster(declaration) {
            return Vec::new();
        }
        self.clusters.clone()
    }

    /// Gives the destination, unless it is the cluster in which the deploying tool runs.
    pub fn remote_destination(&self) -> Option<&str> {
        self.destination().filter(|name| *name != IN_CLUSTER)
    }

    pub fn deploys_to_own_cluster(&self, declaration: &Object) -> bool {
        let own = self.destination().unwrap_or(IN_CLUSTER);
        self.destination_of(declaration).as_deref() == Some(own)
    }

    /// Gives the cluster that one of the unit's objects deploys to. An object that deploys "in
    /// cluster" means the cluster that this unit goes to.
    pub fn destination_of(&self, declaration: &Object) -> Option<String> {
        let at = |path| declaration.node.at(path);
        let named = match declaration.kind {
            Kind::ArgoApplication => at("spec.destination.server")
                .or(at("spec.destination.name"))?
                .as_str()?,
            _ => at("spec.kubeConfig.secretRef.name")
                .or(at("spec.kubeConfig.configMapRef.name"))
                .map_or(Some(IN_CLUSTER), |name| name.as_str())?,
        };
        let is_own = named == IN_CLUSTER || named.starts_with("https://kubernetes.default.svc");
        if is_own {
            return Some(self.destination().unwrap_or(IN_CLUSTER).into());
        }
        Some(named.into())
    }
}
