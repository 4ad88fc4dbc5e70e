//! Finds a sidecar that Dapr, Istio or Linkerd is known to inject without a resource request.

use crate::model::Workload;
use crate::rules::prelude::*;

/// An injected sidecar that has no request for some resource.
pub struct SidecarWithoutRequest<'a> {
    pub name: &'static str,
    /// The node that causes the sidecar to be injected, or that takes its default request away.
    pub cause: &'a Node,
    /// The pod annotation that would give the sidecar a request.
    pub remedy: String,
}

/// Finds a sidecar that the workload's pods get without a request for `resource`. A container that
/// the workload declares itself does not count.
pub fn without_request<'a>(
    neighbours: &Neighbours<'a>,
    workload: &Workload<'a>,
    resource: Resource,
) -> Option<SidecarWithoutRequest<'a>> {
    let annotations = workload.template?.at("metadata.annotations");
    if annotations.is_some_and(|annotations| annotations.unknown) {
        return None;
    }
    let pod_annotation = |key: &str| annotations?.get(key);
    let is_declared = |sidecar: &SidecarWithoutRequest| {
        workload
            .running_containers()
            .any(|own| own.name() == Some(sidecar.name))
    };
    dapr(&pod_annotation, resource)
        .or_else(|| istio(&pod_annotation, workload, resource))
        .or_else(|| linkerd(&pod_annotation, neighbours, workload, resource))
        .filter(|sidecar| !is_declared(sidecar))
}

/// Looks up an annotation of the pod template by its key.
type Annotations<'f, 'a> = &'f dyn Fn(&str) -> Option<&'a Node>;

fn dapr<'a>(
    pod_annotation: Annotations<'_, 'a>,
    resource: Resource,
) -> Option<SidecarWithoutRequest<'a>> {
    let cause =
        pod_annotation("dapr.io/enabled").filter(|enabled| enabled.as_str() == Some("true"))?;
    let [request, limit] =
        ["request", "limit"].map(|setting| format!("dapr.io/sidecar-{resource}-{setting}"));
    pod_annotation(&request)
        .or(pod_annotation(&limit))
        .is_none()
        .then_some(SidecarWithoutRequest {
            name: "daprd",
            cause,
            remedy: request,
        })
}

/// Any one of Istio's resource annotations replaces all of the mesh's default resources. Stating
/// only memory, for example, leaves the proxy without a cpu request.
fn istio<'a>(
    pod_annotation: Annotations<'_, 'a>,
    workload: &Workload,
    resource: Resource,
) -> Option<SidecarWithoutRequest<'a>> {
    let (own, other) = if resource == Resource::Cpu {
        ("CPU", "Memory")
    } else {
        ("Memory", "CPU")
    };
    let stated = |name: &str| {
        ["", "Limit"]
            .iter()
            .find_map(|ending| pod_annotation(&format!("sidecar.istio.io/proxy{name}{ending}")))
    };
    let switch = "sidecar.istio.io/inject";
    let switch = workload
        .pod_labels()
        .and_then(|labels| labels.get(switch))
        .or(pod_annotation(switch));
    let cause = stated(other).filter(|_| {
        stated(own).is_none() && switch.is_none_or(|inject| inject.as_str() == Some("true"))
    })?;
    Some(SidecarWithoutRequest {
        name: "istio-proxy",
        cause,
        remedy: format!("sidecar.istio.io/proxy{own}"),
    })
}

fn linkerd<'a>(
    pod_annotation: Annotations<'_, 'a>,
    neighbours: &Neighbours<'a>,
    workload: &Workload<'a>,
    resource: Resource,
) -> Option<SidecarWithoutRequest<'a>> {
    let namespace = workload.object.namespace();
    let namespaces = neighbours.add_ons.linkerd()?.namespaces.iter();
    let namespaces = namespaces.filter(|candidate| {
        namespace.is_none_or(|name| candidate.name() == name) || candidate.name_node().unknown
    });
    let namespace_annotation = |key: &str| {
        namespaces
            .clone()
            .find_map(|candidate| candidate.annotation(key))
    };
    let switch = "linkerd.io/inject";
    let is_on = |inject: &Node| matches!(inject.as_str(), Some("enabled" | "ingress"));
    let cause = match pod_annotation(switch) {
        Some(own) if is_on(own) => own,
        None if namespace.is_some() && namespace_annotation(switch).is_some_and(is_on) => {
            workload.object.name_node()
        }
        _ => return None,
    };
    let [request, limit] =
        ["request", "limit"].map(|setting| format!("config.linkerd.io/proxy-{resource}-{setting}"));
    let is_stated = [&request, &limit]
        .iter()
        .any(|key| pod_annotation(key).or(namespace_annotation(key)).is_some());
    (!is_stated).then_some(SidecarWithoutRequest {
        name: "linkerd-proxy",
        cause,
        remedy: request,
    })
}
