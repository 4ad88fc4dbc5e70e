//! What constrains pods from outside: disruption budgets, limit ranges, quotas and priorities.

use super::field::{Field, Syntax, syntax};
use super::labels;
use super::lists::distinct;
use super::resources::{self, CONTAINER_RESOURCE, COUNTED, not_above};
use super::syntax::share;
use crate::model::is_qualified_name;

const LIMIT_TYPE: Syntax = syntax(
    "a type of limit",
    |it| {
        matches!(it, "Container" | "Pod" | "PersistentVolumeClaim")
            || (it.contains('/') && is_qualified_name(it))
    },
    "use `Container`, `Pod` or `PersistentVolumeClaim`",
);
const ANY_RESOURCE: Syntax = syntax(
    "a resource",
    |it| it == "storage" || is_quota_resource(it),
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

/// `requests.cpu` and `limits.cpu` without their first word.
fn bare(name: &str) -> &str {
    name.strip_prefix("requests.")
        .or(name.strip_prefix("limits."))
        .unwrap_or(name)
}

fn is_quota_resource(name: &str) -> bool {
    is_qualified_name(name) && (name.contains('/') || is_standard_quota(name))
}

fn is_standard_quota(name: &str) -> bool {
    matches!(bare(name), "cpu" | "memory" | "ephemeral-storage")
        || name == "requests.storage"
        || COUNTED.contains(&name)
        || name
            .strip_prefix("requests.")
            .unwrap_or(name)
            .starts_with("hugepages-")
}

pub fn disruption_budget(spec: Field) {
    spec.at_most_one_of(&["minAvailable", "maxUnavailable"])
        .and_then(share);
    labels::selector(spec.get("selector"));
    spec.get("unhealthyPodEvictionPolicy")
        .among(&["IfHealthyBudget", "AlwaysAllow"]);
}

pub fn limit_range(spec: Field) {
    distinct(spec.get("limits").each("type"), "type");
    spec.get("limits").items().for_each(limit);
}

fn limit(limit: Field) {
    let kind = limit.get("type").required();
    kind.shaped(&LIMIT_TYPE);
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
    maps.into_iter()
        .flat_map(Field::entries)
        .for_each(|it| it.key_shaped(names));
    if kind.is("Pod") {
        [request, default]
            .into_iter()
            .for_each(|it| it.optional().forbid("with `type: Pod`"));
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
            // The next value that is stated stands for those after it.
            let mut above = rising[index + 1..]
                .iter()
                .map(|(map, role)| (map.get(low.key()), role));
            if let Some((high, high_role)) = above.find(|(it, _)| it.is_set()) {
                not_above(low, role, high, high_role);
            }
        }
    }
    for stated in request
        .entries()
        .filter(|it| !resources::may_overcommit(it.key()))
    {
        // A container's default limit is its maximum, unless it is stated.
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

pub fn resource_quota(spec: Field) {
    let (hard, expressions) = (spec.get("hard"), spec.at("scopeSelector.matchExpressions"));
    for entry in hard.entries() {
        entry.key_shaped(&QUOTA_RESOURCE);
        resources::amount(entry);
    }
    scopes(hard, spec.get("scopes").items());
    scopes(hard, expressions.each("scopeName").map(Field::required));
    for expression in expressions.items() {
        // These scopes have no values to compare.
        let is_flag = expression
            .get("scopeName")
            .text()
            .is_some_and(|it| SCOPES.contains(&it) && !it.ends_with("Class"));
        labels::operator_and_values(
            expression,
            if is_flag {
                &["Exists"]
            } else {
                labels::SET_OPERATORS
            },
        );
    }
}

fn scopes<'a>(hard: Field<'a>, scopes: impl Iterator<Item = Field<'a>>) {
    let mut seen: Vec<&str> = Vec::new();
    for scope in scopes {
        let Some(name) = scope.among(SCOPES).filter(|it| !seen.contains(it)) else {
            continue;
        };
        let covers = |resource: &str| match name {
            "BestEffort" => resource == "pods",
            "VolumeAttributesClass" => {
                matches!(resource, "persistentvolumeclaims" | "requests.storage")
            }
            _ => resource == "pods" || matches!(bare(resource), "cpu" | "memory"),
        };
        for entry in hard
            .entries()
            .filter(|it| is_standard_quota(it.key()) && !covers(it.key()))
        {
            entry.refuse_key(
                format!("the scope `{name}` does not apply to `{}`", entry.key()),
                "give it a quota of its own",
            );
        }
        if let Some(opposite) = seen
            .iter()
            .find(|it| it.trim_start_matches("Not") == name.trim_start_matches("Not"))
        {
            scope.refuse(
                format!("no pod is both `{opposite}` and `{name}`"),
                "keep one of them",
            );
        }
        seen.push(name);
    }
}

pub fn priority_class(root: Field) {
    let (name, value) = (root.at("metadata.name"), root.get("value"));
    root.get("preemptionPolicy")
        .among(&["PreemptLowerPriority", "Never"]);
    let Some(text) = name.text() else { return };
    if !text.starts_with("system-") {
        return value.within(i32::MIN.into()..=1_000_000_000);
    }
    let is_own = |(own, priority): &(&str, i64)| {
        *own == text && value.int_or(0).is_none_or(|it| it == *priority)
    };
    if !SYSTEM_PRIORITIES.iter().any(is_own) || root.get("globalDefault").is_true() {
        name.refuse(
            "names that start with `system-` are kept for Kubernetes' own classes",
            "choose another name",
        );
    }
}
