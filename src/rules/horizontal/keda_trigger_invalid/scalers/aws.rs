//! Checks the scalers for Amazon Web Services, and the login that they share.

use serde_json::Value as Json;

use crate::go::is_request_uri;
use crate::go::url::Url;
use crate::model::ParameterSource;
use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::rules::horizontal::keda_trigger_invalid::forms::{Form, json_object};

pub fn login(trigger: &Case) {
    let is_owned_by_pod =
        trigger.is_absent("identityOwner") || trigger.text("identityOwner") == Some("pod");
    let trigger = &trigger.only_if(is_owned_by_pod).without_identity("aws");
    trigger
        .only_if(trigger.is_absent("awsAccessKeyId"))
        .needs_one_of_or(
            &[&["awsAccessKeyID", "awsSecretAccessKey"], &["awsRoleArn"]],
            "use an authentication with `podIdentity: {provider: aws}`",
        );
    let by_keys = trigger.only_if(trigger.is_absent("awsRoleArn"));
    by_keys
        .when_set("awsAccessKeyId")
        .needs(&["awsSecretAccessKey"]);
    keys_from_one_place(&by_keys.only_if(trigger.is_absent("awsAccessKeyId")));
}

/// KEDA takes both keys from the authentication, or both from the trigger.
fn keys_from_one_place(trigger: &Case) {
    let is_written = |key| trigger.inputs.trigger.setting(key).is_some();
    let has_id = is_written("awsAccessKeyID") || is_written("awsAccessKeyIDFromEnv");
    let are_both_written = has_id && is_written("awsSecretAccessKeyFromEnv");
    let is_supplied = |name| Some(trigger.origin(name)?.source == ParameterSource::Authentication);
    let are_apart = is_supplied("awsAccessKeyID")
        .zip(is_supplied("awsSecretAccessKey"))
        .is_some_and(|(id, secret)| id != secret);
    trigger
        .only_if(!are_both_written)
        .when(
            "awsSecretAccessKey",
            are_apart,
            "does not come from where `awsAccessKeyID` does",
        )
        .fails("supply both through the authentication, or both through `FromEnv` keys");
}

pub fn sqs(trigger: &Case) {
    const QUEUE: Form = Form {
        what: "a queue's name, or a URL whose path has an account and a name",
        example: "https://sqs.eu-west-1.amazonaws.com/123456789012/orders",
        accepts: |text| {
            let Some(url) = Url::parse(text).filter(|_| is_request_uri(text)) else {
                return true;
            };
            let parts: Vec<&[u8]> = url.path.split(|byte| *byte == b'/').collect();
            matches!(parts[..], [_, _, name] if !name.is_empty())
        },
    };
    trigger.has_form("queueURL", QUEUE);
    login(trigger);
}

pub fn cloudwatch(trigger: &Case) {
    const PERIOD: Form = Form {
        what: "1, 5, 10, 30 or a multiple of 60 seconds",
        example: "300",
        accepts: |text| {
            text.parse().is_ok_and(|seconds: u64| {
                matches!(seconds, 1 | 5 | 10 | 30) || (seconds > 0 && seconds.is_multiple_of(60))
            })
        },
    };
    const UNIT: Form = Form {
        what: "one of CloudWatch's units",
        example: "Count",
        accepts: is_unit,
    };
    let by_name = trigger.when_absent("expression");
    by_name.needs(&["namespace", "metricName", "dimensionName", "dimensionValue"]);
    // KEDA 2.15 alone splits the dimensions at commas.
    for case in [trigger.before(15), trigger.since(16)] {
        case.only_if(trigger.is_absent("expression")).same_count(
            "dimensionName",
            "dimensionValue",
            ';',
        );
    }
    by_name.has_form("metricUnit", UNIT);
    trigger.has_form("metricStatPeriod", PERIOD);
    trigger.at_least("metricCollectionTime", 0);
    let times = trigger
        .number("metricCollectionTime")
        .zip(trigger.number("metricStatPeriod"));
    let is_uneven = times.is_some_and(|(time, period)| time % period != 0.0);
    trigger
        .when(
            "metricStatPeriod",
            is_uneven,
            "does not divide `metricCollectionTime`",
        )
        .fails("make `metricCollectionTime`, which defaults to 300, a multiple of the period");
    login(trigger);
}

fn is_unit(text: &str) -> bool {
    const AMOUNTS: [&str; 11] = [
        "Bytes",
        "Kilobytes",
        "Megabytes",
        "Gigabytes",
        "Terabytes",
        "Bits",
        "Kilobits",
        "Megabits",
        "Gigabits",
        "Terabits",
        "Count",
    ];
    matches!(
        text,
        "Seconds" | "Microseconds" | "Milliseconds" | "Percent" | "None"
    ) || AMOUNTS.contains(&text.strip_suffix("/Second").unwrap_or(text))
}

pub fn dynamodb(trigger: &Case) {
    const NAMES: Form = Form {
        what: "a JSON object with at least one name",
        example: r##"{"#id": "id"}"##,
        accepts: |text| json_object(text).is_some_and(|names| !names.is_empty()),
    };
    const VALUES: Form = Form {
        what: "a JSON object of typed values",
        example: r#"{":id": {"N": "1"}}"#,
        accepts: |text| json_object(text).is_some_and(|values| values.values().all(is_attribute)),
    };
    trigger.has_form("expressionAttributeNames", NAMES);
    trigger.has_form("expressionAttributeValues", VALUES);
    login(trigger);
}

fn is_attribute(value: &Json) -> bool {
    let is_typed = |(tag, inner): (&String, &Json)| match (tag.as_str(), inner) {
        ("S" | "N" | "B", Json::String(_)) | ("BOOL", Json::Bool(_)) | ("NULL", _) => true,
        ("L", Json::Array(items)) => items.iter().all(is_attribute),
        ("M", Json::Object(entries)) => entries.values().all(is_attribute),
        _ => false,
    };
    value
        .as_object()
        .is_some_and(|tagged| tagged.iter().all(is_typed))
}
