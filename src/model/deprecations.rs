//! Lists the deprecated API versions, fields and values that an object uses.

use super::autoscalers::Trigger;
use super::kinds::{ApiLifetime, Kind, Releases, Software, served_kinds};
use super::object::Object;
use super::workload::Workload;
use crate::config::Version;
use crate::yaml::Node;

/// One use of something deprecated.
pub struct Deprecation<'a> {
    pub node: &'a Node,
    /// The deprecated thing, worded to stand before "is deprecated".
    pub what: String,
    pub owner: Software,
    /// The owner's release that deprecated it.
    pub since: Version,
    /// The owner's release that removed it, or is planned to.
    pub removed_in: Option<Version>,
    pub advice: String,
}

/// A deprecated field or value.
struct Row {
    /// The keys that lead to the field. `[]` stands for each item of a list, and a final `*` for
    /// any ending of a key.
    keys: &'static [&'static str],
    /// The deprecated value, if the field itself is not deprecated.
    value: Option<&'static str>,
    since: u32,
    removed_in: Option<u32>,
    advice: &'static str,
}

const fn field(keys: &'static [&'static str], since: u32, advice: &'static str) -> Row {
    Row {
        keys,
        value: None,
        since,
        removed_in: None,
        advice,
    }
}

impl Row {
    const fn set_to(self, value: &'static str) -> Row {
        Row {
            value: Some(value),
            ..self
        }
    }

    const fn removed(self, minor: u32) -> Row {
        Row {
            removed_in: Some(minor),
            ..self
        }
    }
}

const USE_CSI: &str = "use a CSI driver";
const USE_SECCOMP_PROFILE: &str = "use `securityContext.seccompProfile`";

/// These rows start at a Pod or at a pod template.
#[rustfmt::skip]
const POD: &[Row] = &[
    field(&["metadata", "annotations", "container.apparmor.security.beta.kubernetes.io/*"], 30, "use `securityContext.appArmorProfile`"),
    field(&["metadata", "annotations", "seccomp.security.alpha.kubernetes.io/pod"], 19, USE_SECCOMP_PROFILE).removed(27),
    field(&["metadata", "annotations", "container.seccomp.security.alpha.kubernetes.io/*"], 19, USE_SECCOMP_PROFILE).removed(27),
    field(&["spec", "nodeSelector", "beta.kubernetes.io/arch"], 14, "use `kubernetes.io/arch`"),
    field(&["spec", "nodeSelector", "beta.kubernetes.io/os"], 14, "use `kubernetes.io/os`"),
    field(&["spec", "nodeSelector", "beta.kubernetes.io/instance-type"], 17, "use `node.kubernetes.io/instance-type`"),
    field(&["spec", "nodeSelector", "failure-domain.beta.kubernetes.io/region"], 17, "use `topology.kubernetes.io/region`"),
    field(&["spec", "nodeSelector", "failure-domain.beta.kubernetes.io/zone"], 17, "use `topology.kubernetes.io/zone`"),
    field(&["spec", "volumes", "[]", "gitRepo"], 11, "clone into an `emptyDir` from an init container").removed(36),
    field(&["spec", "volumes", "[]", "glusterfs"], 25, USE_CSI).removed(26),
    field(&["spec", "volumes", "[]", "cephfs"], 28, USE_CSI).removed(31),
    field(&["spec", "volumes", "[]", "rbd"], 28, USE_CSI).removed(31),
];

#[rustfmt::skip]
const SERVICE: &[Row] = &[
    field(&["metadata", "annotations", "service.kubernetes.io/topology-aware-hints"], 27, "use `service.kubernetes.io/topology-mode`"),
    field(&["spec", "trafficDistribution"], 35, "write `PreferSameZone`, which means the same").set_to("PreferClose"),
    field(&["spec", "externalIPs"], 36, "use a Service of type LoadBalancer, or a Gateway"),
];

#[rustfmt::skip]
const SERVICE_ACCOUNT: &[Row] = &[
    field(&["metadata", "annotations", "kubernetes.io/enforce-mountable-secrets"], 32, "keep the Secrets in a namespace of their own"),
];

