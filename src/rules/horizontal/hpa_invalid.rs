//! Repeats the API server's validation of an HPA, also for the HPA that KEDA builds from a
//! ScaledObject.

use crate::model::{
    LABEL_SYNTAX, SCALE_TO_ZERO_GATE, is_dns_label, is_path_segment, is_qualified_name,
};
use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;

pub static RULE: Rule = Rule {
    id: "hpa-invalid",
    severity: Error,
    summary: "The API server's own validation refuses the HPA",
    why: "Beyond the schema, the server checks the replica range, the target and the ranges under \
          `behavior`. It also checks that each metric has the one source and the one value that its type \
          needs: a metric of type `Pods`, for example, needs `pods` and an `averageValue`. KEDA copies a \
          ScaledObject's `behavior` into the HPA that it builds, so a mistake in it gets that HPA refused. \
          `minReplicas: 0` needs a feature gate, and is only a warning if you state neither that gate nor \
          `kubernetes-version`.",
    example: &[
        HPA,
        "
-  minReplicas: 12
+  minReplicas: 2",
    ],
    checks: &[
        Check::Admission(&[Kind::Hpa], check),
        Check::Alone(&[Kind::ScaledObject], check_hpa_built_by_keda),
    ],
};

/// Checks `minReplicas: 0`. It needs an Object or External metric, because only a metric that does
/// not come from the pods can bring a workload back from zero.
fn check_scale_to_zero(subject: &Subject, spec: &Node, zero: &Node, validator: &mut Validator) {
    let outlives_pods = |metric: &Node| {
        metric.unknown || matches!(metric.str_at("type"), Some("Object" | "External"))
    };
    if !spec.items_at("metrics").iter().any(outlives_pods) {
        validator.refuse(
            zero,
            "`minReplicas` must be at least 1",
            "write 1, or scale to zero with KEDA",
        );
    } else if subject.cluster.scales_to_zero != Some(true) {
        let help = format!(
            "write 1, or pass `--feature-gates {SCALE_TO_ZERO_GATE}=true` if the API server has it on"
        );
        let is_known = subject.cluster.scales_to_zero.is_some()
            || (subject.cluster.kubernetes.is_some() && !subject.is_newer_than_bundled_schemas());
        let draft = Draft::at(
            zero,
            format!("`minReplicas: 0` needs the feature gate {SCALE_TO_ZERO_GATE}"),
        );
        let remedy = format!(
            "turn the gate on, and set `feature-gates: {{{SCALE_TO_ZERO_GATE}: true}}` in .vpalint.yaml"
        );
        validator.push(
            draft
                .help(help)
                .with_common_remedy(remedy)
                .severity_if(!is_known, Warning),
        );
    }
}

const POSITIVE: std::ops::RangeInclusive<i64> = 1..=i64::MAX;
/// Lists each type of metric with the field that holds its source.
const SOURCES: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

fn check(subject: &Subject, out: &mut Drafts) {
    let validator = &mut Validator::new(subject, ApiServer, out);
    let Some(spec) = validator.required(&subject.object.node, "spec") else {
        return;
    };
    let min = spec.get("minReplicas");
    let max = validator.required(spec, "maxReplicas");
    match min.filter(|min| min.as_int() == Some(0)) {
        Some(zero) => check_scale_to_zero(subject, spec, zero, validator),
        None => validator.within(min, POSITIVE),
    }
    validator.within(max, POSITIVE);
    if let Some((min, max)) = min.zip(max)
        && let Some(min_count) = min.as_int()
        && let Some(max_count) = max.as_int()
        && (1..min_count).contains(&max_count)
    {
        validator.push(
            Draft::at(max, "`maxReplicas` is below `minReplicas`")
                .related_to(min, "the minimum")
                .help("raise the maximum, or lower the minimum"),
        );
    }
    if let Some(target) = validator.required(spec, "scaleTargetRef") {
        check_reference(validator, target);
        let has_group = target.get("apiVersion").is_some_and(|api_version| {
            api_version
                .as_str()
                .is_none_or(|text| text.contains('/') && !text.starts_with('/'))
        });
        if !has_group
            && target.get("kind").is_some_and(|kind_node| {
                kind_node
                    .as_str()
                    .is_some_and(|kind| kind != "ReplicationController")
            })
        {
            validator.lacking(
                target,
                "apiVersion",
                "the target's `apiVersion` must name its API group",
                "write `apiVersion: apps/v1`, or the group and version of its kind",
            );
        }
    }
    validator.within(spec.get("targetCPUUtilizationPercentage"), POSITIVE);
    for item in spec.items_at("metrics") {
        check_metric(validator, item);
    }
    for direction in spec
        .entries_at("behavior")
        .filter(|direction| direction.is_map())
    {
        // KEDA leaves an empty list out of the HPA that it builds, so `scaling_rules` must not
        // refuse one.
        if let Some(empty) = direction
            .get("policies")
            .filter(|list| list.items().is_empty())
        {
            validator.refuse(
                empty,
                "`policies` needs at least one entry",
                "remove it to get the defaults",
            );
        }
        check_scaling_rules(validator, direction);
    }
}

