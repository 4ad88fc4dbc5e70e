//! Where a pod may run: affinity, tolerations, spread constraints and gates.

use super::field::Field;
use super::labels;
use super::lists::{distinct, distinct_by};
use super::pod_parts::Pod;
use super::syntax::{DNS_LABEL, DNS_NAME, LABEL_KEY, LABEL_VALUE, QUALIFIED_NAME};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn gates(pod: &Pod, gates: Field) {
    distinct(gates.each("name"), "scheduling gate");
    gates
        .each("name")
        .for_each(|it| it.required().shaped(&QUALIFIED_NAME));
    if pod.is_standalone && gates.is_filled() {
        pod.spec
            .get("nodeName")
            .optional()
            .forbid("while the pod has `schedulingGates`");
    }
}

pub fn affinity(pod: &Pod, affinity: Field) {
    let of_node = affinity.get("nodeAffinity");
    if let Some(selector) = of_node.get(REQUIRED).set() {
        for term in selector.get("nodeSelectorTerms").required().items() {
            node_term(term);
            // The server lets a preferred term have any values.
            let values = term
                .get("matchExpressions")
                .each("values")
                .flat_map(Field::items);
            values.for_each(|it| it.shaped(&LABEL_VALUE));
        }
    }
    of_node
        .get(PREFERRED)
        .items()
        .for_each(|it| node_term(weighted(it).get("preference")));
    for of_pods in [affinity.get("podAffinity"), affinity.get("podAntiAffinity")] {
        of_pods
            .get(REQUIRED)
            .items()
            .for_each(|it| pod_term(pod, it));
        of_pods
            .get(PREFERRED)
            .items()
            .for_each(|it| pod_term(pod, weighted(it).get("podAffinityTerm")));
    }
}

fn weighted(term: Field) -> Field {
    term.get("weight").required().within(1..=100);
    term
}

fn node_term(term: Field) {
    for expression in term.get("matchExpressions").items() {
        expression.get("key").required().shaped(&LABEL_KEY);
        labels::operator_and_values(
            expression,
            &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"],
        );
    }
    for expression in term.get("matchFields").items() {
        expression.get("key").required().among(&["metadata.name"]);
        labels::operator_and_values(expression, &["In", "NotIn"]);
        expression.get("values").at_most_items(1);
        expression
            .get("values")
            .items()
            .for_each(|it| it.shaped(&DNS_NAME));
    }
}

fn pod_term(pod: &Pod, term: Field) {
    term.get("topologyKey").required().shaped(&LABEL_KEY);
    labels::selector(term.get("labelSelector"));
    labels::selector(term.get("namespaceSelector"));
    term.get("namespaces")
        .items()
        .for_each(|it| it.shaped(&DNS_LABEL));
    let (same, different) = (
        matched_keys(pod, term),
        label_keys(term, "mismatchLabelKeys"),
    );
    let different: rustc_hash::FxHashSet<_> = different.items().filter_map(Field::text).collect();
    for key in same
        .items()
        .filter(|it| it.text().is_some_and(|key| different.contains(key)))
    {
        key.refuse(
            format!("`{}` is in `mismatchLabelKeys` too", key.written()),
            "keep it in one of the lists",
        );
    }
}

/// A list of the pod's own labels, which the server adds to the `labelSelector` beside it.
fn label_keys<'a>(holder: Field<'a>, list: &'a str) -> Field<'a> {
    let keys = holder.get(list).optional();
    keys.items().for_each(|it| it.shaped(&LABEL_KEY));
    if holder.get("labelSelector").is_absent() {
        keys.forbid("without a `labelSelector`");
    }
    keys
}

/// The selector may test each of these keys only once, and in a Pod the server's own test counts.
fn matched_keys<'a>(pod: &Pod, holder: Field<'a>) -> Field<'a> {
    let (keys, selector) = (
        label_keys(holder, "matchLabelKeys"),
        holder.get("labelSelector"),
    );
    for (key, text) in keys.items().filter_map(|it| Some((it, it.text()?))) {
        let is_added = pod.is_standalone
            && pod
                .metadata
                .get("labels")
                .entries()
                .any(|it| it.key() == text);
        let expressions = selector
            .get("matchExpressions")
            .each("key")
            .filter(|it| it.is(text))
            .count();
        if usize::from(is_added)
            + usize::from(selector.get("matchLabels").get(text).is_set())
            + expressions
            > 1
        {
            key.refuse(
                format!("the `labelSelector` already tests `{text}`"),
                "keep it in one of the two",
            );
        }
    }
    keys
}

pub fn toleration(toleration: Field) {
    let [key, operator, value, effect] =
        ["key", "operator", "value", "effect"].map(|key| toleration.get(key));
    key.optional().shaped(&LABEL_KEY);
    operator.optional().among(&["Equal", "Exists"]);
    match operator.text_or("Equal") {
        Some("Exists") => value.optional().forbid("with `operator: Exists`"),
        Some("Equal") => {
            key.required_when("unless `operator` is `Exists`");
            value.shaped(&LABEL_VALUE);
        }
        _ => {}
    }
    effect
        .optional()
        .among(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
    if effect.is_not("NoExecute") {
        toleration
            .get("tolerationSeconds")
            .forbid("without `effect: NoExecute`");
    }
}

pub fn spread_constraints(pod: &Pod, constraints: Field) {
    let identities = constraints.items().filter_map(|it| {
        let key = it.get("topologyKey").filled()?;
        Some((key, (key.text()?, it.get("whenUnsatisfiable").text()?)))
    });
    distinct_by(identities, "topology key");
    for constraint in constraints.items() {
        constraint.get("maxSkew").required().at_least(1);
        constraint.get("topologyKey").required();
        constraint.get("minDomains").at_least(1);
        let action = constraint
            .get("whenUnsatisfiable")
            .required()
            .among(&["DoNotSchedule", "ScheduleAnyway"]);
        if action == Some("ScheduleAnyway") {
            constraint.get("minDomains").forbid("with `ScheduleAnyway`");
        }
        for key in ["nodeAffinityPolicy", "nodeTaintsPolicy"] {
            constraint.get(key).among(&["Honor", "Ignore"]);
        }
        labels::selector(constraint.get("labelSelector"));
        matched_keys(pod, constraint);
    }
}
