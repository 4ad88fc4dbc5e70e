//! Checks Services.
//!
//! Only the cluster knows which addresses and node ports are free and which IP families exist, so
//! those are not checked.

use super::addresses::{
    check_cidr_text, check_ip, check_one_of_each_family, check_reachable_ip, ip_family,
};
use super::labels;
use super::syntax::*;
use crate::model::{SUBDOMAIN_SYNTAX, is_dns_subdomain};
use crate::rules::shared::validator::{Field, Syntax, distinct, distinct_by, syntax};

const KUBELET_PORT: i64 = 10250;

const EXTERNAL_NAME: Syntax = syntax(
    "a host name",
    |name| is_dns_subdomain(name.strip_suffix('.').unwrap_or(name)),
    SUBDOMAIN_SYNTAX,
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
            "clusterIP" if field.is_not("None") => check_ip(field.optional()),
            "clusterIPs" => check_cluster_ips(spec, field),
            "ipFamilies" => check_ip_families(spec, field),
            "ipFamilyPolicy" => {
                field.among(&["SingleStack", "PreferDualStack", "RequireDualStack"]);
            }
            "externalIPs" => {
                for address in field.items() {
                    check_reachable_ip(address);
                }
            }
            "externalTrafficPolicy" => {
                field.optional().among(&["Cluster", "Local"]);
            }
            "internalTrafficPolicy" => {
                field.among(&["Cluster", "Local"]);
            }
            "trafficDistribution" => {
                let options = ["PreferClose", "PreferSameZone", "PreferSameNode"];
                if field
                    .since(31)
                    .among(&options)
                    .is_some_and(|option| option != "PreferClose")
                {
                    field.value_added_in(34);
                }
            }
            "healthCheckNodePort" => field.nonzero().within(PORTS),
            "loadBalancerClass" => field.check_syntax(&QUALIFIED_NAME),
            "loadBalancerSourceRanges" => {
                for range in field.items() {
                    check_source_ranges(range, range.text().into_iter());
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
    if ranges.is_blank()
        && let Some(text) = annotated_ranges
            .text()
            .filter(|text| !text.trim().is_empty())
    {
        check_source_ranges(annotated_ranges, text.split(','));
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

fn check_source_ranges<'a>(field: Field, ranges: impl Iterator<Item = &'a str>) {
    for range in ranges {
        check_cidr_text(field, range.trim());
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
            for port in ports.each("port") {
                if kind == "LoadBalancer" && port.int() == Some(KUBELET_PORT) {
                    let message = "a load balancer cannot expose the kubelet's port";
                    port.through(32).refuse(message, "choose another port");
                }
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
    if first.is("None") {
        addresses.at_most_items(1);
    } else {
        check_one_of_each_family(addresses);
    }
    for address in addresses.items().skip(1) {
        check_ip(address);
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
