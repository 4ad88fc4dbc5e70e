//! `x-kubernetes-validations`

mod budget;
mod library;
mod network;
mod quantity;
mod syntax;
mod value;

pub use syntax::{compile, free_names, static_error};

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use cel::objects::OptionalValue;
use cel::{ExecutionError, IdedExpr, Value};

use super::fault::{Fault, Problem};
use super::shape::{Shape, Shapes};
use crate::yaml::{Node, Step};

pub struct CelRule {
    text: String,
    message: Option<String>,
    field_path: Option<String>,
    has_optional_old_self: bool,
    /// `None` for a rule that only judges updates.
    expression: OnceLock<Result<Option<IdedExpr>, String>>,
}

pub struct RuleSite<'a> {
    pub path: Vec<Step>,
    pub node: &'a Node,
    pub shape: &'a Shape,
}

/// As on the server, a value that breaks its schema is not put to its rules.
pub(super) fn check(shapes: &Shapes, sites: Vec<RuleSite>, faults: &mut Vec<Fault>) {
    let mut found = Vec::new();
    budget::refill();
    for site in sites.iter().filter(|site| !faults.iter().any(|fault| fault.path.starts_with(&site.path))) {
        let value = OnceLock::new();
        for rule in &site.shape.rules {
            let Some(problem) = rule.problem(
                || value.get_or_init(|| value::of(site.node, Some(site.shape), shapes)).clone(),
                site.node,
            ) else {
                continue;
            };
            let keys = rule
                .field_path
                .iter()
                .flat_map(|path| path.split('.').skip(1))
                .map(|key| Step::Key(key.into()));
            let inner: Vec<Step> = keys.collect();
            found.push(match site.node.descend(&inner) {
                Some(field) => Fault::new(&[&site.path[..], &inner].concat(), field, problem),
                None => Fault::new(&site.path, site.node, problem),
            });
        }
    }
    faults.extend(found);
}

impl CelRule {
    pub(super) fn read(entry: &serde_json::Value) -> Option<CelRule> {
        let text = |key: &str| entry[key].as_str().map(String::from);
        Some(CelRule {
            text: text("rule")?,
            message: text("message"),
            field_path: text("fieldPath"),
            has_optional_old_self: entry["optionalOldSelf"] == true,
            expression: OnceLock::new(),
        })
    }

    fn problem(&self, value: impl FnOnce() -> Value, node: &Node) -> Option<Problem> {
        let rule = || self.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let skipped = |why: String| Some(Problem::CelSkipped { rule: rule(), why });
        let failed = |message| Some(Problem::CelFailed { rule: rule(), message });
        let expression = match self.expression.get_or_init(|| self.prepare()) {
            Ok(expression) => expression.as_ref()?,
            Err(why) => return skipped(why.clone()),
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let mut context = library::CONTEXT.new_inner_scope();
            context.add_variable_from_value("self", value());
            context.add_variable_from_value("oldSelf", Value::Opaque(Arc::new(OptionalValue::none())));
            context.resolve(expression)
        }));
        match outcome {
            _ if budget::is_spent() => skipped("it costs too much".into()),
            Ok(Ok(Value::Bool(true))) => None,
            _ if reads_unknown(node, &self.text) => skipped("it reads a value that is not known yet".into()),
            Ok(Ok(Value::Bool(false))) => failed(self.message.clone()),
            // The server refuses an object on which a rule ends in one of these.
            Ok(Err(ExecutionError::NoSuchKey(key))) => {
                failed(Some(format!("the rule needs `{key}`, which is not set")))
            }
            Ok(Err(
                error @ (ExecutionError::DivisionByZero(_)
                | ExecutionError::RemainderByZero(_)
                | ExecutionError::IndexOutOfBounds(_)),
            )) => failed(Some(error.to_string())),
            Ok(Err(ExecutionError::FunctionError { function, message })) if function == library::REFUSAL => {
                failed(Some(message))
            }
            Ok(Err(error)) => skipped(error.to_string()),
            Ok(Ok(_)) | Err(_) => skipped("it gives no boolean".into()),
        }
    }

    fn prepare(&self) -> Result<Option<IdedExpr>, String> {
        let mut expression = compile(&self.text)?;
        if !self.has_optional_old_self && free_names(&expression).contains(&"oldSelf") {
            return Ok(None);
        }
        budget::meter(&mut expression);
        library::redirect(&mut expression);
        Ok(Some(expression))
    }
}

/// Whether a placeholder lies in the value, under a field that the rule names.
fn reads_unknown(node: &Node, rule: &str) -> bool {
    let is_named =
        |entry: &&Node| rule.contains(value::escape(&entry.key).as_str()) || !rule.contains("self.");
    if node.is_map() {
        node.entries().filter(is_named).any(Node::holds_unknown)
            || rule.contains("self[") && node.holds_unknown()
    } else {
        node.holds_unknown()
    }
}
