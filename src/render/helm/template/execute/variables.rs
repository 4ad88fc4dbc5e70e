//! Declares, assigns and looks up template variables such as `$name`.
//!
//! A variable becomes unknown if it is assigned under an unknown condition that it was declared
//! outside of.

use gotmpl::parse::PipeNode;

use super::executor::{Executor, Frame};
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::value::Value;

impl<'a> Executor<'a> {
    /// Declares or assigns the pipeline's variables. If there are fewer variables than `values`,
    /// they take the last ones.
    pub(super) fn bind(
        &mut self,
        frame: Frame<'a>,
        pipe: &'a PipeNode,
        values: &[Value<'a>],
    ) -> Outcome<()> {
        for (name, &value) in pipe
            .decl
            .iter()
            .zip(&values[values.len().saturating_sub(pipe.decl.len())..])
        {
            if !pipe.is_assign {
                self.variables.push((name, value));
                continue;
            }
            let index = self.variable_index(frame, name)?;
            let is_uncertain = self.guards.last().is_some_and(|&outside| index < outside);
            self.variables[index].1 = if is_uncertain {
                Value::unknown(self.heap, frame.template.position(pipe.pos))
            } else {
                value
            };
        }
        Ok(())
    }

    pub(super) fn variable_index(&self, frame: Frame<'a>, name: &str) -> Outcome<usize> {
        let own = &self.variables[frame.first_variable..];
        self.heap.spend_steps(own.len() >> 6)?;
        let found = own.iter().rposition(|(declared, _)| *declared == name);
        match found {
            Some(index) => Ok(frame.first_variable + index),
            None => mistake(format!("the variable `{name}` is not defined")),
        }
    }
}
