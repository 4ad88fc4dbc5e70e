//! Holds the functions that a tool gives to its templates, by name.

use rustc_hash::FxHashMap;

use super::call::Call;
use super::function::Function;
use crate::render::helm::template::failure::{Outcome, mistake};
use crate::render::helm::template::parse::{Parsed, SyntaxError};
use crate::render::helm::template::tree::{Expr, ListNode, Node, PipeNode};
use crate::render::helm::template::value::Value;
use crate::suggest::is_typo;

#[derive(Clone, Default)]
pub struct FunctionSet {
    by_name: FxHashMap<&'static str, &'static Function>,
}

impl FunctionSet {
    /// Adds functions. Each replaces any function of the same name.
    pub fn with(mut self, functions: &'static [Function]) -> FunctionSet {
        for function in functions {
            for name in function.other_names.iter().chain([&function.name]) {
                self.by_name.insert(*name, function);
            }
        }
        self
    }

    pub fn without(mut self, names: &[&str]) -> FunctionSet {
        for name in names {
            self.by_name.remove(*name);
        }
        self
    }

    pub fn call<'a>(&self, call: &mut Call<'_, 'a>) -> Outcome<Value<'a>> {
        match self.by_name.get(call.name) {
            Some(function) => function.call(call),
            None => mistake(self.describe_undefined(call.name)),
        }
    }

    /// Parses a template. As in Go, a name that is not in the set is an error, even in a branch
    /// that never runs.
    pub fn parse(&self, text: &str) -> Result<Parsed, SyntaxError> {
        let parsed = Parsed::new(text)?;
        self.check_block(&parsed.body)?;
        for definition in &parsed.definitions {
            self.check_block(&definition.body)?;
        }
        Ok(parsed)
    }

    fn check_block(&self, block: &ListNode) -> Result<(), SyntaxError> {
        for node in &block.nodes {
            match node {
                Node::Action(action) => self.check_pipeline(&action.pipe)?,
                Node::Template(call) if let Some(pipe) = &call.pipe => self.check_pipeline(pipe)?,
                Node::If(branch) | Node::With(branch) | Node::Range(branch) => {
                    self.check_pipeline(&branch.pipe)?;
                    self.check_block(&branch.body)?;
                    if let Some(else_body) = &branch.else_body {
                        self.check_block(else_body)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_pipeline(&self, pipe: &PipeNode) -> Result<(), SyntaxError> {
        for expression in pipe.commands.iter().flat_map(|command| &command.args) {
            self.check_expression(expression)?;
        }
        Ok(())
    }

    fn check_expression(&self, expression: &Expr) -> Result<(), SyntaxError> {
        match expression {
            Expr::Identifier(offset, name) if !self.by_name.contains_key(name.as_str()) => {
                Err(SyntaxError::new(*offset, self.describe_undefined(name)))
            }
            Expr::Pipe(pipe) => self.check_pipeline(pipe),
            Expr::Chain(receiver, _) => self.check_expression(receiver),
            _ => Ok(()),
        }
    }

    fn describe_undefined(&self, name: &str) -> String {
        let meant = self
            .by_name
            .keys()
            .filter(|known| is_typo(name, known))
            .min_by_key(|known| (strsim::osa_distance(name, known), **known));
        match meant {
            Some(meant) => format!("there is no function `{name}`; did you mean `{meant}`?"),
            None => format!("there is no function `{name}`"),
        }
    }
}
