//! Repeats the API server's validation of the built-in kinds.
//!
//! This file picks the checks for an object's kind, and each submodule holds those of one topic.

mod address_pools;
mod addresses;
mod admission_policies;
mod certificates;
mod config;
mod containers;
mod controllers;
mod cron;
mod csi;
mod device_claims;
mod devices;
mod drivers;
mod endpoints;
mod env;
mod expressions;
mod flow_control;
mod ingress;
mod jobs;
mod labels;
mod metadata;
mod named_items;
mod namespace;
mod network_policy;
mod nodes;
mod persistent_volumes;
mod pod;
mod pod_parts;
mod policy;
mod probes;
mod rbac;
mod records;
mod request_rules;
mod resources;
mod restarts;
mod scheduling;
mod security;
mod service;
mod storage;
mod syntax;
mod volumes;
mod webhooks;

use crate::model::BuiltIn;
use crate::rules::prelude::*;
use crate::rules::shared::validator::{Field, Validator};

pub static RULE: Rule = Rule {
    id: "builtin-invalid",
    severity: Error,
    summary: "The API server's own validation refuses a built-in object",
    why: "A schema gives only types and field names. The API server also checks that a selector \
          matches its pods, that a mount names a volume, that a request is within its limit, and \
          some hundreds of other things. The rule runs when `--schema-location` widens the run to \
          every kind. It follows `--kubernetes-version`, with that release's default feature \
          gates. If that release accepts an object that cannot work, and a later one refuses it, \
          the finding is a warning. The rule does not check unknown values, the types or the cost \
          of a CEL expression, or anything that depends on the live cluster.",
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
    Validator::new(subject, ApiServer, out)
        .check_fields(&subject.object.node, |root| check_object(root, kind));
}

fn check_object(root: Field, kind: BuiltIn) {
    let spec = root.get("spec");
    metadata::check(root.get("metadata"), kind);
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
        BuiltIn::PersistentVolume => persistent_volumes::check_persistent_volume(root),
        BuiltIn::Endpoints => endpoints::check_endpoints(root),
        BuiltIn::ClusterNode => nodes::check_node(root),
        BuiltIn::CoreEvent => records::check_core_event(root),
        BuiltIn::Event => records::check_event(root),
        BuiltIn::ControllerRevision => records::check_controller_revision(root),
        BuiltIn::Lease => records::check_lease(spec),
        BuiltIn::EndpointSlice => endpoints::check_endpoint_slice(root),
        BuiltIn::IngressClass => ingress::check_ingress_class(spec),
        BuiltIn::ServiceCidr => address_pools::check_service_cidr(spec),
        BuiltIn::IpAddress => address_pools::check_ip_address(root),
        BuiltIn::RuntimeClass => nodes::check_runtime_class(root),
        BuiltIn::CsiDriver => csi::check_driver(spec),
        BuiltIn::CsiNode => csi::check_node(spec),
        BuiltIn::CsiStorageCapacity => csi::check_storage_capacity(root),
        BuiltIn::VolumeAttachment => persistent_volumes::check_attachment(spec),
        BuiltIn::VolumeAttributesClass => storage::check_attributes_class(root),
        BuiltIn::ValidatingWebhookConfiguration => webhooks::check_configuration(root),
        BuiltIn::MutatingWebhookConfiguration => webhooks::check_configuration(root),
        BuiltIn::ValidatingAdmissionPolicy => admission_policies::check_validating_policy(spec),
        BuiltIn::ValidatingAdmissionPolicyBinding => {
            admission_policies::check_validating_binding(spec)
        }
        BuiltIn::MutatingAdmissionPolicy => admission_policies::check_mutating_policy(spec),
        BuiltIn::MutatingAdmissionPolicyBinding => admission_policies::check_mutating_binding(spec),
        BuiltIn::ApiService => webhooks::check_api_service(root),
        BuiltIn::CertificateSigningRequest => certificates::check_signing_request(spec),
        BuiltIn::ClusterTrustBundle => certificates::check_trust_bundle(root),
        BuiltIn::FlowSchema => flow_control::check_flow_schema(root),
        BuiltIn::PriorityLevelConfiguration => flow_control::check_priority_level(root),
        BuiltIn::DeviceClass => device_claims::check_class(spec),
        BuiltIn::ResourceClaim => device_claims::check_claim(spec),
        BuiltIn::ResourceClaimTemplate => device_claims::check_claim_template(spec),
        BuiltIn::ResourceSlice => devices::check_slice(spec),
        BuiltIn::DeviceTaintRule => devices::check_taint_rule(spec),
    }
}
