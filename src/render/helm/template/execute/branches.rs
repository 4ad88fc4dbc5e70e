//! Runs `if`, `with` and `range`.
//!
//! If a condition is unknown, both branches are run, and the output is marked as guarded: the
//! cluster may or may not get it.

use gotmpl::parse::BranchNode;

use super::executor::{Executor, Flow, Frame, add_to_stack};
use crate::render::helm::template::failure::{FailureKind, Outcome, mistake};
use crate::render::helm::template::functions;
use crate::render::helm::template::text::{Source, Text, TextBuilder, UNKNOWN_MARK};
use crate::render::helm::template::value::{Data, Object, Value};

/// Nothing is run under more nested unknown conditions than this. It ends a helper that recurses on
/// an unknown value.
const MOST_GUARDS: usize = 8;

impl<'a> Executor<'a> {
    /// Runs an `if` or a `with`. Only `with` moves the dot to the value of its condition.
    pub(super) fn run_condition(
        &mut self,
        frame: Frame<'a>,
        branch: &'a BranchNode,
        moves_dot: bool,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let earlier_switches = self.observed.switches.len();
        let value = self.evaluate_pipeline(frame, &branch.pipe)?;
        let inner = Frame {
            dot: if moves_dot { value } else { frame.dot },
            ..frame
        };
        let Some(truth) = value.truth() else {
            return self.run_both_branches((inner, frame), branch, out);
        };
        let (taken, skipped) = if truth {
            (Some(&branch.body), branch.else_body.as_ref())
        } else {
            (branch.else_body.as_ref(), Some(&branch.body))
        };
        if self.host.is_exploring() {
            self.observe_switch(value, skipped, earlier_switches);
        }
        taken.map_or(Ok(Flow::Next), |list| {
            self.run_block(if truth { inner } else { frame }, list, out)
        })
    }

    /// Runs both branches of an unknown condition, and writes the first that has output as guarded
    /// text. `frames` holds the frame for the body and the one for the `else`.
    fn run_both_branches(
        &mut self,
        frames: (Frame<'a>, Frame<'a>),
        branch: &'a BranchNode,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let mut outputs = Vec::new();
        for (frame, list) in [
            (frames.0, Some(&branch.body)),
            (frames.1, branch.else_body.as_ref()),
        ] {
            let Some(list) = list else { continue };
            let mut inner = TextBuilder::new(self.heap);
            self.guards.push(self.variables.len());
            let flow = if self.guards.len() > MOST_GUARDS {
                mistake("")
            } else {
                self.run_block(frame, list, &mut inner)
            };
            self.guards.pop();
            match flow {
                Err(failure) if failure.kind == FailureKind::Limit => return Err(failure),
                // The cluster may never take a branch that stops on purpose.
                Err(failure) if failure.kind == FailureKind::Deliberate => {}
                Err(_) => outputs.push(Text::unknown(
                    self.heap,
                    frame.template.position(branch.pos),
                )),
                Ok(_) => outputs.push(inner.finish()),
            }
        }
        let mut written = outputs
            .iter()
            .filter(|output| !output.str.trim().is_empty());
        match written.next() {
            Some(text) => {
                let source = self
                    .heap
                    .keep(Source::Guarded(text.source, written.next().is_some()));
                out.push(Text {
                    str: text.str,
                    source,
                    has_unknown: true,
                })?;
            }
            None => {
                if let Some(blank) = outputs.first() {
                    out.push(*blank)?;
                }
            }
        }
        Ok(Flow::Next)
    }

    pub(super) fn run_range(
        &mut self,
        frame: Frame<'a>,
        branch: &'a BranchNode,
        out: &mut TextBuilder<'a>,
    ) -> Outcome<Flow> {
        let position = frame.template.position(branch.pos);
        let value = self
            .evaluate_commands(frame, &branch.pipe.commands)
            .map_err(|failure| add_to_stack(failure, position))?;
        let numbered = |(index, item)| (Value::from(index as i64), item);
        let items: Vec<(Value, Value)> = match value.data {
            Data::Nil => Vec::new(),
            _ if value.is_unknown() => Vec::new(),
            Data::List(items) => items.iter().copied().enumerate().map(numbered).collect(),
            Data::Map(map) => map
                .entries()
                .into_iter()
                .map(|(key, item)| (self.key_as_value(key, item), item))
                .collect(),
            Data::Int(count, _) => {
                self.heap.spend_steps(count.max(0) as usize)?;
                (0..count)
                    .map(|index| (index.into(), index.into()))
                    .collect()
            }
            Data::Object(Object::Files(chart, names)) => {
                functions::file_entries(self.heap, self.host, chart, names)?
            }
            Data::Object(Object::ApiVersions) => self
                .host
                .api_versions()
                .iter()
                .map(|&api| api.into())
                .enumerate()
                .map(numbered)
                .collect(),
            _ => return mistake(format!("`range` cannot go over {}", value.describe())),
        };
        self.heap.spend_steps(items.len())?;
        let outer = self.variables.len();
        for &(key, item) in &items {
            self.bind(frame, &branch.pipe, &[key, item])?;
            let flow = self.run_block(Frame { dot: item, ..frame }, &branch.body, out)?;
            self.variables.truncate(outer);
            if flow == Flow::Break {
                return Ok(Flow::Next);
            }
        }
        if value.is_unknown() || value.as_map().is_some_and(|map| map.is_open.get()) {
            let item = Value::unknown(self.heap, position);
            self.bind(frame, &branch.pipe, &[item, item])?;
            return self.run_both_branches((Frame { dot: item, ..frame }, frame), branch, out);
        }
        match &branch.else_body {
            Some(list) if items.is_empty() => self.run_block(frame, list, out),
            _ => Ok(Flow::Next),
        }
    }

    /// Turns a map's key into a string that knows where it is written.
    fn key_as_value(&self, key: &'a str, item: Value<'a>) -> Value<'a> {
        let source = item.origin.map_or(Source::Computed(None), Source::Key);
        Text {
            str: key,
            source: self.heap.keep(source),
            has_unknown: key.contains(UNKNOWN_MARK),
        }
        .into()
    }
}
