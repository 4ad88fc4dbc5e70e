//! Repeats the API server's validation of the built-in kinds.
//!
//! This file picks the checks for an object's kind, and each submodule holds those of one topic.

mod config;
mod containers;
mod controllers;
mod cron;
mod drivers;
mod env;

mod ingress;
mod jobs;
mod labels;
mod named_items;
mod namespace;
mod network_policy;
mod pod;
mod pod_parts;
mod policy;
mod probes;
mod rbac;
mod resources;
mod scheduling;
mod security;
mod service;
mod storage;
mod syntax;
mod volumes;

use crate::model::BuiltIn;
use crate::rules::prelude::*;
use crate::rules::shared::validator::{Field, Validator};

pub static RULE: Rule = Rule {
    id: "builtin-invalid",
    severity: Error,
    summary: "The API server's own validation refuses a built-in object",
    why: "A schema gives only types and field names. The server also checks that a selector matches its \
          pods, that a mount names a volume, that a request is within its limit, and some hundreds of \
          other things. The rule runs when `--schema-location` widens the run to every kind. It does not \
          report values that vpalint cannot know, or anything that depends on a feature gate or on the \
          live cluster.",
    example: &[
        "
 # file: .vpalint.yaml
 schema-locations: [default]
 # file: web.yaml",
        DEPLOYMENT,
        "
           volumeMounts: [{name: cache, mountPath: /cache}]
       volumes:
-        - {name: cash, emptyDir: {}}
+        - {name: cache, emptyDir: {}}",
    ],
    checks: &[Check::BuiltIn(check)],
};

fn check(subject: &Subject, kind: BuiltIn, out: &mut Drafts) {
    Validator::new(subject, ApiServer, out).check_fields(subject, |root| check_object(root, kind));
}

fn check_object(root: Field, kind: BuiltIn) {
    let spec = root.get("spec");
    check_metadata(root.get("metadata"), kind);
    match kind {
        BuiltIn::Pod => pod::check_pod(root),
        BuiltIn::PodTemplate => pod::check_template(root.get("template"), None),
        BuiltIn::ReplicationController => controllers::check_replication_controller(spec),
        BuiltIn::Deployment => controllers::check_deployment(spec),
        BuiltIn::StatefulSet => controllers::check_stateful_set(spec),
        BuiltIn::DaemonSet => controllers::check_daemon_set(spec),
        BuiltIn::ReplicaSet => controllers::check_replica_set(spec),
        BuiltIn::Job => jobs::check_job(root),
        BuiltIn::CronJob => jobs::check_cron_job(root),
        BuiltIn::Service => service::check_service(root),
        BuiltIn::Ingress => ingress::check_ingress(root),
        BuiltIn::NetworkPolicy => network_policy::check_network_policy(spec),
        BuiltIn::ConfigMap => config::check_config_map(root),
        BuiltIn::Secret => config::check_secret(root),
        BuiltIn::PersistentVolumeClaim => storage::check_claim(spec),
        BuiltIn::StorageClass => storage::check_storage_class(root),
        BuiltIn::PodDisruptionBudget => policy::check_disruption_budget(spec),
        BuiltIn::LimitRange => policy::check_limit_range(spec),
        BuiltIn::ResourceQuota => policy::check_resource_quota(spec),
        BuiltIn::PriorityClass => policy::check_priority_class(root),
        // The server checks only the metadata of a ServiceAccount.
        BuiltIn::ServiceAccount => {}
        BuiltIn::Namespace => namespace::check_namespace(root),
        BuiltIn::Role => rbac::check_role(root, rbac::Reach::Namespace),
        BuiltIn::ClusterRole => rbac::check_role(root, rbac::Reach::Cluster),
        BuiltIn::RoleBinding => rbac::check_binding(root, rbac::Reach::Namespace),
        BuiltIn::ClusterRoleBinding => rbac::check_binding(root, rbac::Reach::Cluster),
    }
}

/// Checks what only some kinds ask of their metadata. The rule `invalid-metadata` checks the rest.
fn check_metadata(metadata: Field, kind: BuiltIn) {
    use BuiltIn::*;
    if kind != PodDisruptionBudget {
        for finalizer in metadata.get("finalizers").items() {
            finalizer.check_syntax(&syntax::FINALIZER);
        }
    }
    // The server overwrites the generation of the other kinds.
    if matches!(
        kind,
        Service
            | ConfigMap
            | Secret
            | PersistentVolumeClaim
            | StorageClass
            | LimitRange
            | ResourceQuota
            | ServiceAccount
            | Namespace
            | Role
            | ClusterRole
            | RoleBinding
            | ClusterRoleBinding
    ) {
        metadata.get("generation").at_least(0);
    }
}
