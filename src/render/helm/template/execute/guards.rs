//! Runs template code that the cluster may or may not run, because it depends on an unknown value.
//!
//! Such code runs under a guard. Its output is marked as guarded, and what it assigns is unknown.

use super::executor::{Executor, Flow, Frame};
use crate::render::helm::template::failure::{FailureKind, Outcome};
use crate::render::helm::template::text::{Source, Text, TextBuilder};

/// Collects what the alternatives of one unknown choice do.
#[derive(Default)]
pub(super) struct Alternatives<'a> {
    outputs: Vec<Text<'a>>,
    flow: Flow,
}

impl<'a> Alternatives<'a> {
    /// Writes the first output that is not blank as guarded text, and tells how a loop goes on.
    pub(super) fn write(self, executor: &Executor<'a>, out: &mut TextBuilder<'a>) -> Outcome<Flow> {
        let mut written = self
            .outputs
            .iter()
            .filter(|output| !output.str.trim().is_empty());
        if let Some(text) = written.next() {
            let source = Source::Guarded(text.source, written.next().is_some());
            out.push(Text {
                str: text.str,
                source: executor.heap.keep(source),
                has_unknown: true,
            })?;
        } else if let Some(blank) = self.outputs.first() {
            out.push(*blank)?;
        }
        Ok(self.flow)
    }
}

impl<'a> Executor<'a> {
    /// Runs one alternative of the choice that is made at `offset`.
    pub(super) fn run_alternative(
        &mut self,
        frame: Frame<'a>,
        offset: usize,
        alternatives: &mut Alternatives<'a>,
        run: impl FnOnce(&mut Self, &mut TextBuilder<'a>) -> Outcome<Flow>,
    ) -> Outcome<()> {
        let mut out = TextBuilder::new(self.heap);
        self.unknowns_met += 1;
        self.guards.push(self.variables.len());
        let flow = run(self, &mut out);
        self.guards.pop();
        match flow {
            Err(failure) if failure.kind == FailureKind::Limit => return Err(failure),
            // The cluster may never take a branch that stops on purpose.
            Err(failure) if failure.kind == FailureKind::Deliberate => {}
            Err(_) => {
                let unknown = Text::unknown(self.heap, frame.template.position(offset));
                alternatives.outputs.push(unknown);
            }
            Ok(flow) => {
                alternatives.outputs.push(out.finish());
                alternatives.flow = alternatives.flow.max(flow.uncertain());
            }
        }
        Ok(())
    }

    /// Runs code whose only alternative is that nothing runs.
    pub(super) fn run_guarded(
        &mut self,
        frame: Frame<'a>,
        offset: usize,
        out: &mut TextBuilder<'a>,
        run: impl FnOnce(&mut Self, &mut TextBuilder<'a>) -> Outcome<Flow>,
    ) -> Outcome<Flow> {
        let mut alternatives = Alternatives::default();
        self.run_alternative(frame, offset, &mut alternatives, run)?;
        alternatives.write(self, out)
    }
}
