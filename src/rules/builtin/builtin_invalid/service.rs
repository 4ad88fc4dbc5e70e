//! Services. Which addresses and node ports are free, and which IP families exist, only the cluster knows.

use std::net::IpAddr;

use super::field::{Field, Syntax, syntax};
use super::labels;
use super::lists::{distinct, distinct_by};
use super::syntax::*;
use crate::model::{SUBDOMAIN_SYNTAX, is_dns_subdomain};

const EXTERNAL_NAME: Syntax = syntax(
    "a host name",
    |it| is_dns_subdomain(it.strip_suffix('.').unwrap_or(it)),
    SUBDOMAIN_SYNTAX,
);
const CLUSTER_IP: Syntax = syntax(
    "a cluster IP",
    |it| it == "None" || parse_ip(it).is_some(),
    "write an IP address or `None`, or remove it",
);
const EXTERNAL_IP: Syntax = syntax(
    "an address that can be reached from outside",
    |it| {
        parse_ip(it).map(|ip| ip.to_canonical()).is_some_and(|ip| {
            let is_link_local = match ip {
                IpAddr::V4(ip) => ip.is_link_local() || ip.octets()[..3] == [224, 0, 0],
                IpAddr::V6(ip) => ip.is_unicast_link_local() || ip.segments()[0] & 0xff0f == 0xff02,
            };
            !ip.is_unspecified() && !ip.is_loopback() && !is_link_local
        })
    },
    "write an IP address that is not loopback, link-local or all zeros",
);
const SOURCE_RANGE: Syntax = syntax(
    "an address range",
    |it| parse_cidr(it.trim()).is_some(),
    CIDR_SYNTAX,
);
const SOURCE_RANGES: Syntax = syntax(
    "a list of address ranges",
    |it| it.trim().is_empty() || it.split(',').all(SOURCE_RANGE.accepts),
    CIDR_SYNTAX,
);

pub fn service(root: Field) {
    let (spec, annotations) = (root.get("spec"), root.at("metadata.annotations"));
    let ranges = spec.get("loadBalancerSourceRanges");
    let annotated_ranges =
        annotations.get("service.beta.kubernetes.io/load-balancer-source-ranges");
    ports(spec.get("ports"));
    for field in spec.fields() {
        match field.key() {
            "selector" => labels::labels(field),
            "type" => {
                _ = field.optional().among(&[
                    "ClusterIP",
                    "NodePort",
                    "LoadBalancer",
                    "ExternalName",
                ])
            }
            "clusterIP" => field.optional().shaped(&CLUSTER_IP),
            "clusterIPs" => cluster_ips(spec, field),
            "ipFamilies" => ip_families(spec, field),
            "ipFamilyPolicy" => {
                _ = field.among(&["SingleStack", "PreferDualStack", "RequireDualStack"])
            }
            "externalIPs" => field.items().for_each(|it| it.shaped(&EXTERNAL_IP)),
            "externalTrafficPolicy" => _ = field.optional().among(&["Cluster", "Local"]),
            "internalTrafficPolicy" => _ = field.among(&["Cluster", "Local"]),
            "trafficDistribution" => {
                _ = field.among(&["PreferClose", "PreferSameZone", "PreferSameNode"])
            }
            "healthCheckNodePort" => field.nonzero().within(PORTS),
            "loadBalancerClass" => field.shaped(&QUALIFIED_NAME),
            "loadBalancerSourceRanges" => field.items().for_each(|it| it.shaped(&SOURCE_RANGE)),
            // The server drops the settings of an affinity that is off.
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
        annotated_ranges.shaped(&SOURCE_RANGES);
    }
    let [mode, hints] = [
        "service.kubernetes.io/topology-mode",
        "service.kubernetes.io/topology-aware-hints",
    ]
    .map(|key| annotations.get(key));
    if hints
        .set()
        .and_then(Field::text)
        .is_some_and(|text| mode.is_set() && mode.is_not(text))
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
    by_type(spec, kind);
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
        own.into_iter()
            .chain(others)
            .for_each(|it| it.forbid("without `type: LoadBalancer`"));
    }
}

fn by_type(spec: Field, kind: &str) {
    let (ports, address, traffic) = (
        spec.get("ports"),
        spec.get("clusterIP"),
        spec.get("externalTrafficPolicy"),
    );
    match kind {
        "ClusterIP" => {
            if address.is_not("None") {
                ports.required_when("unless the Service is headless");
            }
            ports
                .each("nodePort")
                .for_each(|it| it.nonzero().forbid("on a Service of type ClusterIP"));
            if spec.get("externalIPs").is_blank() {
                traffic
                    .optional()
                    .forbid("on a Service that takes no traffic from outside");
            }
        }
        "NodePort" | "LoadBalancer" => {
            ports
                .required()
                .each("nodePort")
                .for_each(|it| it.nonzero().within(PORTS));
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
                .shaped(&EXTERNAL_NAME);
            let addresses = [
                address,
                spec.get("clusterIPs"),
                spec.get("ipFamilies"),
                spec.get("ipFamilyPolicy"),
            ];
            addresses
                .into_iter()
                .chain([traffic])
                .for_each(|it| it.optional().forbid("with `type: ExternalName`"));
        }
        _ => {}
    }
}

fn ports(ports: Field) {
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
        if ports.items().len() > 1 {
            name.required_when("when a Service has several ports")
        } else {
            name.optional()
        }
        .shaped(&DNS_LABEL);
        port.get("port").required().within(PORTS);
        port.get("protocol").optional().among(PROTOCOLS);
        port.get("appProtocol").shaped(&QUALIFIED_NAME);
        // Zero and an empty name both stand for `port`.
        if port.get("targetPort").int() != Some(0) {
            port_or_name(port.get("targetPort").optional());
        }
    }
}

fn family(address: Field) -> Option<&'static str> {
    Some(if parse_ip(address.text()?)?.to_canonical().is_ipv4() {
        "IPv4"
    } else {
        "IPv6"
    })
}

fn cluster_ips<'a>(spec: Field<'a>, addresses: Field<'a>) {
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
    addresses.items().skip(1).for_each(|it| it.shaped(&IP));
    if let Some(second) = addresses
        .items()
        .nth(1)
        .filter(|it| family(*it).is_some() && family(*it) == family(first))
    {
        second.refuse(
            "the two cluster IPs are of one family",
            "write one IPv4 and one IPv6 address",
        );
    }
    needs_dual_stack(spec, addresses);
}

fn ip_families<'a>(spec: Field<'a>, families: Field<'a>) {
    distinct(families.items(), "IP family");
    let addresses =
        std::iter::once(spec.get("clusterIP")).chain(spec.get("clusterIPs").items().skip(1));
    families
        .items()
        .for_each(|it| _ = it.among(&["IPv4", "IPv6"]));
    for (stated, address) in families.items().zip(addresses) {
        if let Some(actual) = family(address).filter(|it| stated.is_not(it)) {
            stated.refuse_with(
                address,
                "the address",
                format!("the cluster IP is {actual}"),
                format!("write `{actual}`"),
            );
        }
    }
    needs_dual_stack(spec, families);
}

fn needs_dual_stack(spec: Field, list: Field) {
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
