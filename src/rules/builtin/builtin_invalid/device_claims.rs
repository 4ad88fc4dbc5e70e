//! Checks how devices such as GPUs are asked for: DeviceClasses, ResourceClaims and their
//! templates.

use rustc_hash::FxHashSet;

use super::devices::{EFFECTS, is_attribute_name};
use super::expressions::{Inputs, check_expression};
use super::syntax::{DNS_LABEL, DNS_NAME, DRIVER_NAME, LABEL_KEY, LABEL_VALUE};
use super::{labels, resources};
use crate::rules::shared::validator::{Field, Syntax, distinct, syntax};

/// Most lists of a claim or a class have this limit.
const MOST_ITEMS: usize = 32;

const FULL_ATTRIBUTE: Syntax = syntax(
    "an attribute with its domain",
    |name| name.contains('/') && is_attribute_name(name),
    "write one such as `gpu.example.com/model`",
);
const EXTENDED_RESOURCE: Syntax = syntax(
    "an extended resource",
    resources::is_extended,
    "write a name with your own domain, such as `example.com/gpu`",
);

pub fn check_class(spec: Field) {
    check_selectors(spec.get("selectors"));
    check_configurations(spec.get("config"));
    let resource = spec.get("extendedResourceName").since(36);
    resource.check_syntax(&EXTENDED_RESOURCE);
}

pub fn check_claim_template(spec: Field) {
    labels::check_claim_metadata(spec.get("metadata"));
    check_claim(spec.get("spec"));
}

pub fn check_claim(spec: Field) {
    let devices = spec.get("devices");
    let requests = devices.get("requests");
    check_named_requests(requests, MOST_ITEMS);
    for request in requests.items() {
        let exact = request.get("exactly");
        let alternatives = request.get("firstAvailable");
        if alternatives.is_blank() {
            check_request(exact.required_when("without `firstAvailable`"));
        }
        alternatives.optional().refuse_beside(exact);
        check_named_requests(alternatives, 8);
        for alternative in alternatives.items() {
            check_request(alternative);
        }
    }
    let constraints = devices.get("constraints");
    constraints.at_most_items(MOST_ITEMS);
    for constraint in constraints.items() {
        check_constraint(constraint);
    }
    let configurations = devices.get("config");
    check_configurations(configurations);
    let names = request_names(requests);
    for holder in constraints.items().chain(configurations.items()) {
        check_references(holder.get("requests"), names.as_ref());
    }
}

fn check_named_requests(requests: Field, most: usize) {
    requests.at_most_items(most);
    distinct(requests.each("name"), "request name");
    for name in requests.each("name") {
        name.required().check_syntax(&DNS_LABEL);
    }
}

fn check_request(request: Field) {
    let class = request.get("deviceClassName").required();
    class.check_syntax(&DNS_NAME);
    check_selectors(request.get("selectors"));
    let count = request.get("count").nonzero();
    let mode = request.get("allocationMode").optional();
    if mode.among(&["ExactCount", "All"]) == Some("All") {
        count.forbid("with `allocationMode: All`");
    } else {
        count.at_least(1);
    }
    for toleration in request.get("tolerations").items() {
        toleration.get("key").optional().check_syntax(&LABEL_KEY);
        toleration.get("effect").optional().among(EFFECTS);
        let value = toleration.get("value").optional();
        let operator = toleration.get("operator").optional();
        if operator.among(&["Equal", "Exists"]) == Some("Exists") {
            value.forbid("with `operator: Exists`");
        } else {
            value.check_syntax(&LABEL_VALUE);
        }
    }
}

fn check_constraint(constraint: Field) {
    let same = constraint.get("matchAttribute");
    let different = constraint.get("distinctAttribute");
    same.check_syntax(&FULL_ATTRIBUTE);
    if different.is_absent() {
        same.required();
    } else if same.is_absent() {
        different.check_syntax(&FULL_ATTRIBUTE);
    }
}

/// Gives each `REQUEST` and `REQUEST/ALTERNATIVE` of a claim, if all of them are known.
fn request_names(requests: Field) -> Option<FxHashSet<String>> {
    if requests.is_unknown() || requests.is_partial() {
        return None;
    }
    let mut names = FxHashSet::default();
    for request in requests.items() {
        let name = request.get("name").text()?;
        let alternatives = request.get("firstAvailable");
        if alternatives.is_unknown() {
            return None;
        }
        for alternative in alternatives.each("name") {
            names.insert(format!("{name}/{}", alternative.text()?));
        }
        names.insert(name.into());
    }
    Some(names)
}

fn check_references(references: Field, names: Option<&FxHashSet<String>>) {
    references.at_most_items(MOST_ITEMS);
    distinct(references.items(), "request");
    for reference in references.items() {
        if let Some((text, names)) = reference.text().zip(names)
            && !names.contains(text)
        {
            reference.refuse(
                format!("the claim has no request `{text}`"),
                "name one of `requests`, or an alternative as `REQUEST/ALTERNATIVE`",
            );
        }
    }
}

fn check_selectors(selectors: Field) {
    selectors.at_most_items(MOST_ITEMS);
    for selector in selectors.items() {
        let expression = selector.at("cel.expression");
        expression.at_most_bytes(10 << 10);
        check_expression(expression, &Inputs::of_device());
    }
}

fn check_configurations(configurations: Field) {
    configurations.at_most_items(MOST_ITEMS);
    for opaque in configurations.each("opaque").map(Field::required) {
        opaque.get("driver").required().check_syntax(&DRIVER_NAME);
        opaque.get("parameters").required_map();
    }
}
