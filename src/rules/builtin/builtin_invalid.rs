mod config;
mod containers;
mod controllers;
mod cron;
mod drivers;
mod env;
mod field;
mod ingress;
mod jobs;
mod labels;
mod lists;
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

use self::field::{Field, Findings};
use crate::model::BuiltIn;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "builtin-invalid",
    severity: Error,
    summary: "The API server's own validation refuses a built-in object",
    why: "A schema gives only types and field names. The server also checks that a selector matches its pods, \
          that a mount names a volume, that a request is within its limit, and some hundreds of other things. \
          The rule runs when `--schema-location` widens the run to every kind. It is quiet on unknown values, \
          and on what depends on a feature gate or on the live cluster.",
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
    let findings = Findings::new(subject);
    let root = findings.root();
    let spec = root.get("spec");
    metadata(root.get("metadata"), kind);
    match kind {
        BuiltIn::Pod => pod::pod(root),
        BuiltIn::PodTemplate => pod::template(root.get("template"), None),
        BuiltIn::ReplicationController => controllers::replication_controller(spec),
        BuiltIn::Deployment => controllers::deployment(spec),
        BuiltIn::StatefulSet => controllers::stateful_set(spec),
        BuiltIn::DaemonSet => controllers::daemon_set(spec),
        BuiltIn::ReplicaSet => controllers::replica_set(spec),
        BuiltIn::Job => jobs::job(root),
        BuiltIn::CronJob => jobs::cron_job(root),
        BuiltIn::Service => service::service(root),
        BuiltIn::Ingress => ingress::ingress(root),
        BuiltIn::NetworkPolicy => network_policy::network_policy(spec),
        BuiltIn::ConfigMap => config::config_map(root),
        BuiltIn::Secret => config::secret(root),
        BuiltIn::PersistentVolumeClaim => storage::claim(spec),
        BuiltIn::StorageClass => storage::storage_class(root),
        BuiltIn::PodDisruptionBudget => policy::disruption_budget(spec),
        BuiltIn::LimitRange => policy::limit_range(spec),
        BuiltIn::ResourceQuota => policy::resource_quota(spec),
        BuiltIn::PriorityClass => policy::priority_class(root),
        // The server checks only its metadata.
        BuiltIn::ServiceAccount => {}
        BuiltIn::Namespace => namespace::namespace(root),
        BuiltIn::Role => rbac::role(root, rbac::Reach::Namespace),
        BuiltIn::ClusterRole => rbac::role(root, rbac::Reach::Cluster),
        BuiltIn::RoleBinding => rbac::binding(root, rbac::Reach::Namespace),
        BuiltIn::ClusterRoleBinding => rbac::binding(root, rbac::Reach::Cluster),
    }
    out.extend(findings.into_drafts());
}

/// What only some kinds ask of their metadata. The rest is `invalid-metadata`'s.
fn metadata(metadata: Field, kind: BuiltIn) {
    use BuiltIn::*;
    if kind != PodDisruptionBudget {
        metadata
            .get("finalizers")
            .items()
            .for_each(|it| it.shaped(&syntax::FINALIZER));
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
