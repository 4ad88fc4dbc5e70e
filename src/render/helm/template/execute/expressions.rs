//! Evaluates pipelines, and the literals, variables and fields in them.

use compact_str::CompactString;

use super::executor::{Executor, Frame, add_to_stack};
use crate::render::helm::template::failure::{Failure, FailureKind, Outcome, mistake};
use crate::render::helm::template::functions;
use crate::render::helm::template::print::to_text;
use crate::render::helm::template::tree::{Expr, Number, PipeNode};
use crate::render::helm::template::value::{Data, Value};

impl<'a> Executor<'a> {
    /// Evaluates a pipeline and binds its variables. What was observed on the way is attributed to
    /// this action, unless an inner action already has it.
    pub(super) fn evaluate_pipeline(
        &mut self,
        frame: Frame<'a>,
        pipe: &'a PipeNode,
    ) -> Outcome<Value<'a>> {
        let position = frame.template.position(pipe.offset);
        let earlier_zeros = self.observed.replaced_zeros.len();
        let value = self.evaluate_commands(frame, pipe);
        for zero in &mut self.observed.replaced_zeros[earlier_zeros..] {
            zero.action = zero.action.or(position);
        }
        for (_, action) in &mut self.observed.outside_paths {
            *action = action.or(position);
        }
        value.map_err(|failure| add_to_stack(failure, position))
    }

    fn evaluate_commands(&mut self, frame: Frame<'a>, pipe: &'a PipeNode) -> Outcome<Value<'a>> {
        let mut piped = None;
        for command in &pipe.commands {
            let Some((first, rest)) = command.args.split_first() else {
                continue;
            };
            if matches!(first, Expr::Nil) {
                return mistake("`nil` can only be the argument of a function");
            }
            piped = Some(self.evaluate(frame, first, rest, piped)?);
        }
        let value = piped.unwrap_or_default();
        self.bind(frame, pipe, value)?;
        Ok(value)
    }

    pub(super) fn evaluate(
        &mut self,
        frame: Frame<'a>,
        expression: &'a Expr,
        arguments: &'a [Expr],
        piped: Option<Value<'a>>,
    ) -> Outcome<Value<'a>> {
        self.heap.spend_steps(1)?;
        let mut is_item = false;
        let (receiver, fields): (_, &[CompactString]) = match expression {
            Expr::Identifier(_, name) => return self.call(frame, name, arguments, piped),
            Expr::Dot => (frame.dot, &[]),
            Expr::Field(fields) => {
                is_item = frame.is_dot_item;
                (frame.dot, fields)
            }
            Expr::Unknown(offset) => (
                Value::unknown(self.heap, frame.template.position(*offset)),
                &[],
            ),
            Expr::Variable(name, fields) => {
                let variable = self.variables[self.variable_index(frame, name)?];
                is_item = variable.is_item;
                (variable.value, fields)
            }
            Expr::Chain(inner, fields) => (self.evaluate(frame, inner, &[], None)?, fields),
            Expr::Pipe(pipe) => {
                self.descend()?;
                let value = self.evaluate_commands(frame, pipe);
                self.depth -= 1;
                (value?, &[])
            }
            Expr::String(text) => (text.as_str().into(), &[]),
            Expr::Number(Number::Int(number)) => ((*number).into(), &[]),
            Expr::Number(Number::Uint(number)) => {
                return mistake(format!("{number} is too large for an integer"));
            }
            Expr::Number(Number::Float(number)) => ((*number).into(), &[]),
            Expr::Bool(truth) => ((*truth).into(), &[]),
            Expr::Nil => (Value::default(), &[]),
        };
        let Some(field) = fields.first() else {
            if !arguments.is_empty() || piped.is_some() {
                return mistake("a value that is no function is given an argument");
            }
            return Ok(receiver);
        };
        if receiver.is_nil() && is_item {
            let message = format!("an item of the `range` is not set, so it has no `{field}`");
            return Failure::of(FailureKind::NotSet, message);
        }
        if receiver.is_nil() {
            return Ok(receiver);
        }
        let arguments = self.evaluate_arguments(frame, arguments, piped)?;
        self.follow_fields(receiver, fields, &arguments)
    }

    pub(super) fn evaluate_arguments(
        &mut self,
        frame: Frame<'a>,
        written: &'a [Expr],
        piped: Option<Value<'a>>,
    ) -> Outcome<Vec<Value<'a>>> {
        let mut arguments = Vec::with_capacity(written.len() + usize::from(piped.is_some()));
        for argument in written {
            arguments.push(self.evaluate(frame, argument, &[], None)?);
        }
        arguments.extend(piped);
        Ok(arguments)
    }

    /// Follows a chain of fields such as `.a.b.c`. The value that it starts from is not nil, and a
    /// nil further along is a failure.
    fn follow_fields(
        &mut self,
        mut value: Value<'a>,
        fields: &'a [CompactString],
        arguments: &[Value<'a>],
    ) -> Outcome<Value<'a>> {
        for (index, field) in fields.iter().enumerate() {
            let arguments = if index + 1 == fields.len() {
                arguments
            } else {
                &[]
            };
            value = match value.data {
                _ if value.is_unknown() => {
                    Value::unknown(self.heap, (to_text(self.heap, value)?.str, field))
                }
                _ if functions::is_method(value, field) => {
                    functions::method(&mut self.prepare_call(field, arguments), value)?
                }
                Data::Map(_) if !arguments.is_empty() => {
                    return mistake(format!(
                        "`.{field}` is no function, and is given an argument"
                    ));
                }
                Data::Map(map) => match value.entry(self.heap, map, field) {
                    nil if nil.is_nil() && map.get(field).is_none() => {
                        self.host.missing_field(self.heap, field)?.unwrap_or(nil)
                    }
                    found => found,
                },
                Data::Nil => {
                    let parent = fields[..index].join(".");
                    let key = fields[index - 1].to_string();
                    return Failure::of(
                        FailureKind::NilPointer(key),
                        format!("`.{parent}` is not set, so it has no `{field}`"),
                    );
                }
                _ => {
                    return mistake(format!(
                        "`.{field}` is read from {}, which has no fields",
                        value.describe()
                    ));
                }
            };
        }
        Ok(value)
    }
}
