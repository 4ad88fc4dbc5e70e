//! Checks the CEL expressions of webhooks, admission policies and device selectors.
//!
//! An expression must parse, and may read only the variables that the server gives it. Its types
//! and its cost are not checked.

use rustc_hash::FxHashSet;

use super::syntax::QUALIFIED_NAME;
use crate::cel;
use crate::rules::shared::cel_functions::check_functions;
use crate::rules::shared::validator::{Field, distinct};
use crate::suggest::suggest_or_list;

/// The names that look like variables, and are CEL's types or the namespaces of its functions.
const PREDECLARED: &[&str] = &[
    "bool",
    "bytes",
    "double",
    "dyn",
    "int",
    "list",
    "map",
    "null_type",
    "optional_type",
    "string",
    "type",
    "uint",
    "format",
    "google",
    "ip",
    "jsonpatch",
    "kubernetes",
    "lists",
    "net",
    "optional",
    "sets",
    "strings",
    "JSONPatch",
    "Object",
];

/// What an expression may read.
#[derive(Clone)]
pub struct Inputs<'a> {
    pub names: Vec<&'static str>,
    /// The names of a policy's `variables`. This is `None` if some of them are unknown.
    pub variables: Option<FxHashSet<&'a str>>,
}

impl Inputs<'_> {
    /// Gives the inputs of an expression about an admission request.
    pub fn of_request(has_params: bool) -> Self {
        let mut names = vec![
            "object",
            "oldObject",
            "request",
            "namespaceObject",
            "authorizer",
        ];
        names.extend(has_params.then_some("params"));
        Inputs {
            names,
            variables: None,
        }
    }

    pub fn of_device() -> Self {
        Inputs {
            names: vec!["device"],
            variables: None,
        }
    }
}

/// Checks a required expression.
pub fn check_expression(field: Field, inputs: &Inputs) {
    let field = field.required();
    let Some(text) = field.text() else { return };
    if text.trim().is_empty() {
        field.refuse("the expression is blank", "write a CEL expression");
        return;
    }
    let expression = match cel::compile(text) {
        Ok(expression) => expression,
        Err(why) => {
            field.refuse(
                format!("the expression does not compile: {why}"),
                "correct the CEL expression",
            );
            return;
        }
    };
    let undeclared = cel::free_names(&expression)
        .into_iter()
        .find(|name| !inputs.names.contains(name) && !PREDECLARED.contains(name));
    if let Some(name) = undeclared {
        field.refuse(
            format!("the expression reads `{name}`, which does not exist here"),
            advice_on_variable(name, &inputs.names),
        );
        return;
    }
    if let Some(variables) = &inputs.variables
        && let Some(name) = cel::fields_read(&expression, "variables")
            .into_iter()
            .find(|name| !variables.contains(name))
    {
        field.refuse(
            format!("the policy has no variable `{name}` at this point"),
            "declare it under `variables`, before any variable that reads it",
        );
    }
    // Only device selectors have this macro.
    if !inputs.names.contains(&"device") && cel::unknown_function(&expression) == Some("cel.bind") {
        field.refuse(
            "the API server has no `cel.bind` here",
            "write the value out, or put it under a policy's `variables`",
        );
    }
    check_functions(field, &expression);
}

fn advice_on_variable(name: &str, declared: &[&str]) -> String {
    if !declared.contains(&"object") {
        return suggest_or_list(name, declared);
    }
    match name {
        "self" => "write `object`; `self` is for the rules of a CRD".into(),
        "oldSelf" => "write `oldObject`; `oldSelf` is for the rules of a CRD".into(),
        "params" => "only a policy with a `paramKind` has parameters".into(),
        "variables" => "write the value out; a match condition cannot read `variables`".into(),
        _ => suggest_or_list(name, declared),
    }
}

pub fn check_match_conditions(conditions: Field, has_params: bool) {
    let inputs = Inputs::of_request(has_params);
    conditions.at_most_items(64);
    distinct(conditions.each("name"), "condition name");
    for condition in conditions.items() {
        let name = condition.get("name").required();
        name.check_syntax(&QUALIFIED_NAME);
        check_expression(condition.get("expression"), &inputs);
    }
}
