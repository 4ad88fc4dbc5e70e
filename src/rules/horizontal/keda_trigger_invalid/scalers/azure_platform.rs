//! Checks what all scalers for Azure share: the choice of a login and of a cloud.

use crate::rules::horizontal::keda_trigger_invalid::case::Case;

/// Only these clouds have Azure's monitoring services.
pub const MONITORED_CLOUDS: [&str; 4] = [
    "AzurePublicCloud",
    "AzureUSGovernmentCloud",
    "AzureChinaCloud",
    "Private",
];
const OTHER_CLOUDS: [&str; 4] = [
    "AzureCloud",
    "AzureUSGovernment",
    "AzureGermanCloud",
    "AzureStackCloud",
];

pub fn is_azure(provider: &str) -> bool {
    provider.starts_with("azure")
}

pub fn refuse_other_identities(trigger: &Case) {
    trigger
        .when_identity(|provider| !is_azure(provider))
        .fails("write `provider: azure-workload`, or remove the pod identity");
}

/// Demands one set of parameters for a login with a secret, and another with a pod identity.
pub fn login(trigger: &Case, with_secret: &[&str], with_identity: &[&str]) {
    refuse_other_identities(trigger);
    let has_other_identity = trigger
        .when_identity(|provider| !is_azure(provider))
        .applies();
    trigger
        .only_if(!has_other_identity)
        .without_identity("azure")
        .needs_one_of_or(
            &[with_secret],
            "use an authentication with `podIdentity: {provider: azure-workload}`",
        );
    trigger.when_identity(is_azure).needs(with_identity);
}

/// Demands a known `cloud`. A private one has its address in the parameter `address`.
pub fn cloud(trigger: &Case, address: &str) {
    trigger.one_of_in_any_case("cloud", &[MONITORED_CLOUDS, OTHER_CLOUDS].concat());
    trigger
        .when_text(
            "cloud",
            |name| name.eq_ignore_ascii_case("Private"),
            "is `Private`",
        )
        .needs(&[address]);
}
