//! Checks the objects that constrain pods from outside: PodDisruptionBudgets, LimitRanges,
//! ResourceQuotas and PriorityClasses.

use super::labels;
use super::resources::{self, CONTAINER_RESOURCE, COUNTED, check_not_above};
use super::syntax::check_share;
use crate::model::is_qualified_name;
use crate::rules::shared::validator::{Field, Syntax, distinct, syntax};

const LIMIT_TYPE: Syntax = syntax(
    "a type of limit",
    |type_name| {
        matches!(type_name, "Container" | "Pod" | "PersistentVolumeClaim")
            || (type_name.contains('/') && is_qualified_name(type_name))
    },
    "use `Container`, `Pod` or `PersistentVolumeClaim`",
);
const ANY_RESOURCE: Syntax = syntax(
    "a resource",
    |name| name == "storage" || is_quota_resource(name),
    "use `storage`, another of Kubernetes' own resources, or a name with a domain",
);
const QUOTA_RESOURCE: Syntax = syntax(
    "a resource that a quota can limit",
    is_quota_resource,
    "use a name such as `requests.cpu`, `limits.memory`, `pods` or `count/deployments.apps`",
);

const SCOPES: &[&str] = &[
    "Terminating",
    "NotTerminating",
    "BestEffort",
    "NotBestEffort",
    "PriorityClass",
    "CrossNamespacePodAffinity",
    "VolumeAttributesClass",
];
const SYSTEM_PRIORITIES: [(&str, i64); 2] = [
    ("system-cluster-critical", 2_000_000_000),
    ("system-node-critical", 2_000_001_000),
];

/// Gives the resource that a quota's key names, such as `cpu` for `requests.cpu` or `limits.cpu`.
fn resource_of_quota_key(name: &str) -> &str {
    name.strip_prefix("requests.")
        .or(name.strip_prefix("limits."))
        .unwrap_or(name)
}

fn is_quota_resource(name: &str) -> bool {
    is_qualified_name(name) && (name.contains('/') || is_standard_quota(name))
}

fn is_standard_quota(name: &str) -> bool {
    matches!(
        resource_of_quota_key(name),
        "cpu" | "memory" | "ephemeral-storage"
    ) || name == "requests.storage"
        || COUNTED.contains(&name)
        || name
            .strip_prefix("requests.")
            .unwrap_or(name)
            .starts_with("hugepages-")
}

pub fn check_disruption_budget(spec: Field) {
    if let Some(budget) = spec.at_most_one_of(&["minAvailable", "maxUnavailable"]) {
        check_share(budget);
    }
    labels::check_selector(spec.get("selector"));
    spec.get("unhealthyPodEvictionPolicy")
        .among(&["IfHealthyBudget", "AlwaysAllow"]);
}

pub fn check_limit_range(spec: Field) {
    distinct(spec.get("limits").each("type"), "type");
    for limit in spec.get("limits").items() {
        check_limit(limit);
    }
}

fn check_limit(limit: Field) {
    let kind = limit.get("type").required();
    kind.check_syntax(&LIMIT_TYPE);
    let maps = [
        "min",
        "defaultRequest",
        "default",
        "max",
        "maxLimitRequestRatio",
    ]
    .map(|key| limit.get(key));
    let [min, request, default, max, ratios] = maps;
    let names = if kind.is("Container") || kind.is("Pod") {
        &CONTAINER_RESOURCE
    } else {
        &ANY_RESOURCE
    };
    for entry in maps.into_iter().flat_map(Field::entries) {
        entry.key_shaped(names);
    }
    if kind.is("Pod") {
        for defaults in [request, default] {
            defaults.optional().forbid("with `type: Pod`");
        }
    }
    if kind.is("PersistentVolumeClaim")
        && min.lookup("storage").is_absent()
        && max.lookup("storage").is_absent()
    {
        kind.refuse(
            "a limit on claims bounds no storage",
            "add `min.storage` or `max.storage`",
        );
    }
    let rising = [
        (min, "minimum"),
        (request, "default request"),
        (default, "default limit"),
        (max, "maximum"),
    ];
    for (index, (lower, role)) in rising.into_iter().enumerate() {
        for low in lower.entries() {
            // It is enough to compare with the next stated value, which is in turn compared with
            // the one after it.
            let mut above = rising[index + 1..]
                .iter()
                .map(|(map, role)| (map.get(low.key()), role));
            if let Some((high, high_role)) = above.find(|(bound, _)| bound.is_set()) {
                check_not_above(low, role, high, high_role);
            }
        }
    }
    for stated in request
        .entries()
        .filter(|entry| !resources::may_overcommit(entry.key()))
    {
        // A container's default limit is its maximum, unless `default` states one.
        let own = default.get(stated.key());
        let other = if own.is_absent() && kind.is("Container") {
            max.get(stated.key())
        } else {
            own
        };
        if resources::differ(stated, other) {
            let message = format!(
                "the default request for `{}` must equal its default limit",
                stated.key()
            );
            stated.refuse_with(other, "the default limit", message, "write the same value");
        }
    }
    check_limit_ratios(ratios, min, max);
}

