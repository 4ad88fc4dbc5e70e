//! Reads the fields of a TriggerAuthentication or a ClusterTriggerAuthentication.

use crate::model::Object;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub struct Authentication<'a>(pub &'a Object);

/// What gives one parameter of an authentication its value.
#[derive(Clone, Copy)]
pub enum Supplier<'a> {
    /// An item of `env`.
    Variable(&'a Node),
    /// An item of `configMapTargetRef` or `secretTargetRef`, with the kind that it names.
    Key(&'static str, &'a Node),
    /// A vault, a token or the OAuth settings.
    Other(&'a Node),
    /// The authentication may or may not supply the parameter.
    Unknown,
}

/// Each item of these lists supplies one `parameter`. KEDA reads them in this order, and the last
/// item for a parameter wins.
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

    /// Gives what supplies a parameter, or `None` if it is certain that nothing does.
    pub fn supplier_of(&self, name: &str) -> Option<Supplier<'a>> {
        let root = &self.0.node;
        if self.0.uncertain || !root.is_blank_at("spec.filePath") {
            return Some(Supplier::Unknown);
        }
        if OAUTH_PARAMETERS.contains(&name)
            && let Some(settings) = root.at("spec.oauth2")
        {
            return Some(Supplier::Other(settings));
        }
        for path in PARAMETER_LISTS.into_iter().rev() {
            for item in root.items_at(path).iter().rev() {
                match item.str_at("parameter") {
                    None => return Some(Supplier::Unknown),
                    Some(listed) if listed != name => continue,
                    Some(_) => {}
                }
                return Some(match path {
                    "spec.env" => Supplier::Variable(item),
                    "spec.configMapTargetRef" => Supplier::Key("ConfigMap", item),
                    "spec.secretTargetRef" => Supplier::Key("Secret", item),
                    _ => Supplier::Other(item),
                });
            }
        }
        None
    }

    /// Gives the provider of the pod identity, if there is one. With a pod identity, a scaler may
    /// do without the credentials that it otherwise needs.
    pub fn pod_identity(&self) -> Option<&'a Node> {
        self.0
            .node
            .at("spec.podIdentity.provider")
            .filter(|provider| !matches!(provider.as_str(), Some("" | "none")))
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
