//! Repeats the CEL rules of the CRDs of the NodePool and the NodeClaim.

use crate::rules::prelude::*;
use crate::rules::shared::karpenter_labels::{
    AWS_DOMAIN, DOMAIN, NODE_POOL_LABEL, is_well_known, meant_label,
};
use crate::rules::shared::validator::Validator;
use crate::yaml::is_placeholder;

pub fn check_pool(spec: &Node, validator: &mut Validator) {
    let is_reserved_in_pool = |key: &str| is_reserved(key) || key == NODE_POOL_LABEL;
    for requirement in spec.items_at("template.spec.requirements") {
        check_requirement(requirement, is_reserved_in_pool, validator);
    }
    for label in spec.entries_at("template.metadata.labels") {
        if is_reserved_in_pool(&label.key) && !is_placeholder(&label.key) {
            validator.push(reserved_label(Draft::at_key(label, ""), &label.key));
        }
    }
    if spec.int_at("replicas").is_some() {
        // The CRD's scale subresource counts replicas in 32 bits.
        validator.within(spec.get("replicas"), 0..=i32::MAX.into());
        let limits = spec
            .entries_at("limits")
            .filter(|limit| limit.key != "nodes");
        for node in limits.chain(spec.get("weight")) {
            let message = format!("a pool with `replicas` takes no `{}`", node.key);
            validator.refuse(node, message, "remove it");
        }
    }
}

pub fn check_claim(spec: &Node, validator: &mut Validator) {
    for requirement in spec.items_at("requirements") {
        check_requirement(requirement, is_reserved, validator);
    }
}

/// The CRDs compare only the end of a domain, so they reserve `mykarpenter.sh` as well.
fn is_reserved(key: &str) -> bool {
    let domain = key.split('/').next().unwrap_or(key);
    let is_karpenters = domain.ends_with(DOMAIN) || domain.ends_with(AWS_DOMAIN);
    key == "kubernetes.io/hostname" || (is_karpenters && !is_well_known(key))
}

fn reserved_label(draft: Draft, key: &str) -> Draft {
    let help = match meant_label(key).filter(|meant| meant != NODE_POOL_LABEL) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "use a label in a domain of your own".into(),
    };
    let message = format!("Karpenter reserves the label `{key}`");
    Draft {
        message,
        help,
        ..draft
    }
}

fn check_requirement(
    requirement: &Node,
    is_reserved: impl Fn(&str) -> bool,
    validator: &mut Validator,
) {
    if let Some(node) = requirement.get("key")
        && let Some(key) = node.as_str().filter(|key| is_reserved(key))
    {
        validator.push(reserved_label(Draft::at(node, ""), key));
    }
    let values = requirement.items_at("values");
    let needed = requirement.int_at("minValues").unwrap_or(1).max(1) as usize;
    let is_number = |value: &Node| {
        value
            .as_str()
            .is_none_or(|text| text.parse::<i64>().is_ok_and(|number| number >= 0))
    };
    let demand = match requirement.str_at("operator") {
        _ if values.iter().any(|value| value.unknown) => return,
        Some("In") if values.len() < needed => format!("at least {}", counted(needed, "value")),
        Some("Gt" | "Lt" | "Gte" | "Lte") if values.len() != 1 || !is_number(&values[0]) => {
            "one value, a whole number that is not negative".into()
        }
        _ => return,
    };
    let message = format!("this requirement needs {demand}");
    validator.lacking(requirement, "values", message, "correct `values`");
}
