//! Reads the fields of a TriggerAuthentication or a ClusterTriggerAuthentication.

use crate::model::Object;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Authentication<'a>(pub &'a Object);

/// Each item of these lists supplies one `parameter`.
const PARAMETER_LISTS: [&str; 8] = [
    "spec.env",
    "spec.configMapTargetRef",
    "spec.secretTargetRef",
    "spec.hashiCorpVault.secrets",
    "spec.azureKeyVault.secrets",
    "spec.gcpSecretManager.secrets",
    "spec.awsSecretManager.secrets",
    "spec.boundServiceAccountToken",
];
const OAUTH_PARAMETERS: [&str; 5] = [
    "oauthTokenURI",
    "clientID",
    "clientSecret",
    "scopes",
    "endpointParams",
];

impl<'a> Authentication<'a> {
    pub fn is_cluster_wide(&self) -> bool {
        self.0.kind_name().starts_with("Cluster")
    }

    /// Gives the names of the parameters that the authentication lists.
    pub fn parameters(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        let root = &self.0.node;
        PARAMETER_LISTS
            .iter()
            .flat_map(|path| root.items_at(path))
            .filter_map(|item| item.get("parameter"))
    }

    pub fn may_supply(&self, name: &str) -> bool {
        let root = &self.0.node;
        self.0.uncertain
            || !root.is_blank_at("spec.filePath")
            || (root.at("spec.oauth2").is_some() && OAUTH_PARAMETERS.contains(&name))
            || self
                .parameters()
                .any(|parameter| parameter.as_str().is_none_or(|listed| listed == name))
    }

    /// Gives the provider of the pod identity, if there is one. With a pod identity, a scaler may
    /// do without the credentials that it otherwise needs.
    pub fn pod_identity(&self) -> Option<&'a Node> {
        self.0
            .node
            .at("spec.podIdentity.provider")
            .filter(|provider| provider.as_str() != Some("none"))
    }

    /// Gives the names of the Secrets that the authentication reads parameters from.
    pub fn secret_names(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.0
            .node
            .items_at("spec.secretTargetRef")
            .iter()
            .filter_map(|item| item.get("name"))
    }
}
