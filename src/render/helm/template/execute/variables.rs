//! Declares, assigns and looks up template variables such as `$name`.
//!
//! A variable becomes unknown if it is assigned under an unknown condition that it was declared
//! outside of.

use super::executor::{Executor, Frame, Variable};
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::tree::PipeNode;
use crate::render::helm::template::value::Value;

impl<'a> Executor<'a> {
    /// Declares or assigns the pipeline's variables.
    pub(super) fn bind(
        &mut self,
        frame: Frame<'a>,
        pipe: &'a PipeNode,
        value: Value<'a>,
    ) -> Outcome<()> {
        for name in &pipe.variables {
            let variable = Variable::new(name, value);
            if pipe.is_assign {
                self.assign(frame, pipe, variable)?;
            } else {
                self.variables.push(variable);
            }
        }
        Ok(())
    }

    /// Gives the variables of a `range` their values for one round. A single variable takes the
    /// item.
    pub(super) fn bind_item(
        &mut self,
        frame: Frame<'a>,
        pipe: &'a PipeNode,
        key: Value<'a>,
        item: Value<'a>,
    ) -> Outcome<()> {
        let values = &[key, item][2 - pipe.variables.len()..];
        for (name, &value) in pipe.variables.iter().zip(values) {
            let variable = Variable {
                name,
                value,
                is_item: true,
            };
            if pipe.is_assign {
                self.assign(frame, pipe, variable)?;
            } else {
                let index = self.variable_index(frame, name)?;
                self.variables[index] = variable;
            }
        }
        Ok(())
    }

    fn assign(
        &mut self,
        frame: Frame<'a>,
        pipe: &'a PipeNode,
        mut variable: Variable<'a>,
    ) -> Outcome<()> {
        let index = self.variable_index(frame, variable.name)?;
        if self.guards.last().is_some_and(|&outside| index < outside) {
            // The new text is part of the name, so that the rounds of a loop get different names.
            let inputs = (
                frame.template.position(pipe.offset),
                variable.value.as_str(),
            );
            variable.value = Value::unknown(self.heap, inputs);
        }
        self.variables[index] = variable;
        Ok(())
    }

    pub(super) fn variable_index(&self, frame: Frame<'a>, name: &str) -> Outcome<usize> {
        let own = &self.variables[frame.first_variable..];
        self.heap.spend_steps(own.len() >> 6)?;
        let found = own.iter().rposition(|declared| declared.name == name);
        match found {
            Some(index) => Ok(frame.first_variable + index),
            None => mistake(format!("the variable `{name}` is not defined")),
        }
    }
}
