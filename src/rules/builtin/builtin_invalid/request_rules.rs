//! Checks the rules by which webhooks and admission policies choose the requests that they see.

use rustc_hash::FxHashMap;

use super::labels;
use super::syntax::PATH_SEGMENT;
use crate::rules::shared::validator::{Field, distinct};

pub const OPERATIONS: &[&str] = &["CREATE", "UPDATE", "DELETE", "CONNECT", "*"];

/// Checks the fields that stand beside the rules, in a webhook as in a policy.
pub fn check_filters(holder: Field) {
    holder.get("matchPolicy").among(&["Equivalent", "Exact"]);
    labels::check_selector(holder.get("namespaceSelector"));
    labels::check_selector(holder.get("objectSelector"));
}

/// Checks a rule that may name these operations.
pub fn check_rule(rule: Field, operations: &[&str]) {
    for operation in check_wildcard_list(rule.get("operations")).items() {
        operation.among(operations);
    }
    check_wildcard_list(rule.get("apiGroups"));
    for version in check_wildcard_list(rule.get("apiVersions")).items() {
        refuse_empty_item(version);
    }
    check_resources(rule.get("resources").required());
    rule.get("scope").among(&["Cluster", "Namespaced", "*"]);
    let names = rule.get("resourceNames");
    distinct(names.items(), "name");
    for name in names.items() {
        name.check_syntax(&PATH_SEGMENT);
    }
}

/// Checks and gives a required list in which `*` must stand alone.
pub fn check_wildcard_list(list: Field) -> Field {
    refuse_beside_others(list, "*");
    list.required()
}

fn refuse_beside_others(list: Field, wildcard: &str) {
    if list.items().len() > 1
        && let Some(item) = list.items().find(|item| item.is(wildcard))
    {
        item.refuse(
            format!("`{wildcard}` must be the only item of `{}`", list.key()),
            format!("remove the others, or `{wildcard}`"),
        );
    }
}

fn refuse_empty_item(item: Field) {
    if item.is("") {
        item.refuse(
            format!("an item of `{}` cannot be empty", item.key()),
            "write a name or `*`",
        );
    }
}

/// Refuses a resource that a wildcard in the list already covers. The server notices that only in
/// some orders, and so does this.
fn check_resources(resources: Field) {
    if resources.items().any(|item| item.is("*/*")) {
        refuse_beside_others(resources, "*/*");
        return;
    }
    let mut earlier = FxHashMap::default();
    let mut last_plain = None;
    for item in resources.items() {
        refuse_empty_item(item);
        let Some(text) = item.filled().and_then(Field::text) else {
            continue;
        };
        let Some((resource, subresource)) = text.split_once('/') else {
            last_plain = Some(item);
            continue;
        };
        for pattern in [(resource, "*"), ("*", subresource)] {
            if let Some(&wildcard) = earlier.get(&pattern) {
                refuse_covered(item, wildcard);
            }
        }
        earlier.insert((resource, subresource), item);
    }
    if let Some(item) = last_plain.filter(|item| item.is_not("*"))
        && let Some(wildcard) = resources.items().find(|item| item.is("*"))
    {
        refuse_covered(item, wildcard);
    }
}

fn refuse_covered<'a>(item: Field<'a>, wildcard: Field<'a>) {
    let message = format!(
        "`{}` cannot follow `{}`, which covers it",
        item.written(),
        wildcard.written()
    );
    item.refuse_with(wildcard, "the wildcard", message, "keep one of them");
}
