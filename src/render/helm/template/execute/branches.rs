//! Runs `if` and `with`.
//!
//! If a condition is unknown, both branches are run, and the output is marked as guarded: the
//! cluster may or may not get it.

use super::executor::{Executor, Flow, Frame};
use super::guards::Alternatives;
use crate::render::helm::template::failure::Outcome;
use crate::render::helm::template::text::TextBuilder;
use crate::render::helm::template::tree::{BranchNode, Node};

impl<'a> Executor<'a> {
    /// Runs an `if` or a `with`. Only `with` moves the dot to the value of its condition.
    pub(super) fn run_condition(
        &mut self,
        frame: Frame<'a>,
        mut branch: &'a BranchNode,
        moves_dot: bool,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        loop {
            let earlier_switches = self.observed.switches.len();
            let value = self.evaluate_pipeline(frame, &branch.pipe)?;
            let inner = if moves_dot { frame.at(value) } else { frame };
            let Some(truth) = value.truth() else {
                return self.run_both_branches(inner, frame, branch, out);
            };
            if self.host.is_exploring() {
                let skipped = if truth {
                    branch.else_body.as_ref()
                } else {
                    Some(&branch.body)
                };
                self.observe_switch(value, skipped, earlier_switches);
            }
            if truth {
                return self.run_block(inner, &branch.body, out);
            }
            let Some(else_body) = &branch.else_body else {
                return Ok(Flow::Next);
            };
            // An `else if` parses as a block inside a block. Following it in this loop keeps a long
            // chain off the stack.
            branch = match &else_body.nodes[..] {
                [Node::If(next)] if !moves_dot => next.as_ref(),
                [Node::With(next)] if moves_dot => next.as_ref(),
                _ => return self.run_block(frame, else_body, out),
            };
        }
    }

    fn run_both_branches(
        &mut self,
        inner: Frame<'a>,
        outer: Frame<'a>,
        branch: &'a BranchNode,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let mut alternatives = Alternatives::default();
        self.run_alternative(outer, branch.offset, &mut alternatives, |executor, out| {
            executor.run_block(inner, &branch.body, out)
        })?;
        if let Some(else_body) = &branch.else_body {
            self.run_alternative(outer, branch.offset, &mut alternatives, |executor, out| {
                executor.run_block(outer, else_body, out)
            })?;
        }
        alternatives.write(self, out)
    }
}
