//! The sidecars that a webhook is known to inject without a request.

use crate::model::Workload;
use crate::rules::prelude::*;

pub struct BareSidecar<'a> {
    pub name: &'static str,
    /// What has it injected, or takes its default request away.
    pub cause: &'a Node,
    /// The pod annotation that gives it a request.
    pub remedy: String,
}

pub fn without_request<'a>(
    neighbours: &Neighbours<'a>,
    workload: &Workload<'a>,
    resource: Resource,
) -> Option<BareSidecar<'a>> {
    let annotations = workload.template?.at("metadata.annotations");
    if annotations.is_some_and(|it| it.unknown) {
        return None;
    }
    let of_pod = |key: &str| annotations?.get(key);
    let is_written = |it: &BareSidecar| {
        workload
            .running_containers()
            .any(|own| own.name() == Some(it.name))
    };
    dapr(&of_pod, resource)
        .or_else(|| istio(&of_pod, workload, resource))
        .or_else(|| linkerd(&of_pod, neighbours, workload, resource))
        .filter(|it| !is_written(it))
}

type Annotations<'f, 'a> = &'f dyn Fn(&str) -> Option<&'a Node>;

fn dapr<'a>(of_pod: Annotations<'_, 'a>, resource: Resource) -> Option<BareSidecar<'a>> {
    let cause = of_pod("dapr.io/enabled").filter(|it| it.as_str() == Some("true"))?;
    let [request, limit] =
        ["request", "limit"].map(|it| format!("dapr.io/sidecar-{resource}-{it}"));
    of_pod(&request)
        .or(of_pod(&limit))
        .is_none()
        .then_some(BareSidecar {
            name: "daprd",
            cause,
            remedy: request,
        })
}

/// One of these annotations replaces all of the mesh's default resources.
fn istio<'a>(
    of_pod: Annotations<'_, 'a>,
    workload: &Workload,
    resource: Resource,
) -> Option<BareSidecar<'a>> {
    let (own, other) = if resource == Resource::Cpu {
        ("CPU", "Memory")
    } else {
        ("Memory", "CPU")
    };
    let stated = |name: &str| {
        ["", "Limit"]
            .iter()
            .find_map(|ending| of_pod(&format!("sidecar.istio.io/proxy{name}{ending}")))
    };
    let switch = "sidecar.istio.io/inject";
    let switch = workload
        .pod_labels()
        .and_then(|it| it.get(switch))
        .or(of_pod(switch));
    let cause = stated(other)
        .filter(|_| stated(own).is_none() && switch.is_none_or(|it| it.as_str() == Some("true")))?;
    Some(BareSidecar {
        name: "istio-proxy",
        cause,
        remedy: format!("sidecar.istio.io/proxy{own}"),
    })
}

fn linkerd<'a>(
    of_pod: Annotations<'_, 'a>,
    neighbours: &Neighbours<'a>,
    workload: &Workload<'a>,
    resource: Resource,
) -> Option<BareSidecar<'a>> {
    let namespace = workload.object.namespace();
    let namespaces = neighbours.add_ons.linkerd()?.namespaces.iter();
    let namespaces = namespaces
        .filter(|it| namespace.is_none_or(|name| it.name() == name) || it.name_node().unknown);
    let of_namespace = |key: &str| namespaces.clone().find_map(|it| it.annotation(key));
    let switch = "linkerd.io/inject";
    let is_on = |it: &&Node| matches!(it.as_str(), Some("enabled" | "ingress"));
    let cause = match of_pod(switch) {
        Some(own) => Some(own).filter(is_on)?,
        None => namespace
            .and(of_namespace(switch))
            .filter(is_on)
            .and(Some(workload.object.name_node()))?,
    };
    let [request, limit] =
        ["request", "limit"].map(|it| format!("config.linkerd.io/proxy-{resource}-{it}"));
    let is_stated = [&request, &limit]
        .iter()
        .any(|key| of_pod(key).or(of_namespace(key)).is_some());
    (!is_stated).then_some(BareSidecar {
        name: "linkerd-proxy",
        cause,
        remedy: request,
    })
}
