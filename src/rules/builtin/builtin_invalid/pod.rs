//! A pod, alone or as the template of a controller.

use super::field::{Field, Syntax, syntax};
use super::lists::distinct;
use super::pod_parts::Pod;
use super::syntax::{DNS_LABEL, DNS_NAME, IP, QUALIFIED_NAME};
use super::{containers, labels, resources, scheduling, security, volumes};
use crate::model::{SUBDOMAIN_SYNTAX, is_dns_subdomain};

pub fn pod(root: Field) {
    check(&Pod {
        is_standalone: true,
        ..Pod::new(root, None)
    });
}

pub fn template<'a>(template: Field<'a>, claim_templates: Option<Field<'a>>) {
    labels::template_metadata(template.get("metadata"));
    check(&Pod::new(template, claim_templates));
}

const SEARCH_DOMAIN: Syntax = syntax(
    "a search domain",
    |it| {
        let name = it.strip_suffix('.').unwrap_or(it);
        // An underscore may start a label or stand inside it, and may not end it.
        let is_label = |label: &str| {
            let label = label.strip_prefix('_').unwrap_or(label);
            !label.starts_with('_') && is_dns_subdomain(&label.replace('_', "-"))
        };
        it == "." || (name.len() <= 253 && name.split('.').all(is_label))
    },
    SUBDOMAIN_SYNTAX,
);

const DELETION_COST: Syntax = syntax(
    "a deletion cost",
    |it| it.parse::<i32>().is_ok() && !it.starts_with('+') && (it == "0" || !it.starts_with('0')),
    "write a 32-bit integer in quotes, with no `+` or leading zero",
);

fn check(pod: &Pod) {
    let spec = pod.spec;
    containers::check(pod);
    volumes::check(pod);
    security::pod(pod);
    // A pod sets few of its forty fields, so this goes through those that it has.
    for field in spec.fields() {
        match field.key() {
            "restartPolicy" => _ = field.optional().among(&["Always", "OnFailure", "Never"]),
            "preemptionPolicy" => _ = field.among(&["PreemptLowerPriority", "Never"]),
            "dnsPolicy" => dns_policy(field, spec.get("dnsConfig")),
            "dnsConfig" => dns_config(field),
            "serviceAccountName" | "nodeName" | "priorityClassName" => {
                field.optional().shaped(&DNS_NAME)
            }
            "serviceAccount" if spec.get("serviceAccountName").is_blank() => {
                field.optional().shaped(&DNS_NAME)
            }
            "runtimeClassName" => field.shaped(&DNS_NAME),
            "hostname" | "subdomain" if !pod.is_stateful => field.optional().shaped(&DNS_LABEL),
            "activeDeadlineSeconds" => field.within(1..=i32::MAX.into()),
            "hostAliases" => field.items().for_each(host_alias),
            "ephemeralContainers" => field
                .optional()
                .forbid("in a manifest; `kubectl debug` adds them"),
            "readinessGates" => field
                .each("conditionType")
                .for_each(|it| it.required().shaped(&QUALIFIED_NAME)),
            "schedulingGates" => scheduling::gates(pod, field),
            "nodeSelector" => labels::labels(field),
            "affinity" => scheduling::affinity(pod, field),
            "tolerations" => field.items().for_each(scheduling::toleration),
            "topologySpreadConstraints" => scheduling::spread_constraints(pod, field),
            "resourceClaims" => resource_claims(field),
            "resources" => resources::of_pod(pod, field),
            "overhead" => resources::overhead(field),
            _ => {}
        }
    }
    let annotations = pod.metadata.get("annotations");
    annotations
        .get("controller.kubernetes.io/pod-deletion-cost")
        .shaped(&DELETION_COST);
    if annotations.get("kubernetes.io/config.mirror").is_set() {
        spec.get("nodeName").required_when("in a mirror pod");
    }
}

fn dns_policy<'a>(policy: Field<'a>, config: Field<'a>) {
    let policies = ["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"];
    if policy.optional().among(&policies) == Some("None") {
        config
            .get("nameservers")
            .required_when("with `dnsPolicy: None`");
    }
}

fn dns_config(config: Field) {
    let (servers, searches) = (config.get("nameservers"), config.get("searches"));
    servers.at_most_items(3);
    servers.items().for_each(|it| it.shaped(&IP));
    searches.at_most_items(32);
    searches.items().for_each(|it| it.shaped(&SEARCH_DOMAIN));
    // A space stands between each two.
    if searches
        .items()
        .filter_map(Field::text)
        .map(|it| it.len() + 1)
        .sum::<usize>()
        > 2049
    {
        searches.refuse(
            "the search domains have more than 2048 characters together",
            "remove some",
        );
    }
    config
        .get("options")
        .each("name")
        .for_each(|it| _ = it.required());
}

fn host_alias(alias: Field) {
    alias.get("ip").required().shaped(&IP);
    alias
        .get("hostnames")
        .items()
        .for_each(|it| it.shaped(&DNS_NAME));
}

fn resource_claims(claims: Field) {
    distinct(claims.each("name"), "claim name");
    for claim in claims.items() {
        claim.get("name").required().shaped(&DNS_LABEL);
        if let Some(source) = claim.one_of(&["resourceClaimName", "resourceClaimTemplateName"]) {
            source.shaped(&DNS_NAME);
        }
    }
}
