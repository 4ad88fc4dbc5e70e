//! Checks FlowSchemas and PriorityLevelConfigurations, which share out the API server's capacity.

use super::request_rules::check_wildcard_list;
use super::syntax::{DNS_LABEL, DNS_NAME};
use crate::rules::shared::validator::{Field, Syntax, syntax};

/// The name of the server's own flow schema and priority level for requests that never wait.
const EXEMPT: &str = "exempt";
const VERBS: &[&str] = &[
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
    "proxy",
    "*",
];

const URL_PATTERN: Syntax = syntax(
    "a pattern of URL paths",
    |path| {
        let fixed = path.strip_suffix("/*").unwrap_or(path);
        path == "*"
            || (path.starts_with('/') && !path.contains("//") && !fixed.contains([' ', '*']))
    },
    "start it with `/`, leave out spaces and `//`, and use `*` only as the last segment",
);

pub fn check_flow_schema(root: Field) {
    let spec = root.get("spec");
    let precedence = spec.get("matchingPrecedence").nonzero();
    precedence.within(1..=10_000);
    if precedence.int() == Some(1) && root.at("metadata.name").is_not(EXEMPT) {
        precedence.refuse(
            "the precedence 1 is kept for the schema named `exempt`",
            "write 2 or more",
        );
    }
    if let Some(method) = spec.get("distinguisherMethod").set() {
        let method_type = method.get("type").required();
        method_type.among(&["ByUser", "ByNamespace"]);
    }
    let level = spec.at("priorityLevelConfiguration.name").required();
    level.check_syntax(&DNS_NAME);
    for rule in spec.get("rules").items() {
        for subject in rule.get("subjects").required().items() {
            check_subject(subject);
        }
        let of_resources = rule.get("resourceRules");
        let of_urls = rule.get("nonResourceRules");
        if of_urls.is_blank() {
            of_resources.required_when("without `nonResourceRules`");
        }
        for resource_rule in of_resources.items() {
            check_resource_rule(resource_rule);
        }
        for url_rule in of_urls.items() {
            check_verbs(url_rule);
            for pattern in check_wildcard_list(url_rule.get("nonResourceURLs")).items() {
                pattern.check_syntax(&URL_PATTERN);
            }
        }
    }
}

fn check_subject(subject: Field) {
    let kinds = [
        ("ServiceAccount", "serviceAccount"),
        ("User", "user"),
        ("Group", "group"),
    ];
    let chosen = subject.check_union("kind", &kinds);
    let name = chosen.get("name").required();
    if chosen.key() == "serviceAccount" {
        if name.is_not("*") {
            name.check_syntax(&DNS_NAME);
        }
        chosen.get("namespace").required().check_syntax(&DNS_LABEL);
    }
}

fn check_verbs(rule: Field) {
    for verb in check_wildcard_list(rule.get("verbs")).items() {
        verb.among(VERBS);
    }
}

fn check_resource_rule(rule: Field) {
    check_verbs(rule);
    check_wildcard_list(rule.get("apiGroups"));
    check_wildcard_list(rule.get("resources"));
    let namespaces = rule.get("namespaces");
    if rule.get("clusterScope").is_off() {
        namespaces.required_when("without `clusterScope: true`");
    }
    for namespace in check_wildcard_list(namespaces.optional()).items() {
        if namespace.is_not("*") {
            namespace.check_syntax(&DNS_LABEL);
        }
    }
}

pub fn check_priority_level(root: Field) {
    let spec = root.get("spec");
    let name = root.at("metadata.name");
    let level_type = spec.get("type").required();
    let limited = spec.get("limited");
    let exempt = spec.get("exempt");
    match level_type.among(&["Limited", "Exempt"]) {
        Some("Exempt") => {
            if name.is_not(EXEMPT) {
                level_type.refuse(
                    "only the level named `exempt` may have `type: Exempt`",
                    "write `Limited`",
                );
            }
            limited.forbid("with `type: Exempt`");
            check_shares(exempt);
        }
        Some(_) => {
            if name.is(EXEMPT) {
                level_type.refuse(
                    "the level named `exempt` must have `type: Exempt`",
                    "choose another name",
                );
            }
            exempt.forbid("with `type: Limited`");
            check_limited(limited.required_when("with `type: Limited`"));
        }
        None => {}
    }
}

fn check_shares(level: Field) {
    level.get("nominalConcurrencyShares").at_least(0);
    level.get("lendablePercent").within(0..=100);
}

fn check_limited(limited: Field) {
    check_shares(limited);
    let shares = limited.get("nominalConcurrencyShares");
    // In `v1beta3`, zero stands for the default.
    if shares.int() == Some(0) && limited.object().api_version().ends_with("/v1") {
        shares.value_added_in(30);
    }
    limited.get("borrowingLimitPercent").at_least(0);
    let response = limited.get("limitResponse");
    let queuing = response.get("queuing");
    match response.get("type").required().among(&["Queue", "Reject"]) {
        Some("Reject") => queuing.forbid("with `type: Reject`"),
        Some(_) if queuing.is_absent() => {
            queuing.required_when("with `type: Queue`");
        }
        _ => check_queuing(queuing),
    }
}

fn check_queuing(queuing: Field) {
    let queues = queuing.get("queues");
    let hand = queuing.get("handSize");
    queuing.get("queueLengthLimit").nonzero().at_least(1);
    queues.nonzero().within(1..=10_000_000);
    hand.nonzero().at_least(1);
    // The server puts its default in place of a zero.
    let effective = |field: Field, default| match field.int_or(0)? {
        0 => Some(default),
        stated => (stated > 0).then_some(stated),
    };
    let Some((queue_count, hand_size)) = effective(queues, 64).zip(effective(hand, 8)) else {
        return;
    };
    let blamed = hand.set().unwrap_or(queues);
    if hand_size > queue_count {
        blamed.refuse(
            format!("a `handSize` of {hand_size} is more than the {queue_count} `queues`"),
            "lower `handSize`, or raise `queues`",
        );
    } else if (queue_count as f64).log2() * hand_size as f64 > 60.0 {
        // The server deals a flow its queues from 60 bits of a hash.
        blamed.refuse(
            format!(
                "the server cannot deal a `handSize` of {hand_size} from {queue_count} `queues`"
            ),
            "lower one of them",
        );
    }
}
