//! Runs a stretch of a long loop in a heap of its own, and frees all that the loop did not keep.
//!
//! A heap frees nothing before its end, so a chart that copies its values for each of its services
//! would run out of memory. Here, all that the loop can reach is copied into a scratch heap. After
//! the stretch, its output and what it changed are copied back. Short loops never get here.

use super::executor::{Executor, Flow, Frame, Variable};
use super::items::Items;
use crate::render::helm::template::failure::Outcome;
use crate::render::helm::template::functions::Observations;
use crate::render::helm::template::heap::Heap;
use crate::render::helm::template::text::TextBuilder;
use crate::render::helm::template::transfer::Transfer;
use crate::render::helm::template::tree::BranchNode;
use crate::render::helm::template::value::Value;

impl<'a> Executor<'a> {
    pub(super) fn run_stretch_in_scratch(
        &mut self,
        frame: Frame<'a>,
        branch: &'a BranchNode,
        items: &mut Items<'a>,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let Some(host) = self.host.shortened() else {
            return self.run_stretch(frame, branch, items, 0, out);
        };
        let heap = Heap::default();
        let mut inward = Transfer::to(&heap);
        let mut variables = Vec::new();
        for (index, variable) in self.variables.iter().enumerate() {
            // A template cannot see the variables of those that include it.
            let is_visible = index >= frame.first_variable;
            let value = if is_visible {
                variable.value
            } else {
                Value::default()
            };
            variables.push(Variable {
                name: variable.name,
                value: inward.value(value)?,
                is_item: variable.is_item,
            });
        }
        let mut copied_items = copy_items(items, &mut inward)?;
        // The body never sees the dot from outside the loop.
        let inner = Frame {
            template: frame.template,
            first_variable: frame.first_variable,
            dot: Value::default(),
            is_dot_item: false,
        };
        let mut executor = Executor {
            heap: &heap,
            host,
            functions: self.functions,
            definitions: self.definitions.clone(),
            observed: Observations {
                derived_passwords: self.observed.derived_passwords,
                patterns: self.observed.patterns.clone(),
                ..Observations::default()
            },
            variables,
            depth: self.depth,
            guards: self.guards.clone(),
            running: self.running.clone(),
            unknowns_met: self.unknowns_met,
        };
        // The stretch grows with the copies, so that copying takes only a share of the time.
        let copied_bytes = heap.used_bytes();
        heap.take_over(self.heap);
        let mut output = TextBuilder::new(&heap);
        let flow =
            executor.run_stretch(inner, branch, &mut copied_items, copied_bytes, &mut output);
        heap.hand_back(self.heap, copied_bytes)?;
        let flow = flow?;

        let mut outward = inward.back(self.heap)?;
        let changed = self.variables.iter_mut().zip(&executor.variables);
        for (variable, copy) in changed.skip(frame.first_variable) {
            variable.value = outward.value(copy.value)?;
            variable.is_item = copy.is_item;
        }
        out.push(outward.text(output.finish())?)?;
        skip_done_items(items, &copied_items);
        self.running = executor.running;
        self.unknowns_met = executor.unknowns_met;
        self.add_observations(executor.observed);
        Ok(flow)
    }

    fn add_observations(&mut self, observed: Observations) {
        // The first stretch of the loop has shown its switches. Its patterns were only noted to
        // count their cost once.
        let Observations {
            replaced_zeros,
            outside_paths,
            assumes_missing_api,
            assumes_old_release,
            derived_passwords,
            switches: _,
            patterns: _,
        } = observed;
        self.observed.replaced_zeros.extend(replaced_zeros);
        self.observed.outside_paths.extend(outside_paths);
        self.observed.assumes_missing_api |= assumes_missing_api;
        self.observed.assumes_old_release |= assumes_old_release;
        self.observed.derived_passwords = derived_passwords;
    }
}

fn copy_items<'from, 'to>(
    items: &Items<'from>,
    transfer: &mut Transfer<'from, 'to>,
) -> Outcome<Items<'to>> {
    match items {
        Items::Numbers(numbers, int_type) => Ok(Items::Numbers(numbers.clone(), *int_type)),
        Items::Entries(entries) => {
            let mut copies = Vec::with_capacity(entries.len());
            for &(key, item) in entries.as_slice() {
                copies.push((transfer.value(key)?, transfer.value(item)?));
            }
            Ok(Items::Entries(copies.into_iter()))
        }
    }
}

/// Takes the items out of `items` that the scratch heap's loop took out of their copy.
fn skip_done_items(items: &mut Items, copy: &Items) {
    match (items, copy) {
        (Items::Numbers(numbers, _), Items::Numbers(left, _)) => *numbers = left.clone(),
        (Items::Entries(entries), Items::Entries(left)) => {
            while entries.len() > left.len() {
                entries.next();
            }
        }
        _ => unreachable!("a copy is of the same kind as its original"),
    }
}
