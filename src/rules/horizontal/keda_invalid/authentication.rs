//! Repeats the webhook's checks on a TriggerAuthentication or a ClusterTriggerAuthentication.

use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;

pub fn check(subject: &Subject, out: &mut Drafts) {
    let validator = &mut Validator::new(subject, KedaWebhook, out);
    if let Some(identity) = subject.object.node.at("spec.podIdentity") {
        match identity.str_at("provider") {
            Some("azure-workload") => check_azure_identity(identity, validator),
            Some("aws") => check_aws_identity(identity, validator),
            // The webhook stops here for every other provider.
            _ => return,
        }
    }
    if let Some(oauth) = subject.object.node.at("spec.oauth2") {
        validator.required(oauth, "clientId");
        let address = validator.required(oauth, "tokenUrl");
        let is_web_address = |text: &str| {
            let (scheme, rest) = text.split_once("://").unwrap_or_default();
            matches!(scheme.to_lowercase().as_str(), "http" | "https")
                && !rest.is_empty()
                && !rest.starts_with(['/', '?', '#', ' '])
        };
        validator.check_syntax(
            address,
            "an http or https URL",
            is_web_address,
            "write the whole URL, with its scheme and host",
        );
    }
}

fn check_azure_identity(identity: &Node, validator: &mut Validator) {
    for key in ["identityId", "identityTenantId"] {
        if let Some(empty) = identity.get(key).filter(|field| field.as_str() == Some("")) {
            validator.refuse(
                empty,
                format!("`{key}` may not be empty"),
                "set it, or remove the field",
            );
        }
    }
    if identity
        .str_at("identityAuthorityHost")
        .is_some_and(|host| !host.is_empty())
        && identity.get("identityTenantId").is_none()
    {
        validator.lacking(
            identity,
            "identityTenantId",
            "`identityAuthorityHost` needs an `identityTenantId`",
            "add the tenant",
        );
    }
}

fn check_aws_identity(identity: &Node, validator: &mut Validator) {
    let is_set = |key| identity.str_at(key).is_some_and(|text| !text.is_empty());
    if let Some(role) = identity
        .get("roleArn")
        .filter(|_| is_set("roleArn") && identity.str_at("identityOwner") == Some("workload"))
    {
        validator.refuse(
            role,
            "`roleArn` cannot be set when the workload owns the identity",
            "remove it, or write `identityOwner: keda`",
        );
    }
    if is_set("externalID") && identity.is_blank_at("roleArn") {
        validator.lacking(
            identity,
            "roleArn",
            "`externalID` needs a `roleArn`",
            "add the role",
        );
    }
}
