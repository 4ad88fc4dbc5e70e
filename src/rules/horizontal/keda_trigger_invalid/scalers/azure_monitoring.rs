//! Checks the scalers that query Azure's monitoring services.

use super::azure_platform::{MONITORED_CLOUDS, cloud, login};
use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::rules::horizontal::keda_trigger_invalid::forms::Form;

const DIRECTORY_CLIENT: [&str; 2] = ["activeDirectoryClientId", "activeDirectoryClientPassword"];
const CLIENT: [&str; 3] = ["tenantId", "clientId", "clientSecret"];

pub fn monitor(trigger: &Case) {
    const RESOURCE: Form = Form {
        what: "a provider, a type and a name",
        example: "Microsoft.Network/applicationGateways/web",
        accepts: |text| text.split('/').count() == 3,
    };
    const INTERVAL: Form = Form {
        what: "hours, minutes and seconds",
        example: "0:5:0",
        accepts: |text| text.split(':').count() == 3,
    };
    trigger.has_form("resourceURI", RESOURCE);
    trigger.has_form("metricAggregationInterval", INTERVAL);
    trigger.one_of(
        "metricAggregationType",
        &["Average", "Count", "Maximum", "Minimum", "None", "Total"],
    );
    monitored_cloud(trigger, "azureResourceManagerEndpoint");
    login(trigger, &DIRECTORY_CLIENT, &[]);
}

pub fn app_insights(trigger: &Case) {
    const TIMESPAN: Form = Form {
        what: "hours and minutes",
        example: "0:5",
        accepts: |text| text.split(':').count() == 2,
    };
    trigger.has_form("metricAggregationTimespan", TIMESPAN);
    monitored_cloud(trigger, "appInsightsResourceURL");
    cloud(trigger, "activeDirectoryEndpoint");
    login(trigger, &DIRECTORY_CLIENT, &[]);
}

pub fn log_analytics(trigger: &Case) {
    monitored_cloud(trigger, "logAnalyticsResourceURL");
    login(trigger, &CLIENT, &[]);
}

pub fn data_explorer(trigger: &Case) {
    cloud(trigger, "activeDirectoryEndpoint");
    login(
        &trigger.unless_old_key("clientSecretFromEnv", 20),
        &CLIENT,
        &[],
    );
}

fn monitored_cloud(trigger: &Case, address: &str) {
    trigger.one_of_in_any_case("cloud", &MONITORED_CLOUDS);
    cloud(trigger, address);
}
