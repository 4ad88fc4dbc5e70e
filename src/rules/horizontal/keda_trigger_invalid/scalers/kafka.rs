//! Checks the two scalers for Apache Kafka.

use super::aws;
use crate::rules::horizontal::keda_trigger_invalid::case::Case;
use crate::rules::horizontal::keda_trigger_invalid::forms::{Form, PAIRS};

const PARTITIONS: Form = Form {
    what: "numbers and ranges, separated by commas",
    example: "1,2,10-20",
    accepts: |text| {
        let is_number = |number: &str| number.trim().parse::<i32>().is_ok();
        text.split(',')
            .all(|range| range.splitn(2, '-').all(is_number))
    },
};

const VERSION: Form = Form {
    what: "a release of Kafka with three numbers, or with four before 1.0",
    example: "3.6.0",
    accepts: |text| {
        let count = if text.starts_with('0') { 4 } else { 3 };
        text.split('.').count() == count
            && text.split('.').all(|number| number.parse::<u32>().is_ok())
    },
};

const ONE_PLACE: &str = "set it in one place";

pub fn kafka(trigger: &Case) {
    common(trigger);
    trigger
        .since(20)
        .has_form("partitionLimitation", PARTITIONS);
    trigger
        .before(20)
        .when_set("topic")
        .has_form("partitionLimitation", PARTITIONS);
    trigger.has_form("version", VERSION);
    let even = trigger.when_on("ensureEvenDistributionOfPartitions");
    even.when_on("limitToPartitionsWithLag")
        .fails("turn one of them off");
    even.needs(&["topic"]);

    trigger.before(20).when_set_twice("sasl").fails(ONE_PLACE);
    let is_enabled = trigger
        .inputs
        .trigger
        .text("tls")
        .is_some_and(|(_, text)| text == "enable");
    trigger
        .before(20)
        .only_if(is_enabled)
        .when_set_twice("tls")
        .fails(ONE_PLACE);
    trigger
        .before(18)
        .when_is("sasl", &["none"])
        .fails("remove `sasl`");
    trigger
        .when_is("sasl", &["plaintext", "scram_sha256", "scram_sha512"])
        .needs(&["username", "password"]);
    oauth(&trigger.when_is("sasl", &["oauthbearer"]));
    kerberos(&trigger.when_is("sasl", &["gssapi"]));
}

pub fn apache_kafka(trigger: &Case) {
    common(trigger);
    trigger.has_form("partitionLimitation", PARTITIONS);
    trigger.when_set_twice("sasl").fails(ONE_PLACE);
    trigger.when_set_twice("tls").fails(ONE_PLACE);
    trigger
        .when_is("sasl", &["plaintext"])
        .needs(&["username", "password"]);
    amazon_msk(&trigger.when_is("sasl", &["aws_msk_iam"]));
}

fn common(trigger: &Case) {
    trigger.at_least("lagThreshold", 1);
    trigger.at_least("activationLagThreshold", 0);
    let limited = trigger.when_on("limitToPartitionsWithLag");
    limited
        .when_on("allowIdleConsumers")
        .fails("turn one of them off");
    limited.needs(&["topic"]);
    trigger
        .when_is("tls", &["enable"])
        .together(&["cert", "key"]);
}

fn oauth(trigger: &Case) {
    let is_bearer = trigger.is_absent("saslTokenProvider")
        || trigger.text("saslTokenProvider") == Some("bearer");
    let bearer = trigger.only_if(is_bearer);
    bearer.needs(&["username", "password", "oauthTokenEndpointUri"]);
    bearer.has_form("oauthExtensions", PAIRS);
    amazon_msk(&trigger.when_is("saslTokenProvider", &["aws_msk_iam"]));
}

fn amazon_msk(trigger: &Case) {
    trigger
        .when_is("tls", &["disable"])
        .fails("write `tls: enable`");
    trigger.needs(&["awsRegion"]);
    aws::login(trigger);
}

fn kerberos(trigger: &Case) {
    trigger.needs(&["username", "realm", "kerberosConfig"]);
    trigger.needs_one_of(&[&["password"], &["keytab"]]);
    trigger
        .when_set("password")
        .when_set("keytab")
        .fails("keep one of them");
}
