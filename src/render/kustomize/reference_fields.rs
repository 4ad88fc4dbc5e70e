//! Lists the fields in which kustomize knows one object to name another.
//!
//! It knows the field in which an HPA names its target. It knows neither a VPA's nor a
//! ScaledObject's.

use std::sync::LazyLock;

use super::field_spec::FieldSpec;
use super::step_fields::pod_spec_path;
use crate::yaml::Node;

/// A kind that is referred to, and the fields that name an object of that kind.
pub struct Reference {
    pub referred: FieldSpec,
    pub fields: Vec<FieldSpec>,
    /// Some field may be a map that holds the object's namespace beside its name.
    pub has_namespace: bool,
}

/// Gives the references that `configurations` list under `nameReference`.
pub fn configured(configurations: &[Node]) -> Vec<Reference> {
    configurations
        .iter()
        .flat_map(|configuration| configuration.items_at("nameReference"))
        .map(|entry| Reference {
            referred: FieldSpec::read(entry),
            fields: FieldSpec::list(entry, "fieldSpecs"),
            has_namespace: true,
        })
        .collect()
}

const WITH_DATA: &str =
    "/v1/Pod PodTemplate Deployment ReplicaSet DaemonSet StatefulSet Job CronJob";
const WITH_ACCOUNT: &str = "Pod Deployment ReplicationController DaemonSet StatefulSet Job CronJob";

/// Each row has the kinds that are referred to, the kinds that refer to them, and paths in the pod
/// spec of the latter. A `*` stands for both lists of containers.
const IN_PODS: [(&str, &str, &str); 5] = [
    (
        "/v1/ConfigMap",
        WITH_DATA,
        "volumes/configMap/name volumes/projected/sources/configMap/name \
         */env/valueFrom/configMapKeyRef/name */envFrom/configMapRef/name",
    ),
    (
        "/v1/Secret",
        WITH_DATA,
        "volumes/secret/secretName volumes/projected/sources/secret/name imagePullSecrets/name \
         */env/valueFrom/secretKeyRef/name */envFrom/secretRef/name",
    ),
    ("/v1/ServiceAccount", WITH_ACCOUNT, "serviceAccountName"),
    (
        "/v1/PersistentVolumeClaim",
        WITH_ACCOUNT,
        "volumes/persistentVolumeClaim/claimName",
    ),
    (
        "scheduling.k8s.io/v1/PriorityClass",
        WITH_ACCOUNT,
        "priorityClassName",
    ),
];

const BINDINGS: &str =
    "rbac.authorization.k8s.io/RoleBinding rbac.authorization.k8s.io/ClusterRoleBinding";

/// These rows are like those of `IN_PODS`, but their paths start at the top of the object.
const ELSEWHERE: [(&str, &str, &str); 19] = [
    (
        "Deployment StatefulSet ReplicaSet ReplicationController",
        "HorizontalPodAutoscaler",
        "spec/scaleTargetRef/name",
    ),
    (
        "/v1/ConfigMap /v1/Secret",
        "Role ClusterRole",
        "rules/resourceNames",
    ),
    (
        "/v1/ConfigMap",
        "Ingress",
        r"metadata/annotations/nginx.ingress.kubernetes.io\/fastcgi-params-configmap",
    ),
    (
        "/v1/Secret",
        "Ingress",
        r"spec/tls/secretName
          metadata/annotations/ingress.kubernetes.io\/auth-secret
          metadata/annotations/nginx.ingress.kubernetes.io\/auth-secret
          metadata/annotations/nginx.ingress.kubernetes.io\/auth-tls-secret",
    ),
    ("/v1/Secret", "ServiceAccount", "imagePullSecrets/name"),
    (
        "/v1/Secret",
        "StorageClass",
        "parameters/secretName parameters/adminSecretName parameters/userSecretName \
         parameters/secretRef",
    ),
    (
        "/v1/Secret",
        "serving.knative.dev/v1/Service",
        "spec/template/spec/containers/env/valueFrom/secretKeyRef/name",
    ),
    (
        "/v1/Secret",
        "PersistentVolume",
        "spec/azureFile/secretName",
    ),
    ("/v1/Service", "apps/StatefulSet", "spec/serviceName"),
    (
        "/v1/Service",
        "Ingress",
        "spec/rules/http/paths/backend/serviceName spec/backend/serviceName \
         spec/rules/http/paths/backend/service/name spec/defaultBackend/service/name",
    ),
    (
        "/v1/Service",
        "apiregistration.k8s.io/APIService",
        "spec/service/name",
    ),
    (
        "rbac.authorization.k8s.io/Role",
        "rbac.authorization.k8s.io/RoleBinding",
        "roleRef/name",
    ),
    (
        "rbac.authorization.k8s.io/ClusterRole",
        BINDINGS,
        "roleRef/name",
    ),
    (
        "/v1/PersistentVolume",
        "PersistentVolumeClaim",
        "spec/volumeName",
    ),
    ("/v1/PersistentVolume", "ClusterRole", "rules/resourceNames"),
    (
        "storage.k8s.io/v1/StorageClass",
        "PersistentVolume PersistentVolumeClaim",
        "spec/storageClassName",
    ),
    (
        "storage.k8s.io/v1/StorageClass",
        "StatefulSet",
        "spec/volumeClaimTemplates/spec/storageClassName",
    ),
    (
        "admissionregistration.k8s.io/ValidatingAdmissionPolicy",
        "admissionregistration.k8s.io/ValidatingAdmissionPolicyBinding",
        "spec/policyName",
    ),
    ("/v1/ConfigMap", "Node", "spec/configSource/configMap"),
];

/// The fields of these rows are maps with a name and a namespace.
const WITH_NAMESPACE: [(&str, &str, &str); 2] = [
    ("/v1/ServiceAccount", BINDINGS, "subjects"),
    (
        "/v1/Service",
        "admissionregistration.k8s.io/ValidatingWebhookConfiguration \
         admissionregistration.k8s.io/MutatingWebhookConfiguration",
        "webhooks/clientConfig/service",
    ),
];

pub static BUILT_IN: LazyLock<Vec<Reference>> = LazyLock::new(|| {
    let mut references = Vec::new();
    let tables = [
        (&IN_PODS[..], true, false),
        (&ELSEWHERE[..], false, false),
        (&WITH_NAMESPACE[..], false, true),
    ];
    for (rows, is_in_pod, has_namespace) in tables {
        for (referred_kinds, referrers, paths) in rows {
            references.extend(referred_kinds.split(' ').map(|kind| Reference {
                referred: FieldSpec::new(kind, ""),
                fields: fields(referrers, paths, is_in_pod),
                has_namespace,
            }));
        }
    }
    references
});

fn fields(kinds: &str, paths: &str, is_in_pod: bool) -> Vec<FieldSpec> {
    let mut specs = Vec::new();
    for kind in kinds.split_whitespace() {
        let parent = if is_in_pod { pod_spec_path(kind) } else { "" };
        for path in paths.split_whitespace() {
            match path.strip_prefix('*') {
                Some(rest) => specs.extend(
                    ["containers", "initContainers"]
                        .map(|list| FieldSpec::new(kind, format!("{parent}/{list}{rest}"))),
                ),
                None => specs.push(FieldSpec::new(kind, format!("{parent}/{path}"))),
            }
        }
    }
    specs
}
