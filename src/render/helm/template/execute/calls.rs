//! Calls functions from a template.
//!
//! `and`, `or`, `include` and `tpl` are implemented here, because they evaluate template code
//! themselves. All others are passed on to `functions`.

use smallvec::SmallVec;

use super::definition::Definition;
use super::executor::{Executor, Frame};
use crate::render::helm::template::failure::{Failure, FailureKind, Outcome, mistake};
use crate::render::helm::template::functions::{Call, Written};
use crate::render::helm::template::parse::SyntaxError;
use crate::render::helm::template::print::to_text;
use crate::render::helm::template::text::Text;
use crate::render::helm::template::tree::Expr;
use crate::render::helm::template::value::{Data, Map, Value};

impl<'a> Executor<'a> {
    pub(super) fn prepare_call<'c>(
        &'c mut self,
        name: &'c str,
        arguments: &'c [Value<'a>],
    ) -> Call<'c, 'a> {
        Call {
            name,
            arguments,
            written: &[],
            heap: self.heap,
            host: self.host,
            observed: &mut self.observed,
            is_guarded: !self.guards.is_empty(),
        }
    }

    pub(super) fn call(
        &mut self,
        frame: Frame<'a>,
        name: &'a str,
        written: &'a [Expr],
        piped: Option<Value<'a>>,
    ) -> Outcome<Value<'a>> {
        if name == "and" || name == "or" {
            return self.short_circuit(frame, name == "or", written, piped);
        }
        let arguments = self.evaluate_arguments(frame, written, piped)?;
        self.unknowns_met += usize::from(arguments.iter().any(Value::is_unknown));
        if name == "include" || name == "tpl" {
            return self.call_template(name, &arguments);
        }
        self.call_function(frame, name, written, &arguments)
    }

    fn call_function(
        &mut self,
        frame: Frame<'a>,
        name: &'a str,
        written: &'a [Expr],
        arguments: &[Value<'a>],
    ) -> Outcome<Value<'a>> {
        let forms: SmallVec<[Written; 8]> = written
            .iter()
            .zip(arguments)
            .map(|(expression, value)| self.written_as(frame, expression, value))
            .collect();
        let functions = self.functions;
        functions.call(&mut Call {
            written: &forms,
            ..self.prepare_call(name, arguments)
        })
    }

    /// Runs `include` or `tpl`.
    fn call_template(&mut self, name: &str, arguments: &[Value<'a>]) -> Outcome<Value<'a>> {
        let misused = || mistake(format!("`{name}` needs a string and a context"));
        let &[first, dot] = arguments else {
            return misused();
        };
        match first.data {
            Data::Text(text) if name == "tpl" && text.str.contains("{{") => {
                Ok(self.tpl(text, dot)?.into())
            }
            Data::Text(text) if name == "tpl" => Ok(Value {
                data: Data::Text(self.without_no_value(text)?),
                ..first
            }),
            _ if first.is_unknown() => Ok(Value::unknown(
                self.heap,
                (name, to_text(self.heap, first)?.str),
            )),
            Data::Text(helper) => Ok(self.include(helper.str, dot)?.into()),
            Data::Nil if name == "tpl" => Failure::of(
                FailureKind::NotSet,
                "`tpl` needs a string, and the value is not set",
            ),
            _ => misused(),
        }
    }

    /// Tells how an argument is written, as far as that matters for its value.
    fn written_as(&self, frame: Frame<'a>, expression: &'a Expr, value: &Value) -> Written {
        let variable = |name| Some(self.variables[self.variable_index(frame, name).ok()?]);
        // Go treats the item of a `range` as it treats a field.
        let is_field = match expression {
            Expr::Number(..) => return Written::Constant,
            _ if !value.is_nil() => false,
            Expr::Dot => frame.is_dot_item,
            Expr::Field(..) => !frame.dot.is_nil(),
            Expr::Variable(name, _) => {
                variable(name).is_some_and(|variable| variable.is_item || !variable.value.is_nil())
            }
            _ => false,
        };
        if is_field {
            Written::Field
        } else {
            Written::Other
        }
    }

    /// Runs `and` or `or`, which stop at the first operand whose truth is `stops_at`. Helm may
    /// never reach what follows an unknown operand, so mistakes there do not count.
    fn short_circuit(
        &mut self,
        frame: Frame<'a>,
        stops_at: bool,
        written: &'a [Expr],
        piped: Option<Value<'a>>,
    ) -> Outcome<Value<'a>> {
        if written.is_empty() && piped.is_none() {
            return mistake("`and` and `or` take at least 1 argument");
        }
        let mut last = Value::default();
        let mut unknown = None;
        for operand in written.iter().map(Some).chain(piped.map(|_| None)) {
            let result = match operand {
                Some(operand) => self.evaluate(frame, operand, &[], None),
                None => Ok(piped.unwrap_or_default()),
            };
            last = match result {
                Err(failure) if unknown.is_some() && failure.kind != FailureKind::Limit => break,
                value => value?,
            };
            match last.truth() {
                None => unknown = unknown.or(Some(last)),
                // A boolean is only a condition, and another value may be a fallback for the
                // unknown one.
                Some(truth)
                    if truth == stops_at && (!stops_at || matches!(last.data, Data::Bool(_))) =>
                {
                    return Ok(last);
                }
                Some(truth) if truth == stops_at => break,
                Some(_) if stops_at && self.host.is_exploring() => {
                    self.observe_switch(last, None, self.observed.switches.len())
                }
                Some(_) => {}
            }
        }
        match unknown {
            Some(first) => Ok(Value::unknown(
                self.heap,
                (stops_at, to_text(self.heap, first)?.str),
            )),
            None => Ok(last),
        }
    }

    pub(super) fn include(&mut self, name: &str, dot: Value<'a>) -> Outcome<Text<'a>> {
        match self.definitions.get(name) {
            Some(&template) => self.run_template(template, dot),
            None if self.host.may_lack_templates() => {
                Ok(Text::unknown(self.heap, (name, fingerprint(dot))))
            }
            None => mistake(format!("no template is named `{name}`")),
        }
    }

    fn tpl(&mut self, text: Text<'a>, dot: Value<'a>) -> Outcome<Text<'a>> {
        // A parsed template takes far more memory than its text.
        self.heap
            .spend_bytes(text.str.len() + 1024 * text.str.matches("{{").count())?;
        let parsed = match self.functions.parse(text.str) {
            Ok(parsed) => self.heap.keep_parsed(parsed),
            Err(_) if text.has_unknown => return Ok(Text::unknown(self.heap, text.str)),
            Err(error) if error.is_limit => return Failure::of(FailureKind::Limit, error.message),
            Err(SyntaxError { message, .. }) => {
                return mistake(format!("the string for `tpl` does not parse: {message}"));
            }
        };
        let definition = |body| Definition {
            body,
            text,
            file: None,
        };
        // The helpers that the string defines hide those of the chart only while it runs.
        let mut replaced = Vec::with_capacity(parsed.definitions.len());
        for helper in &parsed.definitions {
            if helper.body.is_blank() && self.definitions.contains_key(helper.name.as_str()) {
                continue;
            }
            let outer = self
                .definitions
                .insert(&helper.name, definition(&helper.body));
            replaced.push((helper.name.as_str(), outer));
        }
        let output = self.run_template(definition(&parsed.body), dot);
        for (name, outer) in replaced.into_iter().rev() {
            match outer {
                Some(outer) => self.definitions.insert(name, outer),
                None => self.definitions.remove(name),
            };
        }
        self.without_no_value(output?)
    }
}

/// Gives the plain values that a missing helper is called with, which tell one call of it from
/// another.
fn fingerprint<'a>(dot: Value<'a>) -> Vec<Option<&'a str>> {
    let entries = dot.as_map().map(Map::entries).unwrap_or_default();
    entries
        .iter()
        .map(|(_, value)| value)
        .chain(dot.items())
        .chain([&dot])
        .take(16)
        .map(Value::as_str)
        .collect()
}