/// Checks that each `maxLimitRequestRatio` is at least 1, and at most `max` divided by `min`.
fn check_limit_ratios<'a>(ratios: Field<'a>, min: Field<'a>, max: Field<'a>) {
    for ratio in ratios.entries() {
        let Some(millis) = ratio.millis() else {
            continue;
        };
        let bounds = min
            .get(ratio.key())
            .millis()
            .zip(max.get(ratio.key()).millis());
        if millis < 1000 {
            ratio.refuse(
                "a limit cannot be below its request, so the ratio must be at least 1",
                "raise it",
            );
        } else if bounds.is_some_and(|(min, max)| millis as f64 / 1000.0 > max as f64 / min as f64)
        {
            ratio.refuse(
                "the ratio is above that of `max` to `min`",
                "lower it, or widen the bounds",
            );
        }
    }
}

pub fn check_resource_quota(spec: Field) {
    let hard = spec.get("hard");
    let expressions = spec.at("scopeSelector.matchExpressions");
    for entry in hard.entries() {
        entry.key_shaped(&QUOTA_RESOURCE);
        resources::check_amount(entry);
    }
    check_scopes(hard, spec.get("scopes").items());
    check_scopes(hard, expressions.each("scopeName").map(Field::required));
    for expression in expressions.items() {
        // Only the scopes that end in `Class` have values to compare. The others take only
        // `Exists`.
        let is_flag = expression
            .get("scopeName")
            .text()
            .is_some_and(|name| SCOPES.contains(&name) && !name.ends_with("Class"));
        labels::check_operator_and_values(
            expression,
            if is_flag {
                &["Exists"]
            } else {
                labels::SET_OPERATORS
            },
        );
    }
}

/// Checks that each scope applies to the resources in `hard`, and that no two scopes are opposites.
fn check_scopes<'a>(hard: Field<'a>, scopes: impl Iterator<Item = Field<'a>>) {
    let mut seen: Vec<&str> = Vec::new();
    for scope in scopes {
        let Some(name) = scope.among(SCOPES).filter(|name| !seen.contains(name)) else {
            continue;
        };
        if name == "VolumeAttributesClass" {
            scope.value_added_in(33);
        }
        let covers = |resource: &str| match name {
            "BestEffort" => resource == "pods",
            "VolumeAttributesClass" => {
                matches!(resource, "persistentvolumeclaims" | "requests.storage")
            }
            _ => resource == "pods" || matches!(resource_of_quota_key(resource), "cpu" | "memory"),
        };
        for entry in hard
            .entries()
            .filter(|entry| is_standard_quota(entry.key()) && !covers(entry.key()))
        {
            entry.refuse_key(
                format!("the scope `{name}` does not apply to `{}`", entry.key()),
                "give it a quota of its own",
            );
        }
        if let Some(opposite) = seen
            .iter()
            .find(|earlier| earlier.trim_start_matches("Not") == name.trim_start_matches("Not"))
        {
            scope.refuse(
                format!("no pod is both `{opposite}` and `{name}`"),
                "keep one of them",
            );
        }
        seen.push(name);
    }
}

pub fn check_priority_class(root: Field) {
    let name = root.at("metadata.name");
    let value = root.get("value");
    root.get("preemptionPolicy")
        .among(&["PreemptLowerPriority", "Never"]);
    let Some(text) = name.text() else { return };
    if !text.starts_with("system-") {
        value.within(i32::MIN.into()..=1_000_000_000);
        return;
    }
    let is_own = |(own, priority): &(&str, i64)| {
        *own == text && value.int_or(0).is_none_or(|stated| stated == *priority)
    };
    if !SYSTEM_PRIORITIES.iter().any(is_own) || root.get("globalDefault").is_true() {
        name.refuse(
            "names that start with `system-` are kept for Kubernetes' own classes",
            "choose another name",
        );
    }
}
