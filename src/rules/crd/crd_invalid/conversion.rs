//! `spec.conversion`

use super::NAME_SYNTAX;
use crate::model::names::is_lettered_label;
use crate::rules::prelude::*;
use crate::rules::shared::demands::Demands;

pub fn check(conversion: &Node, demands: &mut Demands) {
    let strategy = demands.required(conversion, "strategy");
    demands.among(strategy, &["None", "Webhook"]);
    match strategy.and_then(Node::as_str) {
        Some("Webhook") => {
            demands.required(conversion, "webhook").into_iter().for_each(|it| webhook(it, demands))
        }
        Some("None") => {
            for setting in
                conversion.entries_at("webhook").filter(|it| it.is_map() || !it.children().is_empty())
            {
                demands.refuse(setting, "only the strategy `Webhook` takes this", "remove it");
            }
        }
        _ => {}
    }
}

fn webhook(webhook: &Node, demands: &mut Demands) {
    if let Some(list) = demands.required(webhook, "conversionReviewVersions") {
        demands.distinct(list.items().iter(), "version");
        list.items()
            .iter()
            .for_each(|it| demands.shaped(Some(it), "a version", is_lettered_label, NAME_SYNTAX));
        if list.items().iter().all(|it| it.as_str().is_some_and(|name| !matches!(name, "v1" | "v1beta1"))) {
            demands.refuse(list, "the API server speaks none of these versions", "add `v1`");
        }
    }
    let Some(client) = demands.required(webhook, "clientConfig") else { return };
    match (client.get("url"), client.get("service")) {
        (None, Some(service)) => {
            ["name", "namespace"].iter().for_each(|key| _ = demands.required(service, key));
            demands.within(service.get("port"), 1..=65535);
            demands.shaped(
                service.get("path"),
                "a path",
                |it| it.is_empty() || it.starts_with('/'),
                "start it with `/`",
            );
        }
        (address @ Some(_), None) => {
            let is_plain = |it: &str| {
                url::Url::parse(it).is_ok_and(|url| {
                    url.scheme() == "https"
                        && url.username().is_empty()
                        && url.query().is_none_or(str::is_empty)
                })
            };
            demands.shaped(address, "a plain https URL", is_plain, "use https, with no user and no query");
        }
        _ => demands.refuse(client, "`clientConfig` needs exactly one of `url` and `service`", "keep one"),
    }
}
