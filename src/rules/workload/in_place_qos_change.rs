use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "in-place-qos-change",
    severity: Warning,
    summary: "An in-place resize would change the pod's QoS class",
    why: "Kubernetes refuses such a resize. A BestEffort pod cannot get requests, and a Guaranteed pod \
          cannot get requests that differ from its limits. `InPlaceOrRecreate` then evicts, and `InPlace` \
          is stuck until the pod is made anew.",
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
    let is_in_sight = |it: &crate::model::Workload| {
        vpa.mode.resizes_in_place() && it.template.is_some() && it.pod_field("resources").is_none()
    };
    let Some(workload) = neighbours.workload.filter(is_in_sight) else {
        return;
    };
    let all = || {
        workload
            .containers()
            .chain(workload.init_containers())
            .flat_map(|container| Resource::ALL.map(|it| (container, it)))
    };
    let mut resized = neighbours
        .governed(vpa)
        .filter(|(_, policy)| policy.controlled().next().is_some());
    let (class, container, help) = if all().all(|(it, resource)| {
        it.request(resource).is_none() && !neighbours.has_default_request(resource)
    }) {
        ("BestEffort", resized.next(), "give the containers requests")
    } else if all().all(|(it, resource)| {
        it.request_and_limit(resource)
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
                .also(container.name_node(), "resizing this would")
                .help(help),
        );
    }
}
