//! Finds the parameter of a KEDA scaler that says the same as a name that the scaler does not read.
//!
//! People carry names over from another scaler or from the cloud's own API, such as `threshold`
//! and `period` from a CloudWatch alarm. Those are no typos, so an edit distance does not find
//! them.

use crate::model::{Parameter, ScalerType};
use crate::suggest::words::split;

/// The names in one row mean the same. Each is what `words` gives, without spaces.
const SYNONYMS: [&[&str]; 12] = [
    &["threshold", "target", "targetvalue", "value"],
    &["statistic", "stat", "metricstat"],
    &[
        "url",
        "uri",
        "address",
        "server",
        "endpoint",
        "host",
        "hostname",
        "serveraddress",
        "serverurl",
    ],
    &["brokers", "brokerlist", "servers", "bootstrapservers"],
    &["groupid", "consumergroupid", "consumergroup"],
    &["user", "username"],
    &["db", "database", "dbname"],
    &["connection", "connectionstring"],
    &["queue", "queueurl", "list"],
    &["expr", "expression", "promql", "query", "nrql"],
    &["tz", "timezone"],
    &[
        "insecure",
        "insecureskipverify",
        "skiptlsverify",
        "unsafessl",
    ],
];

/// Gives the one candidate that `name` stands for, if there is exactly one.
pub fn like_parameter<'p>(name: &str, candidates: &[&'p Parameter]) -> Option<&'p Parameter> {
    let only = |is_like: &dyn Fn(&Parameter) -> bool| {
        let mut like = candidates.iter().filter(|parameter| is_like(parameter));
        let first = like.next()?;
        like.next().is_none().then_some(*first)
    };
    let is_activation = |name: &str| name.starts_with("activation");
    if is_activation(name) {
        return only(&|parameter| is_activation(parameter.name()));
    }
    let plain = words(name).concat();
    let is_among = |parameter: &Parameter, plain_names: &[&str]| {
        let mut names = parameter.names.iter();
        names.any(|own| plain_names.contains(&words(own).concat().as_str()))
    };
    let synonyms = SYNONYMS
        .into_iter()
        .find(|row| row.contains(&plain.as_str()));
    only(&|parameter| is_among(parameter, &[plain.as_str()]))
        .or_else(|| only(&|parameter| parameter.is_target).filter(|_| names_a_target(name)))
        .or_else(|| only(&|parameter| is_among(parameter, synonyms.unwrap_or_default())))
        .or_else(|| {
            only(&|parameter| !is_activation(parameter.name()) && overlap(name, parameter.name()))
        })
}

/// Tells whether some scaler has its target under this name.
fn names_a_target(name: &str) -> bool {
    let mut parameters = ScalerType::all().iter().flat_map(ScalerType::parameters);
    name == "target"
        || parameters.any(|parameter| parameter.is_target && parameter.names.contains(&name))
}

/// Tells whether two names end in the same word, and one has all the words of the other, as with
/// `period` and `metricStatPeriod`.
fn overlap(one: &str, other: &str) -> bool {
    let one = words(one);
    let other = words(other);
    let covers = |long: &[String], short: &[String]| short.iter().all(|word| long.contains(word));
    one.last() == other.last() && (covers(&one, &other) || covers(&other, &one))
}

/// Splits a name into its words, in lower case. A final `Name` is left out, as it adds nothing to
/// `topicName`.
fn words(name: &str) -> Vec<String> {
    let mut words = split(name);
    if words.len() > 1 {
        words.pop_if(|last| last == "name");
    }
    words
}
