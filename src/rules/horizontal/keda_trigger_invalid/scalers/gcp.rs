//! Checks the scalers for Google Cloud, and the login that they share.

use crate::rules::horizontal::keda_trigger_invalid::case::Case;

/// An aligner and a reducer can both be one of these.
const AGGREGATIONS: [&str; 14] = [
    "none",
    "mean",
    "min",
    "max",
    "sum",
    "stddev",
    "count",
    "count_true",
    "count_false",
    "fraction_true",
    "percentile_99",
    "percentile_95",
    "percentile_50",
    "percentile_05",
];
const ONLY_ALIGNERS: [&str; 5] = [
    "delta",
    "rate",
    "interpolate",
    "next_older",
    "percent_change",
];

pub fn login(trigger: &Case) {
    trigger.without_identity("gcp").needs_one_of_or(
        &[
            &["GoogleApplicationCredentials"],
            &["credentialsFromEnv"],
            &["credentialsFromEnvFile"],
        ],
        "use an authentication with `podIdentity: {provider: gcp}`",
    );
}

pub fn pubsub(trigger: &Case) {
    trigger.needs_one_of(&[&["subscriptionName"], &["topicName"]]);
    trigger
        .when_set("subscriptionName")
        .when_set("topicName")
        .fails("keep one of them");
    login(trigger);
}

pub fn stackdriver(trigger: &Case) {
    let aligned = trigger.when_nonzero("alignmentPeriodSeconds");
    aligned.one_of_in_any_case(
        "alignmentAligner",
        &[&AGGREGATIONS[..], &ONLY_ALIGNERS].concat(),
    );
    aligned.one_of_in_any_case("alignmentReducer", &AGGREGATIONS);
    trigger
        .only_if(aligned.applies())
        .at_least("alignmentPeriodSeconds", 60);
    login(trigger);
}

pub fn storage(trigger: &Case) {
    trigger.at_least("targetObjectCount", 1);
    trigger.at_least("activationTargetObjectCount", 0);
    trigger.at_least("maxBucketItemsToScan", 1);
    login(trigger);
}
