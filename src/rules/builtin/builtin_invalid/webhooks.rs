//! Checks the objects that have the API server call another server: webhook configurations and
//! APIServices.

use super::syntax::{API_VERSION_NAME, DNS_NAME};
use super::{expressions, request_rules};
use crate::model::is_dns_subdomain;
use crate::rules::shared::validator::{Field, Syntax, distinct, syntax};
use crate::rules::shared::webhook_client;

const WEBHOOK_NAME: Syntax = syntax(
    "a webhook's name",
    |name| is_dns_subdomain(name) && name.split('.').count() >= 3,
    "write a lower-case domain name of at least three parts, such as `pods.example.com`",
);

pub fn check_configuration(root: Field) {
    let webhooks = root.get("webhooks");
    distinct(webhooks.each("name"), "webhook name");
    for webhook in webhooks.items() {
        check_webhook(webhook);
    }
}

fn check_webhook(webhook: Field) {
    webhook.get("name").required().check_syntax(&WEBHOOK_NAME);
    webhook_client::check_client_config(webhook.get("clientConfig").required());
    webhook_client::check_review_versions(webhook.get("admissionReviewVersions"));
    let side_effects = webhook.get("sideEffects").required();
    side_effects.among(&["None", "NoneOnDryRun"]);
    webhook.get("failurePolicy").among(&["Fail", "Ignore"]);
    let reinvocation = webhook.get("reinvocationPolicy");
    reinvocation.among(&["Never", "IfNeeded"]);
    webhook.get("timeoutSeconds").within(1..=30);
    request_rules::check_filters(webhook);
    for rule in webhook.get("rules").items() {
        request_rules::check_rule(rule, request_rules::OPERATIONS);
    }
    expressions::check_match_conditions(webhook.get("matchConditions"), false);
}

pub fn check_api_service(root: Field) {
    let spec = root.get("spec").required();
    let group = spec.get("group");
    let version = spec.get("version").required();
    version.check_syntax(&API_VERSION_NAME);
    group.optional().check_syntax(&DNS_NAME);
    if version.is_not("v1") {
        group.required();
    }
    let name = root.at("metadata.name").optional();
    if let Some((version, group)) = version.text().zip(group.text()) {
        let wanted = format!("{version}.{group}");
        if name.is_not(&wanted) {
            name.refuse(
                "an APIService must be named after its version and its group",
                format!("write `{wanted}`"),
            );
        }
    }
    let group_priority = spec.get("groupPriorityMinimum").required();
    group_priority.within(1..=20_000);
    spec.get("versionPriority").required().within(1..=1000);

    let service = spec.get("service");
    let authority = spec.get("caBundle").optional();
    let skips_tls = spec.get("insecureSkipTLSVerify");
    if service.is_absent() {
        authority.forbid("without a `service`");
        if skips_tls.is_true() {
            skips_tls.forbid("without a `service`");
        }
    } else {
        webhook_client::check_service_reference(service);
        if skips_tls.is_true() {
            skips_tls.refuse_beside(authority);
        }
    }
}
