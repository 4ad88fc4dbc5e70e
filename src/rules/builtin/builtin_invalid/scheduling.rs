//! Checks where and when a pod may run: affinity, tolerations, spread constraints and scheduling
//! gates.

use super::labels;
use super::pod_parts::Pod;
use super::syntax::{DNS_LABEL, DNS_NAME, LABEL_KEY, LABEL_VALUE, QUALIFIED_NAME};
use crate::rules::shared::validator::{Field, distinct, distinct_by};

pub const TAINT_EFFECTS: &[&str] = &["NoSchedule", "PreferNoSchedule", "NoExecute"];
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn check_gates(pod: &Pod, gates: Field) {
    distinct(gates.each("name"), "scheduling gate");
    for name in gates.each("name") {
        name.required().check_syntax(&QUALIFIED_NAME);
    }
    if pod.is_standalone && gates.is_filled() {
        pod.spec
            .get("nodeName")
            .optional()
            .forbid("while the pod has `schedulingGates`");
    }
}

pub fn check_affinity(pod: &Pod, affinity: Field) {
    let of_node = affinity.get("nodeAffinity");
    if let Some(selector) = of_node.get(REQUIRED).set() {
        check_node_selector(selector);
    }
    for term in of_node.get(PREFERRED).items() {
        check_node_term(check_weight(term).get("preference"));
    }
    for of_pods in [affinity.get("podAffinity"), affinity.get("podAntiAffinity")] {
        for term in of_pods.get(REQUIRED).items() {
            check_pod_term(pod, term);
        }
        for term in of_pods.get(PREFERRED).items() {
            check_pod_term(pod, check_weight(term).get("podAffinityTerm"));
        }
    }
}

/// Checks the terms that a node must meet. Unlike those of a preferred term, their values must be
/// label values.
pub fn check_node_selector(selector: Field) {
    for term in selector.get("nodeSelectorTerms").required().items() {
        check_node_term(term);
        for values in term.get("matchExpressions").each("values") {
            for value in values.since(33).items() {
                value.check_syntax(&LABEL_VALUE);
            }
        }
    }
}

/// Checks the weight of a preferred term, and gives the term back.
fn check_weight(term: Field) -> Field {
    term.get("weight").required().within(1..=100);
    term
}

fn check_node_term(term: Field) {
    for expression in term.get("matchExpressions").items() {
        expression.get("key").required().check_syntax(&LABEL_KEY);
        labels::check_operator_and_values(
            expression,
            &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"],
        );
    }
    for expression in term.get("matchFields").items() {
        expression.get("key").required().among(&["metadata.name"]);
        labels::check_operator_and_values(expression, &["In", "NotIn"]);
        expression.get("values").at_most_items(1);
        for name in expression.get("values").items() {
            name.check_syntax(&DNS_NAME);
        }
    }
}

fn check_pod_term(pod: &Pod, term: Field) {
    term.get("topologyKey").required().check_syntax(&LABEL_KEY);
    labels::check_selector(term.get("labelSelector"));
    labels::check_selector(term.get("namespaceSelector"));
    for namespace in term.get("namespaces").items() {
        namespace.check_syntax(&DNS_LABEL);
    }
    let term = term.since(31);
    let same = check_matched_keys(pod, term);
    let different = check_label_keys(term, "mismatchLabelKeys");
    let different: rustc_hash::FxHashSet<_> = different.items().filter_map(Field::text).collect();
    for key in same
        .items()
        .filter(|listed_key| listed_key.text().is_some_and(|key| different.contains(key)))
    {
        key.refuse(
            format!("`{}` is in `mismatchLabelKeys` too", key.written()),
            "keep it in one of the lists",
        );
    }
}

/// Checks and gives a list of keys of the pod's own labels. The server adds those labels to the
/// `labelSelector` beside the list.
fn check_label_keys<'a>(holder: Field<'a>, list: &'a str) -> Field<'a> {
    let keys = holder.get(list).optional();
    for key in keys.items() {
        key.check_syntax(&LABEL_KEY);
    }
    if holder.get("labelSelector").is_absent() {
        keys.forbid("without a `labelSelector`");
    }
    keys
}

/// Checks and gives `matchLabelKeys`. The selector may test each of these keys only once. In a Pod
/// object, the test that the server adds counts as one.
fn check_matched_keys<'a>(pod: &Pod, holder: Field<'a>) -> Field<'a> {
    let keys = check_label_keys(holder, "matchLabelKeys");
    let selector = holder.get("labelSelector");
    for (key, text) in keys.items().filter_map(|key| Some((key, key.text()?))) {
        let is_added = pod.is_standalone
            && pod
                .metadata
                .get("labels")
                .entries()
                .any(|label| label.key() == text);
        if usize::from(is_added) + count_tests(selector, text) > 1 {
            refuse_tested_key(key);
        }
    }
    keys
}

/// Counts the requirements of a selector that are about one label.
fn count_tests<'a>(selector: Field<'a>, label: &'a str) -> usize {
    let keys = selector.get("matchExpressions").each("key");
    let is_matched = selector.get("matchLabels").get(label).is_set();
    usize::from(is_matched) + keys.filter(|key| key.is(label)).count()
}

fn refuse_tested_key(key: Field) {
    key.refuse(
        format!("the `labelSelector` already tests `{}`", key.written()),
        "keep it in one of the two",
    );
}

pub fn check_toleration(toleration: Field) {
    let [key, operator, value, effect] =
        ["key", "operator", "value", "effect"].map(|key| toleration.get(key));
    key.optional().check_syntax(&LABEL_KEY);
    operator.optional().among(&["Equal", "Exists"]);
    match operator.text_or("Equal") {
        Some("Exists") => value.optional().forbid("with `operator: Exists`"),
        Some("Equal") => {
            key.required_when("unless `operator` is `Exists`");
            value.check_syntax(&LABEL_VALUE);
        }
        _ => {}
    }
    effect.optional().among(TAINT_EFFECTS);
    if effect.is_not("NoExecute") {
        toleration
            .get("tolerationSeconds")
            .forbid("without `effect: NoExecute`");
    }
}

pub fn check_spread_constraints(pod: &Pod, constraints: Field) {
    let identities = constraints.items().filter_map(|constraint| {
        let key = constraint.get("topologyKey").filled()?;
        Some((
            key,
            (key.text()?, constraint.get("whenUnsatisfiable").text()?),
        ))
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
        labels::check_selector(constraint.get("labelSelector"));
        check_matched_keys(pod, constraint.since(34));
        check_unmerged_keys(constraint.through(33));
    }
}

/// Checks the `matchLabelKeys` of a spread constraint for the releases that do not add them to the
/// selector. There the selector may not test them at all.
fn check_unmerged_keys(constraint: Field) {
    for key in check_label_keys(constraint, "matchLabelKeys").items() {
        if let Some(text) = key.text()
            && count_tests(constraint.get("labelSelector"), text) > 0
        {
            refuse_tested_key(key);
        }
    }
}
