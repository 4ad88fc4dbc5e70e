//! Evaluates one entry of a schema's `x-kubernetes-validations`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use cel::objects::OptionalValue;
use cel::{ExecutionError, IdedExpr, Value};

use super::syntax::{compile, escape, free_names};
use super::{budget, library};
use crate::yaml::Node;

/// Why a rule did not pass.
pub enum Objection {
    /// The rule failed. This holds the message to show, if there is one.
    Failed(Option<String>),
    /// The rule could not be decided. This holds the reason.
    Skipped(String),
}

pub struct Rule {
    text: String,
    message: Option<String>,
    pub field_path: Option<String>,
    has_optional_old_self: bool,
    /// The expression is compiled on first use. It is `None` for a rule that only applies to
    /// updates.
    expression: OnceLock<Result<Option<IdedExpr>, String>>,
}

impl Rule {
    pub fn read(entry: &serde_json::Value) -> Option<Rule> {
        let text = |key: &str| entry[key].as_str().map(String::from);
        Some(Rule {
            text: text("rule")?,
            message: text("message"),
            field_path: text("fieldPath"),
            has_optional_old_self: entry["optionalOldSelf"] == true,
            expression: OnceLock::new(),
        })
    }

    /// Gives the text of the expression on one line.
    pub fn summary(&self) -> String {
        self.text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Evaluates the rule on `node`, and gives `None` if there is no objection. `value` gives
    /// `node` as CEL sees it.
    pub fn evaluate(&self, value: impl FnOnce() -> Value, node: &Node) -> Option<Objection> {
        let skipped = |why: String| Some(Objection::Skipped(why));
        let failed = |message| Some(Objection::Failed(message));
        let expression = match self.expression.get_or_init(|| self.prepare()) {
            Ok(expression) => expression.as_ref()?,
            Err(why) => return skipped(why.clone()),
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let mut context = library::CONTEXT.new_inner_scope();
            context.add_variable_from_value("self", value());
            context
                .add_variable_from_value("oldSelf", Value::Opaque(Arc::new(OptionalValue::none())));
            context.resolve(expression)
        }));
        match outcome {
            _ if budget::is_spent() => skipped("it costs too much".into()),
            Ok(Ok(Value::Bool(true))) => None,
            _ if reads_unknown(node, &self.text) => {
                skipped("it reads a value that is not known yet".into())
            }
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
            Ok(Err(ExecutionError::FunctionError { function, message }))
                if function == library::REFUSAL =>
            {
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

/// Tells whether `node` holds a placeholder under a field that the rule names.
fn reads_unknown(node: &Node, rule: &str) -> bool {
    let is_named =
        |entry: &&Node| rule.contains(escape(&entry.key).as_str()) || !rule.contains("self.");
    if node.is_map() {
        node.entries().filter(is_named).any(Node::holds_unknown)
            || rule.contains("self[") && node.holds_unknown()
    } else {
        node.holds_unknown()
    }
}
