//! Checks the scalers that send a query to Prometheus or Loki.

use super::{azure_platform, http_login};
use crate::go::parse_duration;
use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::rules::horizontal::keda_trigger_invalid::forms::{Form, PAIRS, URL};
use crate::rules::horizontal::keda_trigger_invalid::query::fault_in;

pub fn prometheus(trigger: &Case) {
    trigger.has_form("customHeaders", PAIRS);
    trigger.has_form("queryParameters", PAIRS);
    let two_logins = http_login::with_modes(trigger)
        .when_set("authModes")
        .when_identity(|_| true);
    two_logins.fails("remove `authModes` or the pod identity");
    http_login::check(&trigger.only_if(!two_logins.applies()));
    let managed = trigger.when_identity(azure_platform::is_azure);
    azure_platform::cloud(&managed, "azureManagedPrometheusResourceURL");
    query(trigger);
}

pub fn loki(trigger: &Case) {
    http_login::check(trigger);
    query(trigger);
}

pub fn predictkube(trigger: &Case) {
    const LONG_DURATION: Form = Form {
        what: "a duration",
        example: "7d",
        // Days and weeks are allowed too, and only the syntax matters here.
        accepts: |text| parse_duration(&text.replace(['d', 'w'], "h")).is_some(),
    };
    const TOKEN: Form = Form {
        what: "a JSON Web Token",
        example: "header.payload.signature",
        accepts: |text| text.split('.').count() == 3,
    };
    trigger.has_form("prometheusAddress", URL);
    for name in ["predictHorizon", "queryStep", "historyTimeWindow"] {
        trigger.has_form(name, LONG_DURATION);
    }
    trigger.has_form("apiKey", TOKEN);
    http_login::check(trigger);
    query(trigger);
}

fn query(trigger: &Case) {
    if let Some((origin, text)) = trigger.written("query")
        && let Some(fault) = fault_in(text)
    {
        let draft = origin.draft(format!(
            "the query has {fault}, so this trigger never gets a value"
        ));
        trigger
            .in_every_release()
            .report(draft.help("pair each bracket and quote"), &["query"]);
    }
}
