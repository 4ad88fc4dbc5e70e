//! Checks Services.
//!
//! Only the cluster knows which addresses and node ports are free and which IP families exist, so
//! those are not checked.

use std::net::IpAddr;

use super::labels;
use super::syntax::*;
use crate::model::{SUBDOMAIN_SYNTAX, is_dns_subdomain};
use crate::rules::shared::validator::{Field, Syntax, distinct, distinct_by, syntax};

const EXTERNAL_NAME: Syntax = syntax(
    "a host name",
    |name| is_dns_subdomain(name.strip_suffix('.').unwrap_or(name)),
    SUBDOMAIN_SYNTAX,
);
const CLUSTER_IP: Syntax = syntax(
    "a cluster IP",
    |address| address == "None" || parse_ip(address).is_some(),
    "write an IP address or `None`, or remove it",
);
const EXTERNAL_IP: Syntax = syntax(
    "an address that can be reached from outside",
    |address| {
        parse_ip(address)
            .map(|ip| ip.to_canonical())
            .is_some_and(|ip| {
                let is_link_local = match ip {
                    IpAddr::V4(ip) => ip.is_link_local() || ip.octets()[..3] == [224, 0, 0],
                    IpAddr::V6(ip) => {
                        ip.is_unicast_link_local() || ip.segments()[0] & 0xff0f == 0xff02
                    }
                };
                !ip.is_unspecified() && !ip.is_loopback() && !is_link_local
            })
    },
    "write an IP address that is not loopback, link-local or all zeros",
);
const SOURCE_RANGE: Syntax = syntax(
    "an address range",
    |range| parse_cidr(range.trim()).is_some(),
    CIDR_SYNTAX,
);
const SOURCE_RANGES: Syntax = syntax(
    "a list of address ranges",
    |ranges| ranges.trim().is_empty() || ranges.split(',').all(SOURCE_RANGE.accepts),
    CIDR_SYNTAX,
);

