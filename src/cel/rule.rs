//! Evaluates one entry of a schema's `x-kubernetes-validations`.

use std::sync::OnceLock;

use super::evaluator::Evaluator;
use super::expression::{Expression, free_names};
use super::parse::compile;
use super::value::{Stop, Value};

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
    expression: OnceLock<Result<Option<Expression>, String>>,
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

    /// Evaluates the rule on the value that `value` gives, as for a new object. Gives `None` if
    /// there is no objection.
    pub fn evaluate(
        &self,
        evaluator: &mut Evaluator,
        value: impl FnOnce() -> Value,
    ) -> Option<Objection> {
        let expression = match self.expression.get_or_init(|| self.prepare()) {
            Ok(expression) => expression.as_ref()?,
            Err(why) => return Some(Objection::Skipped(why.clone())),
        };
        evaluator.bind("self", &value());
        evaluator.bind("oldSelf", &Value::Optional(None));
        Some(match evaluator.evaluate(expression).result {
            Ok(Value::Bool(true)) => return None,
            Ok(Value::Bool(false)) => Objection::Failed(self.message.clone()),
            Ok(_) => Objection::Skipped("it gives no boolean".into()),
            Err(Stop::Error(why)) => {
                Objection::Failed(Some(format!("the rule ends in an error: {why}")))
            }
            Err(Stop::Unknown) => {
                Objection::Skipped("it reads a value that is not known yet".into())
            }
            Err(Stop::Unsupported(why)) => Objection::Skipped(why),
            Err(Stop::TooCostly) => Objection::Skipped("it costs too much".into()),
        })
    }

    fn prepare(&self) -> Result<Option<Expression>, String> {
        let expression = compile(&self.text)?;
        let is_for_updates =
            !self.has_optional_old_self && free_names(&expression).contains(&"oldSelf");
        Ok((!is_for_updates).then_some(expression))
    }
}
