//! Checks a CRD's `spec.conversion`: the strategy, and the webhook that converts between versions.

use crate::rules::shared::validator::Field;
use crate::rules::shared::webhook_client::{check_client_config, check_review_versions};

pub fn check(conversion: Field) {
    if !conversion.is_set() {
        return;
    }
    let webhook = conversion.get("webhook");
    let versions = webhook.get("conversionReviewVersions");
    let client = webhook.get("clientConfig");
    let strategy = conversion.get("strategy").required();
    match strategy.among(&["None", "Webhook"]) {
        Some("Webhook") => {
            check_review_versions(versions);
            check_client_config(client.required());
        }
        Some(_) => {
            for setting in [versions.optional(), client] {
                setting.forbid("without `strategy: Webhook`");
            }
        }
        None => {}
    }
}
