//! Checks how the API server is told to call a webhook. Admission webhooks and the conversion
//! webhook of a CRD share these settings.

use super::validator::{Field, Syntax, distinct, syntax};
use crate::go::url::Url;
use crate::model::{LETTERED_LABEL_SYNTAX, is_dns_subdomain, is_lettered_label};

const VERSION: Syntax = syntax("a version", is_lettered_label, LETTERED_LABEL_SYNTAX);
const SERVICE_PATH: Syntax = syntax(
    "the path of a webhook",
    |path| match path.strip_prefix('/') {
        Some("") => true,
        Some(rest) => {
            let segments = rest.strip_suffix('/').unwrap_or(rest);
            segments.split('/').all(is_dns_subdomain)
        }
        None => false,
    },
    "start it with `/`, and use lower-case letters, digits, `-` and `.` in each segment",
);

/// Checks the list of the review versions that a webhook understands.
pub fn check_review_versions(versions: Field) {
    let versions = versions.required();
    distinct(versions.items(), "version");
    for version in versions.items() {
        version.check_syntax(&VERSION);
    }
    let is_spoken = |version: Field| version.is("v1") || version.is("v1beta1");
    if versions.is_complete() && !versions.items().any(is_spoken) {
        versions.refuse("the API server speaks none of these versions", "add `v1`");
    }
}

pub fn check_client_config(config: Field) {
    let Some(target) = config.one_of(&["url", "service"]) else {
        return;
    };
    if target.key() == "service" {
        check_service_reference(target);
        target.get("path").optional().check_syntax(&SERVICE_PATH);
    } else if let Some(fault) = target.text().and_then(url_fault) {
        // The message leaves the URL out, because it may hold a password.
        target.refuse(
            format!("the webhook's URL {fault}"),
            "write one such as `https://hooks.example.com/validate`",
        );
    }
}

pub fn check_service_reference(service: Field) {
    service.get("name").required();
    service.get("namespace").required();
    service.get("port").within(1..=65535);
}

fn url_fault(text: &str) -> Option<&'static str> {
    let Some(url) = Url::parse(text) else {
        return Some("is not well formed");
    };
    if url.scheme != "https" {
        Some("must start with `https://`")
    } else if url.host.is_empty() {
        Some("names no host")
    } else if url.user.is_some() {
        Some("cannot hold a user or a password")
    } else if !url.query.is_empty() || !url.fragment.is_empty() {
        Some("cannot have a query or a fragment")
    } else {
        None
    }
}
