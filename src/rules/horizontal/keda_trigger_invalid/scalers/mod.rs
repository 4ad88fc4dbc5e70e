//! Holds what each scaler's own code demands beyond the table of its parameters, with one file for
//! each scaler or family. `case.rs` explains the vocabulary.

mod aws;
mod azure_messaging;
mod azure_monitoring;
mod azure_platform;
mod brokers;
mod cron;
mod databases;
mod datadog;
mod gcp;
mod http_login;
mod kafka;
mod kubernetes;
mod monitoring;
mod openstack;
mod prometheus;
mod rabbitmq;
mod redis;
mod runners;
mod search;

use super::case::{Case, History};

pub fn check(trigger: &Case) {
    match trigger.inputs.scaler.name {
        "activemq" => brokers::activemq(trigger),
        "apache-kafka" => kafka::apache_kafka(trigger),
        "arangodb" | "metrics-api" => http_login::check(trigger),
        "artemis-queue" => brokers::artemis(trigger),
        "aws-cloudwatch" => aws::cloudwatch(trigger),
        "aws-dynamodb" => aws::dynamodb(trigger),
        "aws-dynamodb-streams" | "aws-kinesis-stream" => aws::login(trigger),
        "aws-sqs-queue" => aws::sqs(trigger),
        "azure-app-insights" => azure_monitoring::app_insights(trigger),
        "azure-blob" | "azure-queue" => azure_messaging::storage(trigger),
        "azure-data-explorer" => azure_monitoring::data_explorer(trigger),
        "azure-eventhub" => azure_messaging::event_hub(trigger),
        "azure-log-analytics" => azure_monitoring::log_analytics(trigger),
        "azure-monitor" => azure_monitoring::monitor(trigger),
        "azure-pipelines" => runners::azure_pipelines(trigger),
        "azure-servicebus" => azure_messaging::service_bus(trigger),
        "cassandra" => databases::cassandra(trigger),
        "couchdb" => databases::couchdb(trigger),
        "cron" => cron::check(trigger),
        "datadog" => datadog::check(trigger),
        "dynatrace" => monitoring::dynatrace(trigger),
        "elastic-forecast" => search::elastic_forecast(trigger),
        "elasticsearch" => search::elasticsearch(trigger),
        "etcd" => databases::etcd(trigger),
        "gcp-cloudtasks" => gcp::login(trigger),
        "gcp-pubsub" => gcp::pubsub(trigger),
        "gcp-stackdriver" => gcp::stackdriver(trigger),
        "gcp-storage" => gcp::storage(trigger),
        "github-runner" => runners::github(trigger),
        "graphite" => monitoring::graphite(trigger),
        "ibmmq" => brokers::ibmmq(trigger),
        "influxdb" => databases::influxdb(trigger),
        "kafka" => kafka::kafka(trigger),
        "kubernetes-resource" => kubernetes::resource(trigger),
        "kubernetes-workload" => kubernetes::workload(trigger),
        "loki" => prometheus::loki(trigger),
        "mongodb" => databases::mongodb(trigger),
        "mssql" => databases::mssql(trigger),
        "mysql" => databases::mysql(trigger),
        "nats-jetstream" => brokers::nats_jetstream(trigger),
        "nsq" => brokers::nsq(trigger),
        "opensearch" => search::opensearch(trigger),
        "openstack-metric" => openstack::metric(trigger),
        "openstack-swift" => openstack::swift(trigger),
        "postgresql" => databases::postgresql(trigger),
        "predictkube" => prometheus::predictkube(trigger),
        "prometheus" => prometheus::prometheus(trigger),
        "pulsar" => brokers::pulsar(trigger),
        "rabbitmq" => rabbitmq::check(trigger),
        "redis" | "redis-cluster" | "redis-sentinel" => redis::connection(trigger),
        "redis-streams" | "redis-cluster-streams" | "redis-sentinel-streams" => {
            redis::streams(trigger)
        }
        "selenium-grid" => runners::selenium(trigger),
        "solace-direct-messaging" => brokers::solace_direct(trigger),
        "solace-event-queue" => brokers::solace_queue(trigger),
        "solarwinds" => monitoring::solarwinds(trigger),
        "splunk" => monitoring::splunk(trigger),
        "sumologic" => monitoring::sumologic(trigger),
        "temporal" => runners::temporal(trigger),
        _ => {}
    }
}

/// Tells whether a scaler's code was compared with that of the older releases.
pub fn history(scaler: &str) -> History {
    let lenient: &[&str] = match scaler {
        "aws-cloudwatch"
        | "azure-pipelines"
        | "cpu"
        | "cron"
        | "kubernetes-workload"
        | "memory" => &[],
        "mongodb" | "nats-jetstream" | "postgresql" | "rabbitmq" => &[],
        "aws-sqs-queue" => &[
            "queueLength",
            "activationQueueLength",
            "scaleOnInFlight",
            "scaleOnDelayed",
        ],
        "azure-queue" => &["queueLengthStrategy"],
        "azure-servicebus" => &["messageCount", "operation"],
        "datadog" => &[
            "queryAggregator",
            "activationQueryValue",
            "activationTargetValue",
        ],
        "gcp-pubsub" => &["timeHorizon"],
        "kafka" => &["unsafeSsl", "kerberosDisableFAST", "saslTokenProvider"],
        "metrics-api" | "prometheus" => &["authModes", "method"],
        redis if redis.starts_with("redis") => &[
            "lagCount",
            "activationLagCount",
            "pendingEntriesCount",
            "streamLength",
        ],
        _ => return History::Unread,
    };
    History::Compared { lenient }
}
