//! Runs whole templates, and ends a recursion that goes on only because a value is unknown.
//!
//! Charts write a `while` loop as a helper that includes itself. If its exit depends on an unknown
//! value, it never ends here, although it does in Helm. Its result is then unknown.

use super::definition::Definition;
use super::executor::{Executor, Flow, Frame, RunningTemplate, Variable};
use crate::render::helm::template::failure::Outcome;
use crate::render::helm::template::text::{Text, TextBuilder};
use crate::render::helm::template::value::Value;

/// How many times in a row a template may include itself after it has met an unknown value.
const MOST_UNKNOWN_ROUNDS: usize = 32;

impl<'a> Executor<'a> {
    pub(super) fn run_template(
        &mut self,
        template: Definition<'a>,
        dot: Value<'a>,
    ) -> Outcome<Text<'a>> {
        let identity = (template.text.str.as_ptr().addr(), template.body.offset);
        self.heap.spend_steps(self.running.len() >> 6)?;
        let unknown_rounds = self
            .running
            .iter()
            .rfind(|outer| outer.identity == identity)
            .map_or(0, |outer| {
                outer.unknown_rounds + usize::from(outer.unknowns_met < self.unknowns_met)
            });
        let frame = Frame {
            template,
            first_variable: self.variables.len(),
            dot,
            is_dot_item: false,
        };
        let running = RunningTemplate {
            identity,
            unknowns_met: self.unknowns_met,
            unknown_rounds,
        };
        let mut out = TextBuilder::new(self.heap);
        if unknown_rounds < MOST_UNKNOWN_ROUNDS {
            self.run_body(frame, running, &mut out)?;
            return Ok(out.finish());
        }
        if unknown_rounds == MOST_UNKNOWN_ROUNDS {
            // The outer rounds give up too, or a helper that includes itself twice would take
            // exponential time.
            for outer in self
                .running
                .iter_mut()
                .filter(|outer| outer.identity == identity)
            {
                outer.unknown_rounds = MOST_UNKNOWN_ROUNDS - 1;
            }
            // This last round stands for all further ones. Under a guard, it leaves unknown
            // whatever they would set.
            self.run_guarded(frame, template.body.offset, &mut out, |executor, out| {
                executor.run_body(frame, running, out)
            })?;
        }
        let scalar = dot.as_str();
        Ok(Text::unknown(
            self.heap,
            (template.position(template.body.offset), scalar),
        ))
    }

    fn run_body(
        &mut self,
        frame: Frame<'a>,
        running: RunningTemplate,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        // Including a template takes about as much stack as its body does.
        self.descend()?;
        self.running.push(running);
        self.variables.push(Variable::new("$", frame.dot));
        let flow = self.run_block(frame, frame.template.body, out);
        self.variables.truncate(frame.first_variable);
        self.running.pop();
        self.depth -= 1;
        flow
    }
}
