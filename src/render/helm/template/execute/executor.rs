//! Holds the state of the running templates, which all parts of the interpreter share.

use rustc_hash::FxHashMap;

use super::definition::Definition;
use crate::render::helm::template::failure::{Failure, FailureKind, Outcome};
use crate::render::helm::template::functions::{FunctionSet, Host, Observations, Switch};
use crate::render::helm::template::heap::Heap;
use crate::render::helm::template::tree::ListNode;
use crate::render::helm::template::value::Value;
use crate::source::Span;

/// How deep blocks, parentheses and included templates may lie inside each other. A helper that
/// includes itself once for each item of a list takes about three levels for each.
const MOST_LEVELS: usize = 512;

pub struct Executor<'a> {
    pub(super) heap: &'a Heap,
    pub(super) host: &'a dyn Host<'a>,
    /// The functions that templates may call. They are Helm's, unless the caller sets others.
    pub functions: &'a FunctionSet,
    pub definitions: FxHashMap<&'a str, Definition<'a>>,
    pub observed: Observations<'a>,
    /// The variables of every running template, the innermost last.
    pub(super) variables: Vec<Variable<'a>>,
    pub(super) depth: usize,
    /// For each unknown condition that is being run, this holds how many variables were declared
    /// outside it.
    pub(super) guards: Vec<usize>,
    /// The templates that have started and not yet ended, the innermost last.
    pub(super) running: Vec<RunningTemplate>,
    /// How many conditions and calls have depended on an unknown value.
    pub(super) unknowns_met: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Variable<'a> {
    pub(super) name: &'a str,
    pub(super) value: Value<'a>,
    /// The value is the item of a `range`. Go fails to read a field of such a nil, while it gives
    /// nil for a field of the nil that a pipeline gave.
    pub(super) is_item: bool,
}

impl<'a> Variable<'a> {
    pub(super) fn new(name: &'a str, value: Value<'a>) -> Self {
        Variable {
            name,
            value,
            is_item: false,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct RunningTemplate {
    /// The address of the template's text and the offset of its body. These stay the same when
    /// `tpl` parses one string again.
    pub(super) identity: (usize, usize),
    /// The executor's count of unknown values when the template started.
    pub(super) unknowns_met: usize,
    /// How many runs of the same template enclose this one, and met an unknown value on the way.
    pub(super) unknown_rounds: usize,
}

/// What the code at one place of a running template can see.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub(super) template: Definition<'a>,
    /// The index of the template's `$` in the executor's variables.
    pub(super) first_variable: usize,
    pub(super) dot: Value<'a>,
    /// See [`Variable::is_item`].
    pub(super) is_dot_item: bool,
}

impl<'a> Frame<'a> {
    /// Moves the dot to the value of a pipeline.
    pub(super) fn at(self, dot: Value<'a>) -> Self {
        Frame {
            dot,
            is_dot_item: false,
            ..self
        }
    }
}

/// Tells the enclosing `range` how to go on after a node.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flow {
    #[default]
    Next,
    /// A `continue` ran under an unknown condition.
    MayContinue,
    /// A `break` ran under an unknown condition.
    MayBreak,
    Continue,
    Break,
}

impl Flow {
    /// Gives the flow after code that may not have run at all.
    pub(super) fn uncertain(self) -> Flow {
        match self {
            Flow::Continue => Flow::MayContinue,
            Flow::Break => Flow::MayBreak,
            flow => flow,
        }
    }

    /// Gives the flow after the `else` of a `range`. In Go, a `break` there ends only that `range`,
    /// while a `continue` goes to the one around it.
    pub(super) fn without_break(self) -> Flow {
        match self {
            Flow::Break | Flow::MayBreak => Flow::Next,
            flow => flow,
        }
    }
}

impl<'a> Executor<'a> {
    pub fn new(heap: &'a Heap, host: &'a dyn Host<'a>) -> Self {
        Executor {
            heap,
            host,
            functions: FunctionSet::helm(),
            definitions: FxHashMap::default(),
            observed: Observations::default(),
            variables: Vec::new(),
            depth: 0,
            guards: Vec::new(),
            running: Vec::new(),
            unknowns_met: 0,
        }
    }

    /// Counts one step into a template, a block or parentheses. The caller lowers `depth` again.
    pub(super) fn descend(&mut self) -> Outcome<()> {
        self.heap.spend_steps(1)?;
        if self.depth >= MOST_LEVELS {
            return Failure::of(
                FailureKind::Limit,
                "templates and their blocks are nested more than 512 deep",
            );
        }
        self.depth += 1;
        Ok(())
    }

    /// Notes the value that decided a condition. If a helper decided it, the values that decided
    /// the helper's own conditions count too.
    pub(super) fn observe_switch(
        &mut self,
        value: Value<'a>,
        skipped: Option<&'a ListNode>,
        earlier: usize,
    ) {
        let switches = &mut self.observed.switches;
        if let Some(origin) = value.origin
            && origin.path.is_some()
        {
            switches.push(Switch {
                origin,
                skipped: None,
            });
        }
        for switch in &mut switches[earlier..] {
            switch.skipped = skipped;
        }
    }
}

/// Adds an action to the failure's stack of running actions.
pub(super) fn add_to_stack(mut failure: Box<Failure>, action: Option<Span>) -> Box<Failure> {
    failure.stack.extend(action);
    failure
}
