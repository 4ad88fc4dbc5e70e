//! Checks the scalers for Elasticsearch and OpenSearch.

use crate::go::{parse_bool, parse_duration};
use crate::rules::horizontal::keda_trigger_invalid::case::Case;

pub fn elasticsearch(trigger: &Case) {
    elastic_login(trigger);
    search(trigger);
}

pub fn elastic_forecast(trigger: &Case) {
    elastic_login(trigger);
    trigger
        .when_text(
            "lookAhead",
            |text| parse_duration(text) == Some(0.0),
            "is 0",
        )
        .fails("write a duration such as `10m`");
}

pub fn opensearch(trigger: &Case) {
    trigger
        .when_on("enableTLS")
        .needs(&["clientCert", "clientKey"]);
    trigger
        .when_text(
            "enableTLS",
            |text| parse_bool(text) == Some(false),
            "is off",
        )
        .needs(&["username", "password"]);
    search(trigger);
}

fn elastic_login(trigger: &Case) {
    let by_address = ["addresses", "username", "password"];
    let by_cloud = ["cloudID", "apiKey"];
    trigger.needs_one_of(&[&by_address, &by_cloud]);
    let in_cloud = by_cloud
        .into_iter()
        .find(|name| trigger.origin(name).is_some());
    let at_address = by_address
        .into_iter()
        .find(|name| trigger.origin(name).is_some());
    if let Some((one, other)) = in_cloud.zip(at_address) {
        let help = "use either `cloudID` and `apiKey`, or `addresses` with a login";
        trigger.when_set(one).when_set(other).fails(help);
    }
}

fn search(trigger: &Case) {
    trigger.needs_one_of(&[&["searchTemplateName"], &["query"]]);
    trigger
        .when_set("searchTemplateName")
        .when_set("query")
        .fails("keep one of them");
}
