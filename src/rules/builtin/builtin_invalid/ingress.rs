//! Checks IngressClasses, and Ingresses with their class, hosts, paths and backends.

use super::addresses::parse_ip;
use super::syntax::{
    ABSOLUTE_PATH, DNS_LABEL, DNS_NAME, PATH_SEGMENT, PORT_NAME, PORTS, is_domain_and_path,
};
use crate::model::{is_dns_label, is_dns_subdomain, is_lettered_label};
use crate::rules::shared::validator::{Field, Syntax, syntax};

const HOST: Syntax = syntax(
    "a host name",
    |host| host.len() <= 253 && is_dns_subdomain(host.strip_prefix("*.").unwrap_or(host)),
    "write a lower-case DNS name with no port or scheme; only its first label may be `*`",
);
const CONTROLLER: Syntax = syntax(
    "a controller's name",
    |name| name.len() <= 250 && is_domain_and_path(name),
    "write a domain and a path in at most 250 characters, such as `example.com/ingress`",
);
const PLAIN_PATH: Syntax = syntax(
    "a path to match requests by",
    |path| {
        path.starts_with('/')
            && !["//", "%2f", "%2F"].iter().any(|part| path.contains(part))
            && !path.split('/').any(|part| matches!(part, "." | ".."))
    },
    "start it with `/`, and leave out `//`, `%2F` and the segments `.` and `..`",
);

pub fn check_ingress(root: Field) {
    let spec = root.get("spec");
    let class = spec.get("ingressClassName");
    let annotated = root
        .at("metadata.annotations")
        .get("kubernetes.io/ingress.class");
    class.check_syntax(&DNS_NAME);
    if let Some(name) = class.set().and_then(Field::text)
        && annotated.is_set()
        && annotated.is_not(name)
    {
        let message = "this annotation and `ingressClassName` name different classes";
        annotated.refuse_with(class, "the other class", message, "remove the annotation");
    }
    if spec.get("defaultBackend").is_absent() {
        spec.get("rules")
            .required_when("without a `defaultBackend`");
    }
    if let Some(default_backend) = spec.get("defaultBackend").set() {
        check_backend(default_backend);
    }
    for rule in spec.get("rules").items() {
        let host = rule.get("host").optional();
        host.check_syntax(&HOST);
        if host
            .text()
            .and_then(parse_ip)
            .is_some_and(|ip| ip.is_ipv4())
        {
            host.refuse(
                "a rule's host cannot be an IP address",
                "write a DNS name, or remove `host`",
            );
        }
        if let Some(http) = rule.get("http").set() {
            for entry in http.get("paths").required().items() {
                check_path(entry);
            }
        }
    }
    for tls in spec.get("tls").items() {
        for host in tls.get("hosts").items() {
            host.check_syntax(&HOST);
        }
        tls.get("secretName").optional().check_syntax(&DNS_NAME);
    }
}

fn check_path(entry: Field) {
    match entry
        .get("pathType")
        .required()
        .among(&["Prefix", "Exact", "ImplementationSpecific"])
    {
        Some("Prefix" | "Exact") => entry.get("path").required().check_syntax(&PLAIN_PATH),
        _ => entry.get("path").optional().check_syntax(&ABSOLUTE_PATH),
    }
    check_backend(entry.get("backend"));
}

fn check_backend(backend: Field) {
    let Some(target) = backend.one_of(&["service", "resource"]) else {
        return;
    };
    if target.key() == "resource" {
        check_object_reference(target);
        return;
    }
    check_service_name(target.get("name").required());
    let port = target.get("port");
    let name = port.get("name");
    let number = port.get("number");
    name.optional().check_syntax(&PORT_NAME);
    number.nonzero().within(PORTS);
    number.nonzero().refuse_beside(name.optional());
    if name.is_blank() && number.int_or(0) == Some(0) {
        port.refuse(
            "the backend names no port of its Service",
            "give `port` a `number` or a `name`",
        );
    }
}

fn check_service_name(name: Field) {
    name.check_syntax(&DNS_LABEL);
    if let Some(text) = name.text()
        && is_dns_label(text)
        && !is_lettered_label(text)
    {
        name.through(35).refuse(
            format!("a Service cannot be named `{text}`, which starts with a digit"),
            "start the name with a letter",
        );
    }
}

fn check_object_reference(reference: Field) {
    reference.get("apiGroup").check_syntax(&DNS_NAME);
    for key in ["kind", "name"] {
        reference.get(key).required().check_syntax(&PATH_SEGMENT);
    }
}

pub fn check_ingress_class(spec: Field) {
    spec.get("controller").required().check_syntax(&CONTROLLER);
    let Some(parameters) = spec.get("parameters").set() else {
        return;
    };
    check_object_reference(parameters);
    let scope = parameters.get("scope");
    let namespace = parameters.get("namespace");
    if scope.among(&["Cluster", "Namespace"]) == Some("Namespace") {
        let namespace = namespace.required_when("with `scope: Namespace`");
        namespace.check_syntax(&DNS_LABEL);
    } else if scope.is_absent() || scope.is("Cluster") {
        namespace.forbid("without `scope: Namespace`");
    }
}
