//! Checks the scaler for Datadog, which asks either Datadog's API or the Cluster Agent.

use crate::go::parse_bool;
use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::rules::horizontal::keda_trigger_invalid::forms::Form;

const QUERY: Form = Form {
    what: "a metric with a filter in braces",
    example: "sum:trace.http.request.hits{service:web}",
    accepts: |text| {
        text.split_once('{')
            .is_some_and(|(_, rest)| rest.contains('}'))
    },
};

pub fn check(trigger: &Case) {
    trigger.one_of_in_any_case("type", &["average", "global"]);
    let has_metric_type = trigger
        .inputs
        .trigger
        .0
        .str_at("metricType")
        .is_some_and(|text| !text.is_empty());
    trigger
        .when(
            "type",
            has_metric_type && trigger.origin("type").is_some(),
            "stands beside `metricType`",
        )
        .fails("remove `type`");

    let by_api =
        trigger.only_if(trigger.text("useClusterAgentProxy").and_then(parse_bool) == Some(false));
    by_api.needs(&["query", "apiKey", "appKey"]);
    let by_agent = trigger.when_on("useClusterAgentProxy");
    by_agent.needs(&[
        "datadogMetricName",
        "datadogMetricNamespace",
        "datadogNamespace",
        "datadogMetricsService",
    ]);

    // Before KEDA 2.18, each of the two ways read only its own parameters.
    let reads_all = trigger.since(18).applies();
    let reads_query = trigger.only_if(reads_all || by_api.applies());
    reads_query.has_form("query", QUERY);
    for name in ["age", "timeWindowOffset", "lastAvailablePointOffset"] {
        reads_query.at_least(name, 0);
    }
    let reads_mode = trigger.only_if(reads_all || by_agent.applies());
    reads_mode.one_of("authMode", &["bearer"]);
    reads_mode
        .when_is("authMode", &["bearer"])
        .needs(&["token"]);
}
