//! Checks a CRD's `spec.conversion`: the strategy, and the webhook that converts between versions.

use crate::model::{LETTERED_LABEL_SYNTAX, is_lettered_label};
use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;

pub fn check(conversion: &Node, validator: &mut Validator) {
    let strategy = validator.required(conversion, "strategy");
    validator.among(strategy, &["None", "Webhook"]);
    match strategy.and_then(Node::as_str) {
        Some("Webhook") => {
            if let Some(settings) = validator.required(conversion, "webhook") {
                check_webhook(settings, validator);
            }
        }
        Some("None") => {
            for setting in conversion
                .entries_at("webhook")
                .filter(|setting| setting.is_map() || !setting.children().is_empty())
            {
                validator.refuse(
                    setting,
                    "only the strategy `Webhook` takes this",
                    "remove it",
                );
            }
        }
        _ => {}
    }
}

fn check_webhook(webhook: &Node, validator: &mut Validator) {
    if let Some(list) = validator.required(webhook, "conversionReviewVersions") {
        validator.distinct(list.items().iter(), "version");
        for version in list.items() {
            validator.check_syntax(
                Some(version),
                "a version",
                is_lettered_label,
                LETTERED_LABEL_SYNTAX,
            );
        }
        if list.items().iter().all(|version| {
            version
                .as_str()
                .is_some_and(|name| !matches!(name, "v1" | "v1beta1"))
        }) {
            validator.refuse(
                list,
                "the API server speaks none of these versions",
                "add `v1`",
            );
        }
    }
    let Some(client) = validator.required(webhook, "clientConfig") else {
        return;
    };
    match (client.get("url"), client.get("service")) {
        (None, Some(service)) => {
            for key in ["name", "namespace"] {
                validator.required(service, key);
            }
            validator.within(service.get("port"), 1..=65535);
            validator.check_syntax(
                service.get("path"),
                "a path",
                |path| path.is_empty() || path.starts_with('/'),
                "start it with `/`",
            );
        }
        (address @ Some(_), None) => {
            let is_plain = |text: &str| {
                url::Url::parse(text).is_ok_and(|url| {
                    url.scheme() == "https"
                        && url.username().is_empty()
                        && url.query().is_none_or(str::is_empty)
                })
            };
            validator.check_syntax(
                address,
                "a plain https URL",
                is_plain,
                "use https, with no user and no query",
            );
        }
        _ => validator.refuse(
            client,
            "`clientConfig` needs exactly one of `url` and `service`",
            "keep one",
        ),
    }
}
