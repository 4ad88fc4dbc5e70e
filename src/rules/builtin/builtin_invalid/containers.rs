//! A pod's containers: their names, images, ports and policies.

use super::field::{Field, Syntax, syntax};
use super::lists::{distinct, distinct_by};
use super::pod_parts::Pod;
use super::syntax::{DNS_LABEL, PORT_NAME, PORTS, PROTOCOLS};
use super::{env, probes, resources, security, volumes};

const TRIMMED_IMAGE: Syntax = syntax(
    "an image name",
    |it| it.trim() == it,
    "remove the white space around it",
);

pub fn check(pod: &Pod) {
    let regular = pod.spec.get("containers").required();
    distinct(pod.containers().map(|it| it.get("name")), "container name");
    pod.containers().for_each(|it| container(pod, it));
    host_ports(pod, regular.items());
    if pod.spec.get("hostNetwork").is_true() {
        regular
            .each("ports")
            .flat_map(Field::items)
            .for_each(host_network_port);
    }
    for init in pod.spec.get("initContainers").items() {
        // Init containers run one after the other, so they may share a host port.
        host_ports(pod, std::iter::once(init));
        if init.get("restartPolicy").is_absent() || init.get("restartPolicy").is_not("Always") {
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

fn container<'a>(pod: &Pod<'a>, container: Field<'a>) {
    container.get("name").required().shaped(&DNS_LABEL);
    let image = container.get("image").required();
    if pod.is_standalone {
        image.shaped(&TRIMMED_IMAGE);
    }
    for field in container.fields() {
        match field.key() {
            "imagePullPolicy" => _ = field.optional().among(&["Always", "IfNotPresent", "Never"]),
            "terminationMessagePolicy" => {
                _ = field.optional().among(&["File", "FallbackToLogsOnError"])
            }
            "ports" => ports(field),
            "env" => field.items().for_each(env::variable),
            "envFrom" => field.items().for_each(env::source),
            "livenessProbe" | "readinessProbe" | "startupProbe" => probes::probe(field),
            "lifecycle" => probes::lifecycle(pod, field),
            "resources" => resources::of_container(pod, field),
            "resizePolicy" => resize_policies(pod, field),
            "volumeMounts" => volumes::mounts(pod, container),
            "volumeDevices" => volumes::devices(pod, container),
            "securityContext" => security::container(pod, field),
            _ => {}
        }
    }
}

fn ports(ports: Field) {
    distinct(ports.each("name"), "port name");
    for port in ports.items() {
        port.get("name").optional().shaped(&PORT_NAME);
        port.get("containerPort").required().within(PORTS);
        port.get("hostPort").nonzero().within(PORTS);
        port.get("protocol").optional().among(PROTOCOLS);
    }
}

fn host_ports<'a>(pod: &Pod<'a>, containers: impl Iterator<Item = Field<'a>>) {
    // On the host's network, a Pod's ports are host ports by default.
    let is_on_host = pod.is_standalone && pod.spec.get("hostNetwork").is_true();
    let claimed = containers
        .flat_map(|it| it.get("ports").items())
        .filter_map(|port| {
            let is_default = is_on_host && port.get("hostPort").int_or(0) == Some(0);
            let number = port
                .get(if is_default {
                    "containerPort"
                } else {
                    "hostPort"
                })
                .nonzero();
            Some((
                number,
                (
                    number.int()?,
                    port.get("protocol").text_or("TCP")?,
                    port.get("hostIP").text()?,
                ),
            ))
        });
    distinct_by(claimed, "host port");
}

fn host_network_port(port: Field) {
    let (outer, inner) = (port.get("hostPort").nonzero(), port.get("containerPort"));
    if let Some((_, wanted)) = outer
        .int()
        .zip(inner.int())
        .filter(|(outer, inner)| outer != inner)
    {
        let message = "with `hostNetwork`, `hostPort` must equal `containerPort`";
        outer.refuse_with(
            inner,
            "the container's port",
            message,
            format!("write {wanted}, or remove it"),
        );
    }
}

fn resize_policies(pod: &Pod, policies: Field) {
    distinct(policies.each("resourceName"), "resource");
    for policy in policies.items() {
        policy
            .get("resourceName")
            .required()
            .among(&["cpu", "memory"]);
        let restart = policy.get("restartPolicy").required();
        if restart.among(&["NotRequired", "RestartContainer"]) == Some("RestartContainer")
            && pod.spec.get("restartPolicy").is("Never")
        {
            restart.refuse(
                "a resize cannot restart a container of a pod that never restarts",
                "write `NotRequired`",
            );
        }
    }
}
