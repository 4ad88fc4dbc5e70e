//! Repeats the validation that Karpenter's controller makes of a NodePool which the API server has
//! accepted. A pool that fails it never becomes ready, and launches no node.

use rustc_hash::FxHashMap;

use crate::model::{VALUE_SYNTAX, is_label_value, is_qualified_name};
use crate::rules::prelude::*;
use crate::rules::shared::karpenter_labels::CAPACITY_TYPE_LABEL;
use crate::yaml::is_placeholder;

/// The providers that are known to add no capacity type of their own, by their node class's group.
const KNOWN_PROVIDERS: [&str; 3] = [
    "karpenter.k8s.aws",
    "eks.amazonaws.com",
    "karpenter.azure.com",
];

pub fn check(spec: &Node, out: &mut Drafts) {
    for label in spec.entries_at("template.metadata.labels") {
        let key = label.key.as_str();
        if !is_qualified_name(key) && !is_placeholder(key) {
            out.push(
                Draft::at_key(label, never_ready(&format!("`{key}` is no label")))
                    .help(VALUE_SYNTAX),
            );
        }
    }
    let Some(template) = spec.at("template.spec") else {
        return;
    };
    check_taints(template, out);
    let group = template.str_at("nodeClassRef.group");
    let is_known_provider = group.is_some_and(|group| KNOWN_PROVIDERS.contains(&group));
    for requirement in template.items_at("requirements") {
        check_syntax(requirement.get("key"), "label", is_qualified_name, out);
        let count_before = out.len();
        for value in requirement.items_at("values") {
            check_syntax(Some(value), "label value", is_label_value, out);
        }
        if is_known_provider && out.len() == count_before {
            check_known_values(requirement, out);
        }
    }
}

fn never_ready(cause: &str) -> String {
    format!("{cause}, so Karpenter never makes this pool ready")
}

fn check_syntax(node: Option<&Node>, what: &str, is_good: fn(&str) -> bool, out: &mut Drafts) {
    if let Some(node) = node
        && let Some(text) = node.as_str().filter(|text| !is_good(text))
    {
        out.push(
            Draft::at(node, never_ready(&format!("`{text}` is no {what}"))).help(VALUE_SYNTAX),
        );
    }
}

fn check_taints(template: &Node, out: &mut Drafts) {
    let mut seen = FxHashMap::default();
    for taint in template
        .items_at("taints")
        .iter()
        .chain(template.items_at("startupTaints"))
    {
        check_syntax(taint.get("key"), "taint key", is_qualified_name, out);
        let is_value = |text: &str| text.is_empty() || is_qualified_name(text);
        check_syntax(taint.get("value"), "taint value", is_value, out);
        if let Some(node) = taint.get("key")
            && let Some((key, effect)) = node.as_str().zip(taint.str_at("effect"))
            && let Some(earlier) = seen.insert((key, effect), node)
        {
            let message = never_ready(&format!("the taint `{key}:{effect}` is given twice"));
            let help = "keep one; `taints` and `startupTaints` count as one list";
            out.push(
                Draft::at(node, message)
                    .related_to(earlier, "also here")
                    .help(help),
            );
        }
    }
}

/// Checks a requirement on a label that has only a few values. Karpenter passes over the values
/// that it does not know, as long as enough others are left.
fn check_known_values(requirement: &Node, out: &mut Drafts) {
    let known: &[&str] = match requirement.str_at("key") {
        Some(CAPACITY_TYPE_LABEL) => &["on-demand", "reserved", "spot"],
        Some("karpenter.k8s.aws/instance-tenancy") => &["dedicated", "default"],
        _ => return,
    };
    if requirement.str_at("operator") != Some("In") {
        return;
    }
    let values = requirement.items_at("values");
    let is_wrong = |value: &&Node| value.as_str().is_some_and(|text| !known.contains(&text));
    let left = values.len() - values.iter().filter(is_wrong).count();
    let needed = requirement.int_at("minValues").unwrap_or(1).max(1) as usize;
    for value in values.iter().filter(is_wrong) {
        let text = value.as_str().unwrap_or_default();
        let cause = format!("no node has the value `{text}` for this label");
        let draft = if left < needed {
            Draft::at(value, never_ready(&cause))
        } else {
            Draft::at(value, format!("{cause}, so Karpenter uses only the others"))
                .severity(Warning)
        };
        out.push(draft.help(suggest_or_list(text, known)));
    }
}