pub fn check_service(root: Field) {
    let spec = root.get("spec");
    let annotations = root.at("metadata.annotations");
    let ranges = spec.get("loadBalancerSourceRanges");
    let annotated_ranges =
        annotations.get("service.beta.kubernetes.io/load-balancer-source-ranges");
    check_ports(spec.get("ports"));
    for field in spec.fields() {
        match field.key() {
            "selector" => labels::check_labels(field),
            "type" => {
                field
                    .optional()
                    .among(&["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]);
            }
            "clusterIP" => field.optional().check_syntax(&CLUSTER_IP),
            "clusterIPs" => check_cluster_ips(spec, field),
            "ipFamilies" => check_ip_families(spec, field),
            "ipFamilyPolicy" => {
                field.among(&["SingleStack", "PreferDualStack", "RequireDualStack"]);
            }
            "externalIPs" => {
                for address in field.items() {
                    address.check_syntax(&EXTERNAL_IP);
                }
            }
            "externalTrafficPolicy" => {
                field.optional().among(&["Cluster", "Local"]);
            }
            "internalTrafficPolicy" => {
                field.among(&["Cluster", "Local"]);
            }
            "trafficDistribution" => {
                field.among(&["PreferClose", "PreferSameZone", "PreferSameNode"]);
            }
            "healthCheckNodePort" => field.nonzero().within(PORTS),
            "loadBalancerClass" => field.check_syntax(&QUALIFIED_NAME),
            "loadBalancerSourceRanges" => {
                for range in field.items() {
                    range.check_syntax(&SOURCE_RANGE);
                }
            }
            // The server drops `sessionAffinityConfig` unless the affinity is `ClientIP`.
            "sessionAffinity"
                if field.optional().among(&["None", "ClientIP"]) == Some("ClientIP") =>
            {
                spec.at("sessionAffinityConfig.clientIP.timeoutSeconds")
                    .within(1..=86400)
            }
            _ => {}
        }
    }
    if ranges.is_blank() {
        annotated_ranges.check_syntax(&SOURCE_RANGES);
    }
    let [mode, hints] = [
        "service.kubernetes.io/topology-mode",
        "service.kubernetes.io/topology-aware-hints",
    ]
    .map(|key| annotations.get(key));
    if let Some(text) = hints.set().and_then(Field::text)
        && mode.is_set()
        && mode.is_not(text)
    {
        hints.refuse_with(
            mode,
            "the other one",
            "the two topology annotations differ",
            "remove this older one",
        );
    }
    let Some(kind) = spec.get("type").text_or("ClusterIP") else {
        return;
    };
    check_by_type(spec, kind);
    if matches!(kind, "ClusterIP" | "NodePort" | "ExternalName") {
        let own = [
            spec.get("loadBalancerClass"),
            spec.get("allocateLoadBalancerNodePorts"),
        ];
        let others = [
            ranges.optional(),
            annotated_ranges,
            spec.get("healthCheckNodePort").nonzero(),
        ];
        for field in own.into_iter().chain(others) {
            field.forbid("without `type: LoadBalancer`");
        }
    }
}

/// Checks the fields that the Service's `type` requires or forbids.
fn check_by_type(spec: Field, kind: &str) {
    let ports = spec.get("ports");
    let address = spec.get("clusterIP");
    let traffic = spec.get("externalTrafficPolicy");
    match kind {
        "ClusterIP" => {
            if address.is_not("None") {
                ports.required_when("unless the Service is headless");
            }
            for node_port in ports.each("nodePort") {
                node_port.nonzero().forbid("on a Service of type ClusterIP");
            }
            if spec.get("externalIPs").is_blank() {
                traffic
                    .optional()
                    .forbid("on a Service that takes no traffic from outside");
            }
        }
        "NodePort" | "LoadBalancer" => {
            for node_port in ports.required().each("nodePort") {
                node_port.nonzero().within(PORTS);
            }
            if address.is("None") {
                address.refuse(
                    format!("a Service of type {kind} cannot be headless"),
                    "remove `clusterIP`",
                );
            }
            if kind == "LoadBalancer" && traffic.is_not("Local") {
                spec.get("healthCheckNodePort")
                    .nonzero()
                    .forbid("without `externalTrafficPolicy: Local`");
            }
        }
        "ExternalName" => {
            spec.get("externalName")
                .required_when("with `type: ExternalName`")
                .check_syntax(&EXTERNAL_NAME);
            let addresses = [
                address,
                spec.get("clusterIPs"),
                spec.get("ipFamilies"),
                spec.get("ipFamilyPolicy"),
            ];
            for field in addresses.into_iter().chain([traffic]) {
                field.optional().forbid("with `type: ExternalName`");
            }
        }
        _ => {}
    }
}

fn check_ports(ports: Field) {
    distinct(ports.each("name"), "port name");
    for (key, what) in [("port", "port"), ("nodePort", "node port")] {
        let identities = ports.items().filter_map(|port| {
            let number = port.get(key).nonzero();
            Some((
                number,
                (number.int()?, port.get("protocol").text_or("TCP")?),
            ))
        });
        distinct_by(identities, what);
    }
    for port in ports.items() {
        let name = port.get("name");
        let name = if ports.items().len() > 1 {
            name.required_when("when a Service has several ports")
        } else {
            name.optional()
        };
        name.check_syntax(&DNS_LABEL);
        port.get("port").required().within(PORTS);
        port.get("protocol").optional().among(PROTOCOLS);
        port.get("appProtocol").check_syntax(&QUALIFIED_NAME);
        // A `targetPort` of zero or of an empty string means the same number as `port`.
        if port.get("targetPort").int() != Some(0) {
            check_port_or_name(port.get("targetPort").optional());
        }
    }
}

fn ip_family(address: Field) -> Option<&'static str> {
    let ip = parse_ip(address.text()?)?.to_canonical();
    Some(if ip.is_ipv4() { "IPv4" } else { "IPv6" })
}

fn check_cluster_ips<'a>(spec: Field<'a>, addresses: Field<'a>) {
    let Some(first) = addresses.items().next() else {
        return;
    };
    let primary = spec.get("clusterIP").required_when("with `clusterIPs`");
    if primary.text().is_some_and(|text| first.is_not(text)) {
        first.refuse_with(
            primary,
            "`clusterIP`",
            "the first of `clusterIPs` must be `clusterIP`",
            "write the same in both",
        );
    }
    addresses.at_most_items(if first.is("None") { 1 } else { 2 });
    for address in addresses.items().skip(1) {
        address.check_syntax(&IP);
    }
    if let Some(second) = addresses
        .items()
        .nth(1)
        .filter(|address| ip_family(*address).is_some() && ip_family(*address) == ip_family(first))
    {
        second.refuse(
            "the two cluster IPs are of one family",
            "write one IPv4 and one IPv6 address",
        );
    }
    check_dual_stack(spec, addresses);
}

fn check_ip_families<'a>(spec: Field<'a>, families: Field<'a>) {
    distinct(families.items(), "IP family");
    let addresses =
        std::iter::once(spec.get("clusterIP")).chain(spec.get("clusterIPs").items().skip(1));
    for stated in families.items() {
        stated.among(&["IPv4", "IPv6"]);
    }
    for (stated, address) in families.items().zip(addresses) {
        if let Some(actual) = ip_family(address).filter(|actual| stated.is_not(actual)) {
            stated.refuse_with(
                address,
                "the address",
                format!("the cluster IP is {actual}"),
                format!("write `{actual}`"),
            );
        }
    }
    check_dual_stack(spec, families);
}

/// Refuses a list of two addresses or two families in a single-stack Service.
fn check_dual_stack(spec: Field, list: Field) {
    let policy = spec.get("ipFamilyPolicy");
    // A headless Service without a selector is dual-stack by default.
    let may_be_dual = !spec.get("clusterIP").is_not("None") && !spec.get("selector").is_filled();
    if list.items().len() == 2 && (policy.is("SingleStack") || (policy.is_absent() && !may_be_dual))
    {
        let help = "set `ipFamilyPolicy` to `PreferDualStack` or `RequireDualStack`";
        list.refuse(
            format!("a single-stack Service has only one of `{}`", list.key()),
            help,
        );
    }
}
