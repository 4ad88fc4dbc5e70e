//! Checks validating and mutating admission policies, and their bindings.

use super::expressions::{Inputs, check_expression, check_match_conditions};
use super::labels;
use super::request_rules::{self, OPERATIONS};
use super::syntax::{DNS_NAME, PATH_SEGMENT, is_identifier};
use crate::cel::is_reserved;
use crate::model::names::{VALUE_SYNTAX, is_dns_subdomain, is_label_value, is_lettered_label};
use crate::rules::shared::validator::{Field, Syntax, distinct, syntax};

/// A request to delete has no object that could be changed.
const MUTABLE_OPERATIONS: &[&str] = &["CREATE", "UPDATE", "CONNECT", "*"];

const GROUP_VERSION: Syntax = syntax(
    "an API version",
    |text| {
        let (group, version) = text.split_once('/').unwrap_or(("", text));
        (group.is_empty() || is_dns_subdomain(group)) && is_lettered_label(version)
    },
    "write one such as `v1` or `example.com/v1`",
);
const KIND: Syntax = syntax(
    "a kind",
    |kind| is_lettered_label(&kind.to_lowercase()),
    "use letters and digits, starting with a letter",
);
const VARIABLE_NAME: Syntax = syntax(
    "a name for a CEL variable",
    |name| is_identifier(name) && !is_reserved(name),
    "use letters, digits and `_`, and no word that CEL reserves",
);
const MESSAGE: Syntax = syntax(
    "one line of text",
    |text| !text.trim().is_empty() && !text.trim().contains(['\n', '\r']),
    "put the message on one line",
);
const AUDIT_KEY: Syntax = syntax(
    "the key of an audit annotation",
    is_label_value,
    VALUE_SYNTAX,
);

pub fn check_validating_policy(spec: Field) {
    let spec = spec.required();
    let inputs = check_policy(spec, OPERATIONS);
    let validations = spec.get("validations");
    let annotations = spec.get("auditAnnotations");
    if annotations.is_blank() {
        validations.required_when("without `auditAnnotations`");
    }
    let mut of_message = inputs.clone();
    of_message.names.retain(|name| *name != "authorizer");
    for validation in validations.items() {
        check_expression(validation.get("expression"), &inputs);
        let message = validation.get("messageExpression").optional();
        check_expression(message, &of_message);
        validation.get("message").optional().check_syntax(&MESSAGE);
        let reason = validation.get("reason");
        reason.among(&["Forbidden", "Invalid", "RequestEntityTooLarge"]);
    }
    annotations.at_most_items(20);
    distinct(annotations.each("key"), "key");
    for annotation in annotations.items() {
        annotation.get("key").required().check_syntax(&AUDIT_KEY);
        let value = annotation.get("valueExpression");
        value.at_most_bytes(5 << 10);
        check_expression(value, &inputs);
    }
}

pub fn check_mutating_policy(spec: Field) {
    let spec = spec.required();
    let inputs = check_policy(spec, MUTABLE_OPERATIONS);
    let reinvocation = spec.get("reinvocationPolicy").required();
    reinvocation.among(&["Never", "IfNeeded"]);
    for mutation in spec.get("mutations").required().items() {
        let patches = [
            ("ApplyConfiguration", "applyConfiguration"),
            ("JSONPatch", "jsonPatch"),
        ];
        let chosen = mutation.check_union("patchType", &patches);
        check_expression(chosen.get("expression"), &inputs);
    }
}

/// Checks what both kinds of policy have, and gives what their expressions may read.
fn check_policy<'a>(spec: Field<'a>, operations: &[&str]) -> Inputs<'a> {
    spec.get("failurePolicy").among(&["Fail", "Ignore"]);
    let param_kind = spec.get("paramKind");
    if param_kind.is_set() {
        let api_version = param_kind.get("apiVersion").required();
        api_version.check_syntax(&GROUP_VERSION);
        param_kind.get("kind").required().check_syntax(&KIND);
    }
    let constraints = spec.get("matchConstraints");
    constraints.get("resourceRules").required();
    check_matched_resources(constraints, operations);
    let has_params = !param_kind.is_absent();
    check_match_conditions(spec.get("matchConditions"), has_params);
    let variables = spec.get("variables");
    let mut inputs = Inputs::of_request(has_params);
    inputs.names.push("variables");
    if !variables.is_unknown() && !variables.is_partial() {
        inputs.variables = Some(Default::default());
    }
    // Each variable may read those before it.
    for variable in variables.items() {
        check_expression(variable.get("expression"), &inputs);
        let name = variable.get("name").required();
        name.check_syntax(&VARIABLE_NAME);
        match (name.text(), &mut inputs.variables) {
            (Some(text), Some(known)) => {
                known.insert(text);
            }
            _ => inputs.variables = None,
        }
    }
    inputs
}

fn check_matched_resources(matched: Field, operations: &[&str]) {
    request_rules::check_filters(matched);
    for rule in matched.get("resourceRules").items() {
        request_rules::check_rule(rule, operations);
    }
    for rule in matched.get("excludeResourceRules").items() {
        request_rules::check_rule(rule, OPERATIONS);
    }
}

pub fn check_validating_binding(spec: Field) {
    let spec = spec.required();
    check_binding(spec, OPERATIONS);
    let actions = spec.get("validationActions").required();
    distinct(actions.items(), "action");
    for action in actions.items() {
        action.among(&["Deny", "Warn", "Audit"]);
    }
    if let Some(deny) = actions.items().find(|action| action.is("Deny"))
        && let Some(warn) = actions.items().find(|action| action.is("Warn"))
    {
        let message = "a binding cannot both `Deny` and `Warn`";
        warn.refuse_with(deny, "it denies here", message, "keep one of them");
    }
}

pub fn check_mutating_binding(spec: Field) {
    check_binding(spec.required(), MUTABLE_OPERATIONS);
}

fn check_binding(spec: Field, operations: &[&str]) {
    spec.get("policyName").required().check_syntax(&DNS_NAME);
    check_matched_resources(spec.get("matchResources"), operations);
    let Some(reference) = spec.get("paramRef").set() else {
        return;
    };
    let name = reference.get("name");
    let selector = reference.get("selector");
    if selector.is_absent() {
        name.required_when("without a `selector`");
    }
    selector.refuse_beside(name.optional());
    name.check_syntax(&PATH_SEGMENT);
    labels::check_selector(selector);
    let action = reference.get("parameterNotFoundAction").required();
    action.among(&["Allow", "Deny"]);
}
