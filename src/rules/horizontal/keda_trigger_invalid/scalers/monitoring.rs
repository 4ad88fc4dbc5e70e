//! Checks the scalers for the monitoring services that have no file of their own.

use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::rules::horizontal::keda_trigger_invalid::forms::URL;

pub fn dynatrace(trigger: &Case) {
    trigger.needs_one_of(&[&["metricSelector"], &["query"]]);
    let by_query = trigger.when_set("query");
    by_query
        .when_set("metricSelector")
        .fails("keep one of them");
    by_query
        .when_set("from")
        .fails("put the time range into the query");
}

pub fn graphite(trigger: &Case) {
    trigger.when_is("authMode", &["basic"]).needs(&["username"]);
}

pub fn solarwinds(trigger: &Case) {
    trigger.has_form("host", URL);
}

pub fn splunk(trigger: &Case) {
    trigger.has_form("host", URL);
    trigger
        .when_set("apiToken")
        .when_set("password")
        .fails("keep one of them");
}

pub fn sumologic(trigger: &Case) {
    let keys = trigger
        .inputs
        .trigger
        .entries()
        .map(|entry| entry.key.as_str());
    let rows: Vec<&str> = keys.filter_map(|key| key.strip_prefix("query.")).collect();
    let has_rows = !rows.is_empty();

    let logs = trigger.when_is("queryType", &["logs"]);
    logs.needs(&["query", "resultField"]);
    logs.when("query", has_rows, "has rows such as `query.A`")
        .fails("keep only `query`");

    let metrics = trigger.when_is("queryType", &["metrics"]);
    metrics.needs(&["quantization"]);
    metrics.only_if(!has_rows).needs(&["query"]);
    let by_rows = metrics.only_if(has_rows);
    by_rows
        .when_set("query")
        .fails("keep either `query`, or rows such as `query.A`");
    by_rows.needs(&["resultQueryRowID"]);
    by_rows.one_of("resultQueryRowID", &rows);
}
