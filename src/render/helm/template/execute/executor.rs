//! Holds the state of the running templates, which all parts of the interpreter share.

use gotmpl::parse::ListNode;
use rustc_hash::FxHashMap;

use super::definition::Definition;
use crate::render::helm::template::failure::Failure;
use crate::render::helm::template::functions::{FunctionSet, Host, Observations, Switch};
use crate::render::helm::template::heap::Heap;
use crate::render::helm::template::value::Value;
use crate::source::Span;

pub struct Executor<'a> {
    pub(super) heap: &'a Heap,
    pub(super) host: &'a dyn Host<'a>,
    /// The functions that templates may call. They are Helm's, unless the caller sets others.
    pub functions: &'a FunctionSet,
    pub definitions: FxHashMap<&'a str, Definition<'a>>,
    pub observed: Observations<'a>,
    /// The variables of every running template, the innermost last.
    pub(super) variables: Vec<(&'a str, Value<'a>)>,
    pub(super) depth: usize,
    /// For each unknown condition that is being run, this holds how many variables were declared
    /// outside it.
    pub(super) guards: Vec<usize>,
}

/// One running template.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub(super) template: Definition<'a>,
    /// The index of the template's `$` in the executor's variables.
    pub(super) first_variable: usize,
    pub(super) dot: Value<'a>,
}

/// Tells the enclosing `range` how to go on after a node.
#[derive(PartialEq)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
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
        }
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