/// Checks the `behavior` that KEDA copies from a ScaledObject into its HPA.
fn check_hpa_built_by_keda(subject: &Subject, out: &mut Drafts) {
    let mut refused = Drafts::new();
    let validator = &mut Validator::new(subject, ApiServer, &mut refused);
    let directions = subject
        .object
        .node
        .entries_at("spec.advanced.horizontalPodAutoscalerConfig.behavior");
    for direction in directions.filter(|direction| direction.is_map()) {
        check_scaling_rules(validator, direction);
    }
    // The ScaledObject itself is accepted, so these findings name no refuser.
    out.extend(refused.into_iter().map(|draft| Draft {
        message: format!(
            "the API server refuses the HPA that KEDA builds: {}",
            draft.message
        ),
        refuser: None,
        ..draft
    }));
}

/// Requires a field whose value can be one segment of a URL path.
fn require_path_segment(validator: &mut Validator, parent: &Node, key: &str) {
    let node = validator.required(parent, key);
    validator.check_syntax(
        node,
        &format!("a valid `{key}`"),
        is_path_segment,
        "leave out `/` and `%`",
    );
}

fn check_reference(validator: &mut Validator, reference: &Node) {
    require_path_segment(validator, reference, "kind");
    require_path_segment(validator, reference, "name");
    validator.check_syntax(
        reference.get("apiVersion"),
        "a group and a version",
        |api_version| api_version.matches('/').count() < 2,
        "write `group/version`",
    );
}

fn check_metric(validator: &mut Validator, metric: &Node) {
    let stated = validator.required(metric, "type");
    validator.among(stated, &SOURCES.map(|(name, _)| name));
    let Some((name, key)) = SOURCES
        .into_iter()
        .find(|(name, _)| stated.and_then(Node::as_str) == Some(name))
    else {
        return;
    };
    let Some(source) = validator.required(metric, key) else {
        return;
    };
    for other in SOURCES
        .iter()
        .filter(|(_, other)| *other != key)
        .filter_map(|(_, other)| metric.get(other))
    {
        validator.refuse(
            other,
            format!("a metric of type {name} takes no `{}`", other.key),
            "give each source a metric of its own",
        );
    }
    match key {
        "resource" => {
            validator.required(source, "name");
        }
        "containerResource" => {
            let resource = validator.required(source, "name");
            let container = validator.required(source, "container");
            validator.check_syntax(
                resource,
                "a resource of a container",
                is_container_resource,
                "use `cpu` or `memory`",
            );
            validator.check_syntax(container, "a container name", is_dns_label, LABEL_SYNTAX);
        }
        _ => {
            if let Some(identifier) = validator.required(source, "metric") {
                require_path_segment(validator, identifier, "name");
            }
        }
    }
    if key == "object"
        && let Some(object) = validator.required(source, "describedObject")
    {
        check_reference(validator, object);
    }
    if let Some(node) = validator.required(source, "target") {
        check_target(validator, node, key);
    }
}

fn is_container_resource(name: &str) -> bool {
    let is_standard =
        matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with("hugepages-");
    is_qualified_name(name)
        && (is_standard
            || (name.contains('/')
                && (name.contains("kubernetes.io/") || !name.starts_with("requests."))))
}

fn check_target(validator: &mut Validator, target: &Node, source: &str) {
    let stated = validator.required(target, "type");
    validator.among(stated, &["Utilization", "Value", "AverageValue"]);
    validator.within(target.get("averageUtilization"), POSITIVE);
    for node in ["value", "averageValue"]
        .iter()
        .filter_map(|key| target.get(key))
    {
        if Quantity::of(node).is_some_and(|quantity| !quantity.is_positive()) {
            validator.refuse(node, format!("`{}` must be positive", node.key), "raise it");
        }
    }
    let keys: &[&str] = match source {
        "pods" => &["averageValue"],
        "object" | "external" => &["value", "averageValue"],
        _ => &["averageUtilization", "averageValue"],
    };
    match keys
        .iter()
        .filter_map(|key| target.get(key))
        .collect::<Vec<_>>()[..]
    {
        [] => validator.lacking(
            target,
            keys[0],
            format!("the target of this metric needs {}", listed(keys, "or")),
            "set the value to scale toward",
        ),
        [first, second] if source != "object" && !first.is_masked() => {
            validator.refuse(
                second,
                format!("a target takes {}, and not both", listed(keys, "or")),
                "keep the one that `type` names",
            );
        }
        _ => {}
    }
}

fn check_scaling_rules(validator: &mut Validator, rules: &Node) {
    validator.within(rules.get("stabilizationWindowSeconds"), 0..=3600);
    validator.among(rules.get("selectPolicy"), &["Max", "Min", "Disabled"]);
    for policy in rules.items_at("policies") {
        let [stated, value, period] =
            ["type", "value", "periodSeconds"].map(|key| validator.required(policy, key));
        validator.among(stated, &["Pods", "Percent"]);
        validator.within(value, POSITIVE);
        validator.within(period, 1..=1800);
    }
}