#[rustfmt::skip]
const PERSISTENT_VOLUME: &[Row] = &[
    field(&["spec", "glusterfs"], 25, USE_CSI).removed(26),
    field(&["spec", "cephfs"], 28, USE_CSI).removed(31),
    field(&["spec", "rbd"], 28, USE_CSI).removed(31),
];

const SCALED_JOB: &[Row] = &[field(
    &["spec", "rolloutStrategy"],
    8,
    "use `rollout.strategy`",
)];

#[rustfmt::skip]
const AUTHENTICATION: &[Row] = &[
    field(&["spec", "podIdentity", "provider"], 13, "use the provider `aws`").set_to("aws-eks"),
    field(&["spec", "podIdentity", "provider"], 13, "use the provider `aws`").set_to("aws-kiam").removed(15),
    field(&["spec", "podIdentity", "provider"], 13, "use the provider `azure-workload`").set_to("azure").removed(15),
];

const USE_METRIC_TYPE: &str = "use the trigger's `metricType`";
const USE_PROMETHEUS: &str = "query Cloud Monitoring with the `prometheus` scaler";
const USE_DEPLOYMENT: &str = "use `workerDeploymentName` and `workerDeploymentBuildId`";

/// These rows start at a trigger, and each holds for one type of scaler.
#[rustfmt::skip]
const TRIGGERS: &[(&str, Row)] = &[
    ("azure-data-explorer", field(&["metadata", "clientSecret"], 11, "supply it from a TriggerAuthentication").removed(13)),
    ("cpu", field(&["metadata", "type"], 7, USE_METRIC_TYPE).removed(18)),
    ("datadog", field(&["metadata", "type"], 7, USE_METRIC_TYPE)),
    ("gcp-cloudtasks", field(&["type"], 18, USE_PROMETHEUS).set_to("gcp-cloudtasks")),
    ("gcp-pubsub", field(&["type"], 18, USE_PROMETHEUS).set_to("gcp-pubsub")),
    ("gcp-pubsub", field(&["metadata", "subscriptionSize"], 5, "use `mode` and `value`").removed(20)),
    ("gcp-stackdriver", field(&["type"], 18, USE_PROMETHEUS).set_to("gcp-stackdriver")),
    ("huawei-cloudeye", field(&["metadata", "minMetricValue"], 8, "use `activationTargetMetricValue`").removed(20)),
    ("ibmmq", field(&["metadata", "tls"], 16, "use `unsafeSsl`").removed(18)),
    ("influxdb", field(&["metadata", "authToken"], 18, "use `authTokenFromEnv`, or a TriggerAuthentication").removed(20)),
    ("memory", field(&["metadata", "type"], 7, USE_METRIC_TYPE).removed(18)),
    ("prometheus", field(&["metadata", "cortexOrgID"], 10, "use `customHeaders`").removed(15)),
    ("pulsar", field(&["metadata", "msgBacklog"], 11, "use `msgBacklogThreshold`").removed(16)),
    ("rabbitmq", field(&["metadata", "queueLength"], 2, "use `mode: QueueLength` and `value`")),
    ("stan", field(&["type"], 17, "use the `nats-jetstream` scaler").set_to("stan").removed(19)),
    ("temporal", field(&["metadata", "buildId"], 20, USE_DEPLOYMENT).removed(21)),
    ("temporal", field(&["metadata", "selectAllActive"], 20, USE_DEPLOYMENT).removed(21)),
    ("temporal", field(&["metadata", "selectUnversioned"], 20, USE_DEPLOYMENT).removed(21)),
];

