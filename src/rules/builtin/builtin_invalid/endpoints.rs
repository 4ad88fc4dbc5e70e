//! Checks Endpoints and EndpointSlices.

use super::addresses::{check_reachable_ip, ip_family};
use super::syntax::{DNS_LABEL, DNS_NAME, LABEL_VALUE, PORTS, PROTOCOLS, QUALIFIED_NAME};
use crate::model::is_dns_label;
use crate::rules::shared::validator::{Field, Syntax, distinct, distinct_by, syntax};

const FULL_DOMAIN: Syntax = syntax(
    "a fully qualified domain name",
    |domain| {
        let name = domain.strip_suffix('.').unwrap_or(domain);
        name.len() <= 253 && name.contains('.') && name.split('.').all(is_dns_label)
    },
    "write a lower-case name with at least one dot, such as `db.example.com`",
);

pub fn check_endpoints(root: Field) {
    for subset in root.get("subsets").items() {
        let ready = subset.get("addresses");
        let not_ready = subset.get("notReadyAddresses");
        if not_ready.is_blank() {
            ready.required_when("in a subset without `notReadyAddresses`");
        }
        for address in ready.items().chain(not_ready.items()) {
            check_reachable_ip(address.get("ip").required());
            address.get("hostname").optional().check_syntax(&DNS_LABEL);
            address.get("nodeName").check_syntax(&DNS_NAME);
        }
        let ports = subset.get("ports");
        for port in ports.items() {
            if ports.items().len() > 1 {
                port.get("name")
                    .required_when("when a subset has several ports");
            }
            port.get("name").optional().check_syntax(&DNS_LABEL);
            port.get("port").required().within(PORTS);
            port.get("protocol").optional().among(PROTOCOLS);
            port.get("appProtocol").check_syntax(&QUALIFIED_NAME);
        }
    }
}

pub fn check_endpoint_slice(root: Field) {
    let address_type = root.get("addressType").required();
    let address_type = address_type.among(&["IPv4", "IPv6", "FQDN"]);
    let endpoints = root.get("endpoints");
    endpoints.at_most_items(1000);
    for endpoint in endpoints.items() {
        let addresses = endpoint.get("addresses").required();
        addresses.at_most_items(100);
        if let Some(address_type) = address_type {
            for address in addresses.items() {
                check_address(address, address_type);
            }
        }
        endpoint.get("hostname").check_syntax(&DNS_LABEL);
        endpoint.get("nodeName").check_syntax(&DNS_NAME);
        check_hints(endpoint.at("hints.forZones"), &LABEL_VALUE);
        check_hints(endpoint.at("hints.forNodes").since(34), &DNS_NAME);
    }
    let ports = root.get("ports");
    ports.at_most_items(20_000);
    distinct(ports.each("name"), "port name");
    for nameless in ports.each("name").filter(|name| name.is_blank()).skip(1) {
        nameless.required_when("when another port has no name");
    }
    for port in ports.items() {
        port.get("name").optional().check_syntax(&DNS_LABEL);
        port.get("protocol").among(PROTOCOLS);
        port.get("appProtocol").check_syntax(&QUALIFIED_NAME);
    }
}

fn check_address(address: Field, address_type: &str) {
    if address_type == "FQDN" {
        address.check_syntax(&FULL_DOMAIN);
    } else if ip_family(address).is_some_and(|family| family != address_type) {
        address.refuse(
            format!("`{}` is not an {address_type} address", address.written()),
            "put it in a slice with the other `addressType`",
        );
    } else {
        check_reachable_ip(address);
    }
}

fn check_hints(hints: Field, names: &Syntax) {
    hints.at_most_items(8);
    let identities = hints
        .each("name")
        .filter_map(|name| Some((name, name.text()?)));
    distinct_by(identities, "hint");
    for name in hints.each("name") {
        if !(names.accepts)("") {
            name.required();
        }
        name.optional().check_syntax(names);
    }
}
