//! Runs `range`.

use super::executor::{Executor, Flow, Frame};
use super::guards::Alternatives;
use super::items::Items;
use crate::render::helm::template::failure::Outcome;
use crate::render::helm::template::text::TextBuilder;
use crate::render::helm::template::tree::BranchNode;
use crate::render::helm::template::value::Value;

/// A loop that has used this much memory goes on in scratch heaps of about this size.
const BYTES_PER_STRETCH: usize = 4 << 20;

impl<'a> Executor<'a> {
    pub(super) fn run_range(
        &mut self,
        frame: Frame<'a>,
        branch: &'a BranchNode,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let value = self.evaluate_pipeline(frame, &branch.pipe)?;
        let mut items = self.items_of(value, branch)?;
        let else_body = branch.else_body.as_ref().filter(|_| items.is_empty());
        let mut flow = self.run_items(frame, branch, &mut items, out)?;
        if flow == Flow::MayBreak {
            self.run_guarded(frame, branch.offset, out, |executor, out| {
                while !items.is_empty() && flow != Flow::Break {
                    flow = executor.run_items(frame, branch, &mut items, out)?;
                }
                Ok(Flow::Next)
            })?;
        }
        let has_unknown_items =
            value.is_unknown() || value.as_map().is_some_and(|map| map.is_open.get());
        if !has_unknown_items {
            return else_body.map_or(Ok(Flow::Next), |list| {
                self.run_block(frame, list, out).map(Flow::without_break)
            });
        }
        let item = Value::unknown(self.heap, frame.template.position(branch.offset));
        let mut alternatives = Alternatives::default();
        self.run_alternative(frame, branch.offset, &mut alternatives, |executor, out| {
            executor.run_item(frame, branch, (item, item), out)?;
            Ok(Flow::Next)
        })?;
        if let Some(list) = else_body {
            self.run_alternative(frame, branch.offset, &mut alternatives, |executor, out| {
                executor
                    .run_block(frame, list, out)
                    .map(Flow::without_break)
            })?;
        }
        alternatives.write(self, out)
    }

    /// Runs the body until the items run out, or until it breaks or may break.
    fn run_items(
        &mut self,
        frame: Frame<'a>,
        branch: &'a BranchNode,
        items: &mut Items<'a>,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let mut flow = self.run_stretch(frame, branch, items, 0, out)?;
        while flow == Flow::Next && !items.is_empty() {
            flow = self.run_stretch_in_scratch(frame, branch, items, out)?;
        }
        Ok(flow)
    }

    /// Runs the body as `run_items` does, but also stops once it has used a stretch's memory, and
    /// `extra_bytes` more.
    pub(super) fn run_stretch(
        &mut self,
        frame: Frame<'a>,
        branch: &'a BranchNode,
        items: &mut Items<'a>,
        extra_bytes: usize,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let most_bytes = self.heap.used_bytes() + BYTES_PER_STRETCH + extra_bytes;
        while self.heap.used_bytes() < most_bytes
            && let Some(entry) = items.take_next()
        {
            if let flow @ (Flow::Break | Flow::MayBreak) =
                self.run_item(frame, branch, entry, out)?
            {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn run_item(
        &mut self,
        frame: Frame<'a>,
        branch: &'a BranchNode,
        (key, item): (Value<'a>, Value<'a>),
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        self.bind_item(frame, &branch.pipe, key, item)?;
        let inner = Frame {
            dot: item,
            is_dot_item: true,
            ..frame
        };
        self.run_block(inner, &branch.body, out)
    }
}
