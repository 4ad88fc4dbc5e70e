//! Checks a pod, whether it is a Pod object or the template of a controller.

use super::addresses::check_ip;
use super::pod_parts::Pod;
use super::syntax::{DNS_LABEL, DNS_NAME, QUALIFIED_NAME};
use super::{containers, labels, resources, scheduling, security, volumes};
use crate::model::{SUBDOMAIN_SYNTAX, is_dns_subdomain};
use crate::rules::shared::validator::{Field, Syntax, distinct, syntax};

pub fn check_pod(root: Field) {
    check_restart_policy(root);
    check_spec(&Pod {
        is_standalone: true,
        ..Pod::new(root, None)
    });
}

pub fn check_template<'a>(template: Field<'a>, claim_templates: Option<Field<'a>>) {
    labels::check_template_metadata(template.get("metadata"));
    check_restart_policy(template);
    check_spec(&Pod::new(template, claim_templates));
}

/// This check stands apart because every release makes it, even on the template of a StatefulSet.
fn check_restart_policy(holder: Field) {
    let policy = holder.at("spec.restartPolicy").optional();
    policy.among(&["Always", "OnFailure", "Never"]);
}

const OLD_SEARCH_DOMAIN: Syntax = syntax(
    "a search domain before Kubernetes 1.33",
    |domain| is_dns_subdomain(domain.strip_suffix('.').unwrap_or(domain)),
    SUBDOMAIN_SYNTAX,
);
const SEARCH_DOMAIN: Syntax = syntax(
    "a search domain",
    |domain| {
        let name = domain.strip_suffix('.').unwrap_or(domain);
        // An underscore may start a label or stand inside it, and may not end it.
        let is_label = |label: &str| {
            let label = label.strip_prefix('_').unwrap_or(label);
            !label.starts_with('_') && is_dns_subdomain(&label.replace('_', "-"))
        };
        domain == "." || (name.len() <= 253 && name.split('.').all(is_label))
    },
    SUBDOMAIN_SYNTAX,
);

const DELETION_COST: Syntax = syntax(
    "a deletion cost",
    |cost| {
        cost.parse::<i32>().is_ok()
            && !cost.starts_with('+')
            && (cost == "0" || !cost.starts_with('0'))
    },
    "write a 32-bit integer in quotes, with no `+` or leading zero",
);

fn check_spec(pod: &Pod) {
    let spec = pod.spec;
    containers::check(pod);
    volumes::check(pod);
    security::check_pod(pod);
    // A pod sets few of its forty fields, so this loop visits only those that are written.
    for field in spec.fields() {
        match field.key() {
            "preemptionPolicy" => {
                field.among(&["PreemptLowerPriority", "Never"]);
            }
            "dnsPolicy" => check_dns_policy(field, spec.get("dnsConfig")),
            "dnsConfig" => check_dns_config(field),
            "serviceAccountName" | "nodeName" | "priorityClassName" => {
                field.optional().check_syntax(&DNS_NAME)
            }
            "serviceAccount" if spec.get("serviceAccountName").is_blank() => {
                field.optional().check_syntax(&DNS_NAME)
            }
            "runtimeClassName" => field.check_syntax(&DNS_NAME),
            "hostname" | "subdomain" if !pod.is_stateful => {
                field.optional().check_syntax(&DNS_LABEL)
            }
            "activeDeadlineSeconds" => field.within(1..=i32::MAX.into()),
            "hostAliases" => {
                for alias in field.items() {
                    check_host_alias(alias);
                }
            }
            "ephemeralContainers" => field
                .optional()
                .forbid("in a manifest; `kubectl debug` adds them"),
            "readinessGates" => {
                for condition_type in field.each("conditionType") {
                    condition_type.required().check_syntax(&QUALIFIED_NAME);
                }
            }
            "schedulingGates" => scheduling::check_gates(pod, field),
            "nodeSelector" => labels::check_labels(field),
            "affinity" => scheduling::check_affinity(pod, field),
            "tolerations" => {
                for toleration in field.items() {
                    scheduling::check_toleration(toleration);
                }
            }
            "topologySpreadConstraints" => scheduling::check_spread_constraints(pod, field),
            "resourceClaims" => check_resource_claims(field.since(34)),
            "resources" => resources::check_pod(pod, field.since(34)),
            "hostnameOverride" => check_hostname_override(spec, field.since(35)),
            "overhead" => resources::check_overhead(field),
            _ => {}
        }
    }
    let annotations = pod.metadata.get("annotations");
    annotations
        .get("controller.kubernetes.io/pod-deletion-cost")
        .check_syntax(&DELETION_COST);
    if annotations.get("kubernetes.io/config.mirror").is_set() {
        spec.get("nodeName").required_when("in a mirror pod");
    }
}

fn check_hostname_override<'a>(spec: Field<'a>, name: Field<'a>) {
    name.check_syntax(&DNS_NAME);
    name.at_most_bytes(64);
    for flag in ["hostNetwork", "setHostnameAsFQDN"].map(|key| spec.get(key)) {
        if flag.is_true() {
            name.refuse_beside(flag);
        }
    }
}

fn check_dns_policy<'a>(policy: Field<'a>, config: Field<'a>) {
    let policies = ["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"];
    if policy.optional().among(&policies) == Some("None") {
        config
            .get("nameservers")
            .required_when("with `dnsPolicy: None`");
    }
}

fn check_dns_config(config: Field) {
    let servers = config.get("nameservers");
    let searches = config.get("searches");
    servers.at_most_items(3);
    for server in servers.items() {
        check_ip(server);
    }
    searches.at_most_items(32);
    for domain in searches.items() {
        domain.through(32).check_syntax(&OLD_SEARCH_DOMAIN);
        domain.since(33).check_syntax(&SEARCH_DOMAIN);
    }
    // The limit counts a space between each two domains. This sum has one after the last too.
    let length: usize = searches
        .items()
        .filter_map(Field::text)
        .map(|domain| domain.len() + 1)
        .sum();
    if length > 2049 {
        searches.refuse(
            "the search domains have more than 2048 characters together",
            "remove some",
        );
    }
    for name in config.get("options").each("name") {
        name.required();
    }
}

fn check_host_alias(alias: Field) {
    check_ip(alias.get("ip").required());
    for host_name in alias.get("hostnames").items() {
        host_name.check_syntax(&DNS_NAME);
    }
}

fn check_resource_claims(claims: Field) {
    distinct(claims.each("name"), "claim name");
    for claim in claims.items() {
        claim.get("name").required().check_syntax(&DNS_LABEL);
        if let Some(source) = claim.one_of(&["resourceClaimName", "resourceClaimTemplateName"]) {
            source.check_syntax(&DNS_NAME);
        }
    }
}
