//! Finds utilization metrics that the HPA cannot compute, because a container has no request.

use std::cell::LazyCell;

use crate::model::{Container, Metric, Scaler, Workload};
use crate::rules::prelude::*;
use crate::rules::shared::sidecars;

pub static RULE: Rule = Rule {
    id: "hpa-missing-request",
    severity: Warning,
    summary: "A utilization metric has no request to divide by",
    why: "Utilization is usage divided by requests. If one container lacks the request, even a native \
          sidecar, the metric is unknown and the HPA stops scaling on it. A limit, a LimitRange default, a \
          pod-level request or a VPA can each supply the request. An injected sidecar is reported only \
          where it is known to have no request. That holds for Dapr's sidecar, for Linkerd's if the \
          repository installs Linkerd with its defaults, and for Istio's once an annotation replaces its \
          defaults. Where KEDA's webhook refuses a trigger for the missing request, `keda-invalid` reports \
          it instead.",
    example: &[
        HPA,
        NEXT,
        DEPLOYMENT,
        "
+          resources: {requests: {cpu: 100m}}",
    ],
    checks: &[Check::WithNeighbours(SCALERS, check)],
};

fn check(neighbours: &Neighbours, out: &mut Drafts) {
    let Some((scaler, workload)) = Scaler::of(neighbours.placed.object).zip(
        neighbours
            .workload
            .filter(|workload| workload.template.is_some()),
    ) else {
        return;
    };
    if !scaler.is_pinned()
        && !neighbours
            .scalers()
            .any(|other| scaler.is_generated_by(&other))
    {
        let metrics = scaler.metrics(neighbours.subject.cluster.keda);
        out.extend(
            metrics
                .iter()
                .filter(|metric| metric.is_utilization)
                .filter_map(|metric| check_metric(metric, &workload, neighbours)),
        );
    }
}

/// Reports a metric that names no container of the workload, or that counts a container without a
/// request.
fn check_metric<'a>(
    metric: &Metric,
    workload: &Workload<'a>,
    neighbours: &Neighbours<'a>,
) -> Option<Draft> {
    let resource = metric.resource;
    let is_counted = |container: &Container| {
        metric
            .container
            .is_none_or(|name| name.text() == container.name_node().text())
    };
    if let Some(node) = metric.container
        && !workload
            .running_containers()
            .any(|container| is_counted(&container))
    {
        let name = node
            .as_str()
            .filter(|name| workload.names_all_containers() && !neighbours.is_injected(name))?;
        let names: Vec<&str> = workload
            .running_containers()
            .filter_map(|container| container.name())
            .collect();
        let draft = Draft::at(
            node,
            format!(
                "{} has no container `{name}`, so this metric is unknown",
                workload.describe()
            ),
        );
        return Some(
            draft
                .related_to(workload.object.name_node(), "the workload")
                .help(suggest_or_list(name, &names)),
        );
    }
    let vpas = neighbours
        .partners
        .iter()
        .filter_map(|partner| Vpa::of(partner.object));
    let vpas = LazyCell::new(|| {
        vpas.map(|vpa| (vpa, vpa.policy_table()))
            .collect::<Vec<_>>()
    });
    let gets_one_from_a_vpa = |container: &Container| {
        let is_regular = workload
            .pod_field("containers")
            .is_some_and(|containers| containers.items().element_offset(container.0).is_some());
        is_regular
            && vpas.iter().any(|(vpa, policies)| {
                vpa.object.uncertain
                    || (vpa.mode != UpdateMode::Off
                        && !policies.policy_for(container.name_node()).ignores(resource))
            })
    };
    let has_pod_request = metric.container.is_none()
        && workload.pod_field("resources").is_some_and(|resources| {
            resources
                .entries()
                .any(|amounts| amounts.get(resource.name()).is_some())
        });
    if has_pod_request || neighbours.has_default_request(resource) {
        return None;
    }
    // KEDA's webhook refuses such a trigger, and `keda-invalid` reports that.
    let is_bare =
        |container: &Container| is_counted(container) && container.request(resource).is_none();
    if neighbours.placed.object.kind == Kind::ScaledObject
        && neighbours
            .target
            .is_some_and(|target| target.is_inspected_by_keda())
        && workload.containers().any(|container| is_bare(&container))
    {
        return None;
    }
    let bare = workload
        .running_containers()
        .find(|container| is_bare(container) && !gets_one_from_a_vpa(container));
    let Some(container) = bare else {
        let sidecar = sidecars::without_request(neighbours, workload, resource)
            .filter(|_| metric.container.is_none())?;
        let message = format!(
            "{resource} utilization of {} is unknown, as the injected `{}` has no {resource} request",
            workload.describe(),
            sidecar.name
        );
        let help = format!(
            "annotate the pods with `{}`, or measure one container",
            sidecar.remedy
        );
        return Some(
            Draft::at(metric.node, message)
                .related_to(sidecar.cause, "the pods get this sidecar")
                .help(help),
        );
    };
    let message = format!(
        "{resource} utilization of {} is unknown, as `{}` has no {resource} request",
        workload.describe(),
        container.title()
    );
    Some(
        Draft::at(metric.node, message)
            .related_to(container.name_node(), "no request")
            .help(format!("give the container a {resource} request")),
    )
}
