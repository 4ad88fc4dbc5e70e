//! Lists the fields that each kind of step changes, as kustomize has them built in.

use std::sync::LazyLock;

use super::field_spec::FieldSpec;

pub const NAME_PATH: &str = "metadata/name";

/// Gives the fields of the step that has `key` in a configuration.
pub fn built_in(key: &str) -> &'static [FieldSpec] {
    static ANNOTATIONS: LazyLock<Vec<FieldSpec>> =
        LazyLock::new(|| in_templates("annotations", "StatefulSet"));
    static COMMON_LABELS: LazyLock<Vec<FieldSpec>> = LazyLock::new(common_labels);
    static IMAGES: LazyLock<Vec<FieldSpec>> = LazyLock::new(images);
    static NAME: LazyLock<FieldSpec> = LazyLock::new(|| FieldSpec::new("", NAME_PATH));
    static NAMESPACE: LazyLock<Vec<FieldSpec>> = LazyLock::new(namespace);
    static REPLICAS: LazyLock<Vec<FieldSpec>> = LazyLock::new(replicas);
    static TEMPLATE_LABELS: LazyLock<Vec<FieldSpec>> = LazyLock::new(template_labels);
    static VARS: LazyLock<Vec<FieldSpec>> = LazyLock::new(vars);
    match key {
        "commonAnnotations" => &ANNOTATIONS,
        "commonLabels" => &COMMON_LABELS,
        "images" => &IMAGES,
        "namePrefix" | "nameSuffix" => std::slice::from_ref(&*NAME),
        "namespace" => &NAMESPACE,
        "replicas" => &REPLICAS,
        "templateLabels" => &TEMPLATE_LABELS,
        "varReference" => &VARS,
        _ => &[],
    }
}

fn in_templates(field: &str, stateful_set: &str) -> Vec<FieldSpec> {
    let places = [
        ("", ""),
        ("/v1/ReplicationController", "spec/template/"),
        ("Deployment", "spec/template/"),
        ("ReplicaSet", "spec/template/"),
        ("DaemonSet", "spec/template/"),
        (stateful_set, "spec/template/"),
        ("batch/Job", "spec/template/"),
        ("batch/CronJob", "spec/jobTemplate/"),
        ("batch/CronJob", "spec/jobTemplate/spec/template/"),
    ];
    places
        .map(|(kind, parent)| FieldSpec::new(kind, format!("{parent}metadata/{field}")).creating())
        .into()
}

pub fn claim_labels() -> FieldSpec {
    let path = "spec/volumeClaimTemplates[]/metadata/labels";
    FieldSpec::new("apps/StatefulSet", path).creating()
}

fn template_labels() -> Vec<FieldSpec> {
    let mut specs = in_templates("labels", "apps/StatefulSet");
    specs.push(claim_labels());
    specs
}

fn common_labels() -> Vec<FieldSpec> {
    let mut specs = template_labels();
    for kind in ["/v1/Service", "/v1/ReplicationController"] {
        specs.push(FieldSpec::new(kind, "spec/selector").creating());
    }
    for kind in ["Deployment", "ReplicaSet", "DaemonSet", "apps/StatefulSet"] {
        specs.push(FieldSpec::new(kind, "spec/selector/matchLabels").creating());
    }
    let policy = "networking.k8s.io/NetworkPolicy";
    for (kind, selector) in [
        ("batch/Job", "selector"),
        ("batch/CronJob", "jobTemplate/spec/selector"),
        ("policy/PodDisruptionBudget", "selector"),
        (policy, "podSelector"),
        (policy, "ingress/from/podSelector"),
        (policy, "egress/to/podSelector"),
    ] {
        specs.push(FieldSpec::new(kind, format!("spec/{selector}/matchLabels")));
    }
    let mut terms = vec!["topologySpreadConstraints".to_string()];
    for affinity in ["podAffinity", "podAntiAffinity"] {
        for term in [
            "preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
            "requiredDuringSchedulingIgnoredDuringExecution",
        ] {
            terms.push(format!("affinity/{affinity}/{term}"));
        }
    }
    for term in terms {
        let path = format!("spec/template/spec/{term}/labelSelector/matchLabels");
        specs.extend(
            ["apps/Deployment", "apps/StatefulSet"].map(|kind| FieldSpec::new(kind, &path)),
        );
    }
    specs
}

fn images() -> Vec<FieldSpec> {
    let mut specs = Vec::new();
    for pod in ["spec", "spec/template/spec"] {
        for field in [
            "containers[]/image",
            "initContainers[]/image",
            "volumes[]/image/reference",
        ] {
            specs.push(FieldSpec::new("", format!("{pod}/{field}")).creating());
        }
    }
    specs
}

fn namespace() -> Vec<FieldSpec> {
    vec![
        FieldSpec::new("Namespace", NAME_PATH).creating(),
        FieldSpec::new(
            "apiregistration.k8s.io/APIService",
            "spec/service/namespace",
        )
        .creating(),
        FieldSpec::new(
            "apiextensions.k8s.io/CustomResourceDefinition",
            "spec/conversion/webhook/clientConfig/service/namespace",
        ),
    ]
}

fn replicas() -> Vec<FieldSpec> {
    [
        "Deployment",
        "ReplicationController",
        "ReplicaSet",
        "StatefulSet",
    ]
    .map(|kind| FieldSpec::new(kind, "spec/replicas").creating())
    .into()
}

/// Gives the path to the pod spec in an object of a built-in kind that has one.
pub fn pod_spec_path(kind: &str) -> &'static str {
    match kind.rsplit('/').next() {
        Some("Pod") => "spec",
        Some("PodTemplate") => "template/spec",
        Some("CronJob") => "spec/jobTemplate/spec/template/spec",
        _ => "spec/template/spec",
    }
}

fn vars() -> Vec<FieldSpec> {
    let mut specs = Vec::from(
        [
            ("", "metadata/labels"),
            ("", "metadata/annotations"),
            ("Deployment", "spec/template/metadata/annotations"),
            ("Ingress", "spec/rules/host"),
            ("Ingress", "spec/tls/hosts"),
            ("Ingress", "spec/tls/secretName"),
            ("Service", "spec/ports/port"),
            ("Service", "spec/ports/targetPort"),
            ("PersistentVolume", "spec/nfs/server"),
            ("StatefulSet", "spec/volumeClaimTemplates/spec/nfs/server"),
            (
                "CronJob",
                "spec/jobTemplate/spec/template/volumes/nfs/server",
            ),
        ]
        .map(|(kind, path)| FieldSpec::new(kind, path)),
    );
    for kind in "CronJob DaemonSet Deployment Job Pod ReplicaSet StatefulSet".split(' ') {
        let pod = pod_spec_path(kind);
        for list in ["containers", "initContainers"] {
            for field in ["args", "command", "env/value", "volumeMounts/mountPath"] {
                specs.push(FieldSpec::new(kind, format!("{pod}/{list}/{field}")));
            }
        }
        if !matches!(kind, "CronJob" | "StatefulSet") {
            specs.push(FieldSpec::new(kind, format!("{pod}/volumes/nfs/server")));
        }
    }
    specs
}
