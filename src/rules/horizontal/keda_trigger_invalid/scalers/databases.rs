//! Checks the scalers that query a database. Most take a connection string, or else its parts.

use super::azure_platform;
use crate::rules::horizontal::keda_trigger_invalid::case::Case;

pub fn postgresql(trigger: &Case) {
    trigger.needs_one_of(&[
        &["connection"],
        &["host", "port", "userName", "dbName", "sslmode"],
    ]);
}

pub fn mysql(trigger: &Case) {
    trigger.needs_one_of(&[&["connectionString"], &["host"]]);
}

pub fn mssql(trigger: &Case) {
    trigger.needs_one_of(&[&["connectionString"], &["host"]]);
    azure_platform::refuse_other_identities(trigger);
}

pub fn mongodb(trigger: &Case) {
    trigger.needs_one_of(&[&["connectionString"], &["host", "username", "password"]]);
    let uses_port = trigger
        .text("scheme")
        .is_some_and(|scheme| scheme != "mongodb+srv");
    trigger
        .only_if(uses_port)
        .when_absent("connectionString")
        .needs(&["port"]);
    let secure = trigger.when_is("tls", &["enable"]);
    secure.together(&["cert", "key"]);
    secure.needs_one_of(&[&["ca"], &["cert", "key"]]);
}

pub fn couchdb(trigger: &Case) {
    trigger.needs_one_of(&[
        &["connectionString"],
        &["host", "port", "username", "password", "dbName"],
    ]);
}

pub fn cassandra(trigger: &Case) {
    let lacks_port = |address: &str| {
        address
            .split_once(':')
            .is_none_or(|(_, port)| port.parse::<i64>().is_err())
    };
    trigger
        .when_text("clusterIPAddress", lacks_port, "has no port")
        .needs(&["port"]);
    trigger.when_is("tls", &["enable"]).needs(&["cert", "key"]);
}

pub fn etcd(trigger: &Case) {
    trigger.at_least("watchProgressNotifyInterval", 1);
    trigger.one_of("tls", &["enable", "disable"]);
    trigger
        .when_is("tls", &["enable"])
        .together(&["cert", "key"]);
    trigger.together(&["username", "password"]);
}

pub fn influxdb(trigger: &Case) {
    trigger
        .when_is("influxVersion", &["2"])
        .needs(&["organizationName"]);
    let third = trigger.when_is("influxVersion", &["3"]);
    third.needs(&["database", "metricKey"]);
    third.one_of_in_any_case("queryType", &["InfluxQL", "FlightSQL"]);
}