/// Lists what the object uses that any known release deprecates. The object must be whole, and not
/// abridged to serve as context.
pub fn deprecations_in(object: &Object) -> Vec<Deprecation<'_>> {
    let mut found = Vec::from_iter(deprecated_api(object));
    let (owner, rows) = match (object.group(), object.kind_name()) {
        ("", "Pod") => (Software::Kubernetes, POD),
        ("", "Service") => (Software::Kubernetes, SERVICE),
        ("", "ServiceAccount") => (Software::Kubernetes, SERVICE_ACCOUNT),
        ("", "PersistentVolume") => (Software::Kubernetes, PERSISTENT_VOLUME),
        _ if object.kind == Kind::ScaledJob => (Software::Keda, SCALED_JOB),
        _ if object.kind == Kind::TriggerAuthentication => (Software::Keda, AUTHENTICATION),
        _ => (Software::Kubernetes, &[][..]),
    };
    for row in rows {
        collect(&object.node, row.keys, row, owner, &mut found);
    }
    let template = match object.kind {
        Kind::ScaledJob => object.node.at("spec.jobTargetRef.template"),
        _ => Workload::new(object).template,
    };
    if let Some(template) = template {
        for row in POD {
            collect(template, row.keys, row, Software::Kubernetes, &mut found);
        }
    }
    if matches!(object.kind, Kind::ScaledObject | Kind::ScaledJob) {
        for trigger in Trigger::all_in(object) {
            for (scaler, row) in TRIGGERS {
                if trigger.type_name() == Some(*scaler) {
                    collect(trigger.0, row.keys, row, Software::Keda, &mut found);
                }
            }
        }
    }
    found
}

fn deprecated_api(object: &Object) -> Option<Deprecation<'_>> {
    let api_version = object.api_version();
    let kind = object.kind_name();
    let lifetime = ApiLifetime::of(api_version, kind)?;
    let since = lifetime.deprecated_in()?;
    let successor = served_kinds(Releases::NEWEST)
        .filter(|served| served.kind == kind && served.api_version != api_version)
        .max_by_key(|served| {
            (
                served.api_version.starts_with(object.group()),
                served.api_version,
            )
        });
    let advice = match successor {
        Some(served) => format!("use `{}`", served.api_version),
        None if kind == "Endpoints" => "use an EndpointSlice of `discovery.k8s.io/v1`".into(),
        None => "plan to do without it, as no stable version takes its place".into(),
    };
    Some(Deprecation {
        node: object.node.get("apiVersion")?,
        what: format!("{api_version} {kind}"),
        owner: lifetime.software,
        since,
        removed_in: lifetime.removed_in(),
        advice,
    })
}

/// Follows `keys` from `node`, and notes each value at their end that the row describes.
fn collect<'a>(
    node: &'a Node,
    keys: &[&str],
    row: &Row,
    owner: Software,
    found: &mut Vec<Deprecation<'a>>,
) {
    if let Some((key, rest)) = keys.split_first() {
        for child in node.children().iter().filter(|child| !child.is_null()) {
            let is_match = match key.strip_suffix('*') {
                Some(prefix) => child.key.starts_with(prefix),
                None => child.key == *key || (*key == "[]" && node.is_list()),
            };
            if is_match {
                collect(child, rest, row, owner, found);
            }
        }
        return;
    }
    let what = match row.value {
        Some(value) if node.as_str() == Some(value) => format!("`{}: {value}`", node.key),
        Some(_) => return,
        // Charts often write an empty list, which uses nothing.
        None if node.is_list() && node.children().is_empty() => return,
        None => format!("`{}`", node.key),
    };
    found.push(Deprecation {
        node,
        what,
        owner,
        since: owner.release(row.since),
        removed_in: row.removed_in.map(|minor| owner.release(minor)),
        advice: row.advice.into(),
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ScalerType;

    /// The generated table of KEDA's parameters compares no release before this one.
    const OLDEST_COMPARED: u32 = 8;

    #[test]
    fn the_triggers_agree_with_the_table_that_is_generated_from_kedas_source() {
        let since = |scaler: &str, keys: &[&str]| {
            let (_, row) = TRIGGERS
                .iter()
                .find(|(name, row)| *name == scaler && row.keys == keys)?;
            Some(Software::Keda.release(row.since.max(OLDEST_COMPARED)))
        };
        for scaler in ScalerType::all() {
            let name = scaler.name;
            assert_eq!(since(name, &["type"]), scaler.deprecated_in, "{name}");
            for parameter in scaler.parameters() {
                if parameter.deprecated_in.is_some() {
                    let key = parameter.name();
                    let listed = since(name, &["metadata", key]);
                    assert_eq!(listed, parameter.deprecated_in, "{name} {key}");
                }
            }
        }
    }
}
