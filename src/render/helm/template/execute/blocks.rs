//! Runs the nodes of a template in order, and writes their output.

use std::slice::Iter;

use super::definition::Definition;
use super::executor::{Executor, Flow, Frame, add_to_stack};
use crate::render::helm::template::failure::Outcome;
use crate::render::helm::template::functions::Observations;
use crate::render::helm::template::print::to_text;
use crate::render::helm::template::text::{Source, Text, TextBuilder};
use crate::render::helm::template::tree::{ListNode, Node};
use crate::render::helm::template::value::Value;
use crate::source::Span;

/// What Go prints for nil. Helm takes it out of a file's output and of the result of `tpl`.
const NO_VALUE: &str = "<no value>";

impl<'a> Executor<'a> {
    /// Renders one file of a chart.
    pub fn render(&mut self, template: Definition<'a>, dot: Value<'a>) -> Outcome<Text<'a>> {
        self.observed = Observations::default();
        let output = self.run_template(template, dot)?;
        self.without_no_value(output)
    }

    pub(super) fn without_no_value(&self, text: Text<'a>) -> Outcome<Text<'a>> {
        if !text.str.contains(NO_VALUE) {
            return Ok(text);
        }
        let mut out = TextBuilder::new(self.heap);
        for part in text.str.split(NO_VALUE) {
            out.push(text.part(self.heap, part))?;
        }
        Ok(out.finish())
    }

    pub(super) fn run_block(
        &mut self,
        frame: Frame<'a>,
        list: &'a ListNode,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let outer_variables = self.variables.len();
        self.descend()?;
        let mut nodes = list.nodes.iter();
        let mut flow = self.run_nodes(frame, &mut nodes, out);
        if let Ok(earlier @ (Flow::MayContinue | Flow::MayBreak)) = flow {
            flow = self
                .run_uncertain_nodes(frame, list.offset, nodes, out)
                .map(|later| later.max(earlier));
        }
        self.depth -= 1;
        self.variables.truncate(outer_variables);
        flow
    }

    /// Runs nodes until one of them leaves, or may leave, the body of a loop.
    fn run_nodes(
        &mut self,
        frame: Frame<'a>,
        nodes: &mut Iter<'a, Node>,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        for node in nodes {
            let flow = self.run_node(frame, node, out)?;
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// Runs the nodes that follow a `break` or a `continue` under an unknown condition.
    fn run_uncertain_nodes(
        &mut self,
        frame: Frame<'a>,
        offset: usize,
        mut nodes: Iter<'a, Node>,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        self.run_guarded(frame, offset, out, |executor, out| {
            let mut strongest = Flow::Next;
            while nodes.len() > 0 {
                let flow = executor.run_nodes(frame, &mut nodes, out)?;
                strongest = strongest.max(flow.uncertain());
                if matches!(flow, Flow::Break | Flow::Continue) {
                    break;
                }
            }
            Ok(strongest)
        })
    }

    fn run_node(
        &mut self,
        frame: Frame<'a>,
        node: &'a Node,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let template = frame.template;
        match node {
            Node::Text(literal) => {
                let text = &template.text.str[literal.offset..][..literal.text.len()];
                out.push(template.text.part(self.heap, text))?;
            }
            Node::Action(action) => {
                let value = self.evaluate_pipeline(frame, &action.pipe)?;
                if action.pipe.variables.is_empty() {
                    let text = if value.is_nil() {
                        Ok(Text::computed(NO_VALUE))
                    } else {
                        to_text(self.heap, value)
                    };
                    let span = template.span(action.range.clone());
                    text.and_then(|text| self.write(span, text, out))
                        .map_err(|failure| add_to_stack(failure, span))?;
                }
            }
            Node::Template(call) => {
                let dot = call
                    .pipe
                    .as_ref()
                    .map(|pipe| self.evaluate_pipeline(frame, pipe))
                    .transpose()?
                    .unwrap_or_default();
                let position = template.span(call.range.clone());
                let text = self
                    .include(&call.name, dot)
                    .map_err(|failure| add_to_stack(failure, position))?;
                self.write(position, text, out)?;
            }
            Node::If(branch) | Node::With(branch) | Node::Range(branch) => {
                let outer = self.variables.len();
                let flow = match node {
                    Node::Range(_) => self.run_range(frame, branch, out),
                    _ => self.run_condition(frame, branch, matches!(node, Node::With(_)), out),
                };
                self.variables.truncate(outer);
                return flow.map_err(|failure| {
                    if failure.stack.is_empty() {
                        add_to_stack(failure, template.position(branch.offset))
                    } else {
                        failure
                    }
                });
            }
            Node::Break => return Ok(Flow::Break),
            Node::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    /// Writes an action's output, and records that it came through that action.
    fn write(
        &self,
        action: Option<Span>,
        text: Text<'a>,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<()> {
        let source = action.map_or(text.source, |at| {
            self.heap.keep(Source::Action(at, text.source))
        });
        out.push(Text { source, ..text })
    }
}
