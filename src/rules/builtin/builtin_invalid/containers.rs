//! Checks a pod's containers: their names, images, ports and policies.

use super::pod_parts::Pod;
use super::syntax::{DNS_LABEL, PORT_NAME, PORTS, PROTOCOLS, PULL_POLICIES};
use super::{env, probes, resources, restarts, security, volumes};
use crate::rules::shared::validator::{Field, Syntax, distinct, distinct_by, syntax};

const TRIMMED_IMAGE: Syntax = syntax(
    "an image name",
    |image| image.trim() == image,
    "remove the white space around it",
);

pub fn check(pod: &Pod) {
    let regular = pod.spec.get("containers").required();
    distinct(
        pod.containers().map(|container| container.get("name")),
        "container name",
    );
    for container in pod.containers() {
        check_container(pod, container);
    }
    check_host_ports(pod, regular.items());
    if pod.spec.get("hostNetwork").is_true() {
        for port in regular.each("ports").flat_map(Field::items) {
            check_host_network_port(port);
        }
    }
    for init in pod.spec.get("initContainers").items() {
        // Init containers run one after the other, so they may share a host port.
        check_host_ports(pod, std::iter::once(init));
        if restarts::runs_to_completion(init) {
            for key in [
                "lifecycle",
                "livenessProbe",
                "readinessProbe",
                "startupProbe",
            ] {
                init.get(key)
                    .forbid("on an init container without `restartPolicy: Always`");
            }
        }
    }
}

fn check_container<'a>(pod: &Pod<'a>, container: Field<'a>) {
    container.get("name").required().check_syntax(&DNS_LABEL);
    let image = container.get("image").required();
    if pod.is_standalone {
        image.check_syntax(&TRIMMED_IMAGE);
    }
    restarts::check_restart_policy(container);
    for field in container.fields() {
        match field.key() {
            "imagePullPolicy" => {
                field.optional().among(PULL_POLICIES);
            }
            "terminationMessagePolicy" => {
                field.optional().among(&["File", "FallbackToLogsOnError"]);
            }
            "ports" => check_ports(field),
            "env" => {
                for variable in field.items() {
                    env::check_variable(pod, variable);
                }
            }
            "envFrom" => {
                for source in field.items() {
                    env::check_source(source);
                }
            }
            "livenessProbe" | "readinessProbe" | "startupProbe" => probes::check_probe(field),
            "lifecycle" => probes::check_lifecycle(pod, field),
            "resources" => resources::check_container(pod, field),
            "resizePolicy" => restarts::check_resize_policies(pod, container),
            "volumeMounts" => volumes::check_mounts(pod, container),
            "volumeDevices" => volumes::check_devices(pod, container),
            "securityContext" => security::check_container(pod, field),
            _ => {}
        }
    }
}

fn check_ports(ports: Field) {
    distinct(ports.each("name"), "port name");
    for port in ports.items() {
        port.get("name").optional().check_syntax(&PORT_NAME);
        port.get("containerPort").required().within(PORTS);
        port.get("hostPort").nonzero().within(PORTS);
        port.get("protocol").optional().among(PROTOCOLS);
    }
}

/// Refuses a host port that these containers claim twice with the same protocol and host IP.
fn check_host_ports<'a>(pod: &Pod<'a>, containers: impl Iterator<Item = Field<'a>>) {
    // On the host's network, a Pod's ports are host ports by default.
    let is_on_host = pod.is_standalone && pod.spec.get("hostNetwork").is_true();
    let claimed = containers
        .flat_map(|container| container.get("ports").items())
        .filter_map(|port| {
            let is_default = is_on_host && port.get("hostPort").int_or(0) == Some(0);
            let key = if is_default {
                "containerPort"
            } else {
                "hostPort"
            };
            let field = port.get(key).nonzero();
            let number = field.int()?;
            let protocol = port.get("protocol").text_or("TCP")?;
            let host_ip = port.get("hostIP").text()?;
            Some((field, (number, protocol, host_ip)))
        });
    distinct_by(claimed, "host port");
}

fn check_host_network_port(port: Field) {
    let host_port = port.get("hostPort").nonzero();
    let container_port = port.get("containerPort");
    if let Some(stated) = host_port.int()
        && let Some(wanted) = container_port.int()
        && stated != wanted
    {
        let message = "with `hostNetwork`, `hostPort` must equal `containerPort`";
        host_port.refuse_with(
            container_port,
            "the container's port",
            message,
            format!("write {wanted}, or remove it"),
        );
    }
}
