//! Ingresses.

use super::field::{Field, Syntax, syntax};
use super::syntax::{ABSOLUTE_PATH, DNS_NAME, PATH_SEGMENT, PORT_NAME, PORTS, parse_ip};
use crate::model::{LETTERED_LABEL_SYNTAX, is_dns_subdomain, is_lettered_label};

const HOST: Syntax = syntax(
    "a host name",
    |it| it.len() <= 253 && is_dns_subdomain(it.strip_prefix("*.").unwrap_or(it)),
    "write a lower-case DNS name with no port or scheme; only its first label may be `*`",
);
const SERVICE_NAME: Syntax = syntax("a Service's name", is_lettered_label, LETTERED_LABEL_SYNTAX);
const PLAIN_PATH: Syntax = syntax(
    "a path to match requests by",
    |it| {
        it.starts_with('/')
            && !["//", "%2f", "%2F"].iter().any(|part| it.contains(part))
            && !it.split('/').any(|part| matches!(part, "." | ".."))
    },
    "start it with `/`, and leave out `//`, `%2F` and the segments `.` and `..`",
);

pub fn ingress(root: Field) {
    let spec = root.get("spec");
    let (class, annotated) = (
        spec.get("ingressClassName"),
        root.at("metadata.annotations")
            .get("kubernetes.io/ingress.class"),
    );
    class.shaped(&DNS_NAME);
    if class
        .set()
        .and_then(Field::text)
        .is_some_and(|name| annotated.is_set() && annotated.is_not(name))
    {
        let message = "this annotation and `ingressClassName` name different classes";
        annotated.refuse_with(class, "the other class", message, "remove the annotation");
    }
    if spec.get("defaultBackend").is_absent() {
        spec.get("rules")
            .required_when("without a `defaultBackend`");
    }
    spec.get("defaultBackend")
        .set()
        .into_iter()
        .for_each(backend);
    for rule in spec.get("rules").items() {
        let host = rule.get("host").optional();
        host.shaped(&HOST);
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
            http.get("paths").required().items().for_each(path);
        }
    }
    for tls in spec.get("tls").items() {
        tls.get("hosts").items().for_each(|it| it.shaped(&HOST));
        tls.get("secretName").optional().shaped(&DNS_NAME);
    }
}

fn path(entry: Field) {
    match entry
        .get("pathType")
        .required()
        .among(&["Prefix", "Exact", "ImplementationSpecific"])
    {
        Some("Prefix" | "Exact") => entry.get("path").required().shaped(&PLAIN_PATH),
        _ => entry.get("path").optional().shaped(&ABSOLUTE_PATH),
    }
    backend(entry.get("backend"));
}

fn backend(backend: Field) {
    let Some(target) = backend.one_of(&["service", "resource"]) else {
        return;
    };
    if target.key() == "resource" {
        target.get("apiGroup").shaped(&DNS_NAME);
        return ["kind", "name"]
            .into_iter()
            .for_each(|key| target.get(key).required().shaped(&PATH_SEGMENT));
    }
    target.get("name").required().shaped(&SERVICE_NAME);
    let port = target.get("port");
    let (name, number) = (port.get("name"), port.get("number"));
    name.optional().shaped(&PORT_NAME);
    number.nonzero().within(PORTS);
    number.nonzero().refuse_beside(name.optional());
    if name.is_blank() && number.int_or(0) == Some(0) {
        port.refuse(
            "the backend names no port of its Service",
            "give `port` a `number` or a `name`",
        );
    }
}
