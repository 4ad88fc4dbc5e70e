//! Checks the scalers that count waiting jobs: of a CI service, a Selenium Grid or Temporal.

use super::azure_platform;
use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::rules::horizontal::keda_trigger_invalid::forms::{Form, JSON_OBJECT};

pub fn github(trigger: &Case) {
    trigger.needs_one_of(&[&["personalAccessToken"], &["appKey"]]);
    let application = ["applicationID", "installationID", "appKey"];
    trigger.when_nonzero("applicationID").needs(&application);
    trigger.when_nonzero("installationID").needs(&application);
    trigger.when_set("appKey").needs(&application);
}

pub fn azure_pipelines(trigger: &Case) {
    const ORGANIZATION: Form = Form {
        what: "a URL that ends in the organization's name, with no final `/`",
        example: "https://dev.azure.com/shop",
        accepts: |text| !text.ends_with('/'),
    };
    trigger.has_form("organizationURL", ORGANIZATION);
    trigger.needs_one_of(&[&["poolName"], &["poolID"]]);
    let without_token = trigger.only_if(trigger.is_absent("personalAccessToken"));
    azure_platform::login(&without_token, &["personalAccessToken"], &[]);
    for name in ["fetchUnfinishedJobsOnly", "parent"] {
        trigger
            .since(18)
            .when_set(name)
            .when_set("jobsToFetch")
            .fails("remove `jobsToFetch`");
    }
}

pub fn selenium(trigger: &Case) {
    trigger.has_form("capabilities", JSON_OBJECT);
}

pub fn temporal(trigger: &Case) {
    for name in [
        "targetQueueSize",
        "activationTargetQueueSize",
        "minConnectTimeout",
    ] {
        trigger.at_least(name, 0);
    }
    trigger.together(&["cert", "key"]);
    trigger.together(&["workerDeploymentName", "workerDeploymentBuildId"]);
    let by_deployment = trigger.when_set("workerDeploymentName");
    let help = "select the workers in one way";
    by_deployment.when_set("buildId").fails(help);
    by_deployment.when_on("selectAllActive").fails(help);
    by_deployment.when_on("selectUnversioned").fails(help);
}
