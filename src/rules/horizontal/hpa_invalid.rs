//! Repeats the API server's validation of an HPA, also for the HPA that KEDA builds from a
//! ScaledObject.

use crate::model::{
    LABEL_SYNTAX, Releases, SCALE_TO_ZERO_GATE, is_dns_label, is_path_segment, is_qualified_name,
};
use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;

pub static RULE: Rule = Rule {
    id: "hpa-invalid",
    severity: Error,
    summary: "The API server's own validation refuses the HPA",
    why: "Beyond the schema, the API server checks the replica range, the target and the ranges \
          under `behavior`. Each metric must have the one source and the one value that its type \
          needs: a metric of type `Pods`, for example, needs `pods` and an `averageValue`. The \
          rule also checks a ScaledObject's `behavior`, which KEDA copies into the HPA that it \
          builds. Before Kubernetes 1.37, `minReplicas: 0` needs the feature gate HPAScaleToZero. \
          That finding is a warning if nothing states the gate or the Kubernetes release. Before \
          1.34 the server accepts a target without an API group, but the HPA cannot find that \
          target, so the finding is a warning there.",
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

/// The releases in which the gate for `minReplicas: 0` is off by default.
const NEEDS_GATE_FOR_ZERO: Releases = Releases::through(36);
/// The releases that validate the `apiVersion` of a reference.
const CHECKS_API_VERSION: Releases = Releases::since(34);
/// The releases that keep `tolerance`, and so validate it.
const KEEPS_TOLERANCE: Releases = Releases::since(35);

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
        let message = format!("`minReplicas: 0` needs the feature gate {SCALE_TO_ZERO_GATE}");
        let draft = Draft::at(zero, message).help(help);
        let draft = match subject.cluster.scales_to_zero {
            Some(_) => Some(draft),
            None => draft.only_in(NEEDS_GATE_FOR_ZERO, subject.cluster),
        };
        let remedy = format!(
            "turn the gate on, and set `feature-gates: {{{SCALE_TO_ZERO_GATE}: true}}` in .vpalint.yaml"
        );
        if let Some(draft) = draft {
            validator.push(draft.with_common_remedy(remedy));
        }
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
        check_target_group(subject, target, validator);
    }
    validator.within(spec.get("targetCPUUtilizationPercentage"), POSITIVE);
    for item in spec.items_at("metrics") {
        check_metric(subject, validator, item);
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
        check_scaling_rules(subject, validator, direction);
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
        check_scaling_rules(subject, validator, direction);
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
}

fn check_api_version(validator: &mut Validator, reference: &Node) {
    validator.check_syntax(
        reference.get("apiVersion"),
        "a group and a version",
        |api_version| api_version.matches('/').count() < 2,
        "write `group/version`",
    );
}

/// Checks the `apiVersion` of the HPA's target. A server that accepts a wrong one leaves the HPA
/// unable to find its target, so the finding is a warning there.
fn check_target_group(subject: &Subject, target: &Node, validator: &mut Validator) {
    let findings_before = validator.out.len();
    check_api_version(validator, target);
    let has_group = target.get("apiVersion").is_some_and(|api_version| {
        api_version
            .as_str()
            .is_none_or(|text| text.contains('/') && !text.starts_with('/'))
    });
    let needs_group = target
        .str_at("kind")
        .is_some_and(|kind| kind != "ReplicationController");
    if needs_group && !has_group {
        validator.lacking(
            target,
            "apiVersion",
            "the target's `apiVersion` must name its API group",
            "write `apiVersion: apps/v1`, or the group and version of its kind",
        );
    }
    let running = subject.cluster.kubernetes_releases();
    if CHECKS_API_VERSION.covers(running) {
        return;
    }
    for draft in validator.out.split_off(findings_before) {
        let message = format!(
            "{}; Kubernetes {running} accepts the HPA, which then cannot find its target",
            draft.message
        );
        let draft = Draft { message, ..draft };
        validator.out.push(draft.severity(Warning).discards_value());
    }
}

fn check_metric(subject: &Subject, validator: &mut Validator, metric: &Node) {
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
        if CHECKS_API_VERSION.covers(subject.cluster.kubernetes_releases()) {
            check_api_version(validator, object);
        }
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

fn check_scaling_rules(subject: &Subject, validator: &mut Validator, rules: &Node) {
    if let Some(tolerance) = rules.get("tolerance")
        && Quantity::of(tolerance).is_some_and(|quantity| quantity.is_negative())
        && let Some(draft) = Draft::at(tolerance, "`tolerance` may not be negative")
            .help("write a share of the target, such as `50m` for 5%")
            .only_in(KEEPS_TOLERANCE, subject.cluster)
    {
        validator.push(draft);
    }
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
