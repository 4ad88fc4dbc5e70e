//! Reports a VPA whose in-place resize would change the QoS class of the target's pods.

use crate::model::Workload;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "in-place-qos-change",
    severity: Warning,
    summary: "An in-place resize would change the pod's QoS class",
    why: "Kubernetes refuses an in-place resize that changes a pod's QoS class. A BestEffort pod \
          cannot get requests, and a Guaranteed pod cannot get requests that differ from its \
          limits. With `InPlaceOrRecreate`, the updater then evicts the pod. With `InPlace`, the \
          resize is stuck until the pod is recreated.",
    example: &[
        VPA,
        "
   updatePolicy: {updateMode: InPlaceOrRecreate}",
        NEXT,
        DEPLOYMENT,
        "
+          resources: {requests: {cpu: 100m, memory: 128Mi}}",
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let can_be_judged = |workload: &Workload| {
        vpa.mode.resizes_in_place()
            && workload.template.is_some()
            && workload.pod_field("resources").is_none()
    };
    let Some(workload) = neighbours.workload.filter(can_be_judged) else {
        return;
    };
    let container_resources = || {
        workload
            .containers()
            .chain(workload.init_containers())
            .flat_map(|container| Resource::ALL.map(|resource| (container, resource)))
    };
    let mut resized = neighbours
        .containers_with_policies(vpa)
        .filter(|(_, policy)| policy.controlled().next().is_some());
    let (class, container, help) = if container_resources().all(|(container, resource)| {
        container.request(resource).is_none() && !neighbours.has_default_request(resource)
    }) {
        ("BestEffort", resized.next(), "give the containers requests")
    } else if container_resources().all(|(container, resource)| {
        container
            .request_and_limit(resource)
            .is_some_and(|(request, limit)| request == limit)
    }) {
        (
            "Guaranteed",
            resized.find(|(_, policy)| policy.is_requests_only()),
            "use `controlledValues: RequestsAndLimits`",
        )
    } else {
        return;
    };
    if let Some((container, _)) = container {
        let message = format!(
            "the pods of {} are {class}, and a resize in place may not change that",
            workload.describe()
        );
        out.push(
            Draft::at(vpa.anchor(), message)
                .related_to(container.name_node(), "resizing this would")
                .help(help),
        );
    }
}
