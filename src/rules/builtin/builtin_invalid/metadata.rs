//! Checks what only some kinds ask of their metadata. The rule `invalid-metadata` checks the rest.

use super::syntax::FINALIZER;
use crate::model::BuiltIn::{self, *};
use crate::rules::shared::validator::Field;

pub fn check(metadata: Field, kind: BuiltIn) {
    if !takes_any_finalizer(kind) {
        for finalizer in metadata.get("finalizers").items() {
            finalizer.check_syntax(&FINALIZER);
        }
    }
    if !counts_generations(kind) {
        metadata.get("generation").at_least(0);
    }
}

/// Tells whether a finalizer needs no domain.
fn takes_any_finalizer(kind: BuiltIn) -> bool {
    is_of_admission(kind)
        || matches!(
            kind,
            ApiService | CoreEvent | Lease | PodDisruptionBudget | RuntimeClass
        )
}

/// Tells whether the server overwrites the `generation` of a new object.
fn counts_generations(kind: BuiltIn) -> bool {
    is_of_admission(kind)
        || matches!(
            kind,
            CronJob
                | DaemonSet
                | Deployment
                | DeviceClass
                | DeviceTaintRule
                | EndpointSlice
                | FlowSchema
                | Ingress
                | IngressClass
                | Job
                | NetworkPolicy
                | Pod
                | PodDisruptionBudget
                | PodTemplate
                | PriorityClass
                | PriorityLevelConfiguration
                | ReplicaSet
                | ReplicationController
                | ResourceSlice
                | StatefulSet
        )
}

fn is_of_admission(kind: BuiltIn) -> bool {
    matches!(
        kind,
        MutatingAdmissionPolicy
            | MutatingAdmissionPolicyBinding
            | MutatingWebhookConfiguration
            | ValidatingAdmissionPolicy
            | ValidatingAdmissionPolicyBinding
            | ValidatingWebhookConfiguration
    )
}
