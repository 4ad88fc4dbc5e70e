//! Checks each action of a template against Go's grammar.
//!
//! Go refuses a whole template for one mistake, even in a branch that is never taken.

use rustc_hash::FxHashSet;

use super::error::SyntaxError;
use super::lexer::{Token, TokenKind};

/// How deep blocks and parentheses may lie inside each other. Every walk of the tree recurses for
/// each level.
const MOST_LEVELS: usize = 99;
/// The most `else if` and `else with` branches that may be open at once. Each is one more level of
/// the tree.
const MOST_CHAINED: usize = 1000;

type Checked<T = ()> = Result<T, SyntaxError>;

/// A block whose `end` has not come yet.
struct OpenBlock<'t> {
    keyword: &'t str,
    /// The offset of the action that opens it.
    start: usize,
    /// How many variables were declared before it.
    outer_variables: usize,
    /// The variables of the enclosing template, which a `define` or a `block` cannot see.
    hidden_variables: Option<FxHashSet<&'t str>>,
    chained_branches: usize,
    has_else: bool,
}

#[derive(Default)]
pub struct Checker<'t> {
    /// The offset of the action that is being checked.
    start: usize,
    blocks: Vec<OpenBlock<'t>>,
    /// The variables in scope.
    variables: FxHashSet<&'t str>,
    /// The variables of all open blocks in the order of their declarations, so that an `end` can
    /// take its own out of scope.
    declared: Vec<&'t str>,
}

impl<'t> Checker<'t> {
    /// Checks the next action, whose `{{` is at `start`.
    pub fn check(&mut self, start: usize, tokens: &[Token<'t>]) -> Checked {
        self.start = start;
        self.check_action(tokens)
    }

    pub fn finish(&self) -> Checked {
        match self.blocks.last() {
            Some(OpenBlock { keyword, start, .. }) => Err(SyntaxError::new(
                *start,
                format!("this `{keyword}` has no `end`"),
            )),
            None => Ok(()),
        }
    }

    fn refuse<T>(&self, message: impl Into<String>) -> Checked<T> {
        Err(SyntaxError::new(self.start, message))
    }

    fn unexpected<T>(&self, token: &Token) -> Checked<T> {
        // A string is not shown, since it could be a Secret's value.
        match token.kind {
            TokenKind::String => self.refuse("a string is not expected here"),
            _ => self.refuse(format!("`{}` is not expected here", token.text)),
        }
    }

    fn expect_nothing(&self, rest: &[Token]) -> Checked {
        rest.first().map_or(Ok(()), |token| self.unexpected(token))
    }

    fn check_action(&mut self, tokens: &[Token<'t>]) -> Checked {
        let Some((first, rest)) = tokens.split_first() else {
            return self.refuse("the action is empty");
        };
        match first.text {
            keyword @ ("if" | "with" | "range") => {
                let outer_variables = self.declared.len();
                self.check_pipeline(rest, keyword)?;
                self.open(keyword, outer_variables)
            }
            "else" => self.check_else(rest),
            "end" => {
                self.expect_nothing(rest)?;
                self.close()
            }
            keyword @ ("break" | "continue") if !self.is_in_loop() => {
                self.refuse(format!("`{keyword}` is outside a `range`"))
            }
            "break" | "continue" => self.expect_nothing(rest),
            "define" if !self.blocks.is_empty() => {
                self.refuse("`define` cannot be inside another block; is an `end` missing above?")
            }
            keyword @ ("define" | "block" | "template") => self.check_named(keyword, rest),
            _ => self.check_pipeline(tokens, ""),
        }
    }

    /// Checks an action whose keyword is followed by the name of a template.
    fn check_named(&mut self, keyword: &'t str, tokens: &[Token<'t>]) -> Checked {
        let rest = match tokens {
            [name, rest @ ..] if name.kind == TokenKind::String => rest,
            _ => return self.refuse(format!("`{keyword}` needs a name in quotes")),
        };
        match keyword {
            "define" => self.expect_nothing(rest)?,
            "template" if rest.is_empty() => {}
            _ => self.check_pipeline(rest, keyword)?,
        }
        if keyword == "template" {
            return Ok(());
        }
        self.open(keyword, self.declared.len())
    }

    fn check_else(&mut self, rest: &[Token<'t>]) -> Checked {
        let takes_else =
            |block: &&mut OpenBlock| !block.has_else && block.hidden_variables.is_none();
        let Some(block) = self.blocks.last_mut().filter(takes_else) else {
            return self.refuse("this `else` belongs to no `if`, `with` or `range`");
        };
        match rest {
            [] => {
                block.has_else = true;
                Ok(())
            }
            [keyword, condition @ ..]
                if keyword.text == block.keyword && keyword.text != "range" =>
            {
                block.chained_branches += 1;
                let chained: usize = self.blocks.iter().map(|open| open.chained_branches).sum();
                if chained > MOST_CHAINED {
                    let message = "the template chains more than 1,000 `else if` branches";
                    return Err(SyntaxError::limit(self.start, message));
                }
                self.check_pipeline(condition, keyword.text)
            }
            [other, ..] => self.unexpected(other),
        }
    }

    fn is_in_loop(&self) -> bool {
        self.blocks
            .iter()
            .rev()
            .take_while(|block| block.hidden_variables.is_none())
            .any(|block| block.keyword == "range" && !block.has_else)
    }

    fn open(&mut self, keyword: &'t str, outer_variables: usize) -> Checked {
        let is_template = matches!(keyword, "define" | "block");
        self.blocks.push(OpenBlock {
            keyword,
            start: self.start,
            outer_variables,
            hidden_variables: is_template.then(|| std::mem::take(&mut self.variables)),
            chained_branches: 0,
            has_else: false,
        });
        self.check_depth(0)
    }

    fn close(&mut self) -> Checked {
        let Some(block) = self.blocks.pop() else {
            return self.refuse("this `end` closes no block");
        };
        for variable in self.declared.drain(block.outer_variables..) {
            self.variables.remove(variable);
        }
        if let Some(hidden) = block.hidden_variables {
            self.variables = hidden;
        }
        Ok(())
    }

    fn check_depth(&self, parentheses: usize) -> Checked {
        if self.blocks.len() + parentheses > MOST_LEVELS {
            let message = "blocks and parentheses are nested more than 99 deep";
            return Err(SyntaxError::limit(self.start, message));
        }
        Ok(())
    }

    /// Brings a variable into scope. As in Go, an assignment does so too, and fails only if it runs.
    fn declare(&mut self, variable: &Token<'t>) {
        if self.variables.insert(variable.text) {
            self.declared.push(variable.text);
        }
    }

    /// Takes the declaration that a pipeline may start with, and gives the tokens after it.
    fn check_declaration<'s>(
        &mut self,
        tokens: &'s [Token<'t>],
        is_range: bool,
    ) -> &'s [Token<'t>] {
        let (declaration, rest) = tokens.split_at(declaration_length(tokens, is_range));
        for variable in declaration.iter().step_by(2) {
            self.declare(variable);
        }
        rest
    }

    /// Checks a pipeline with all the pipelines in its parentheses.
    fn check_pipeline(&mut self, tokens: &[Token<'t>], keyword: &str) -> Checked {
        let mut rest = self.check_declaration(tokens, keyword == "range");
        let mut depth = 0;
        // This is `None` at the start of a pipeline.
        let mut previous: Option<Token> = None;
        while let [token, later @ ..] = rest {
            rest = later;
            match token.kind {
                TokenKind::Pipe if previous.is_some_and(|last| last.kind != TokenKind::Pipe) => {}
                TokenKind::Close if depth > 0 => {
                    self.check_pipeline_end(previous)?;
                    depth -= 1;
                }
                _ => self.check_operand(*token, previous)?,
            }
            previous = Some(*token);
            if token.kind == TokenKind::Open {
                depth += 1;
                self.check_depth(depth)?;
                rest = self.check_declaration(rest, false);
                previous = None;
            }
        }
        if depth > 0 {
            return self.refuse("a `(` is not closed");
        }
        self.check_pipeline_end(previous)
    }

    fn check_pipeline_end(&self, last: Option<Token>) -> Checked {
        match last {
            Some(_) => Ok(()),
            None => self.refuse("a value is missing"),
        }
    }

    fn check_operand(&self, token: Token<'t>, previous: Option<Token>) -> Checked {
        match (token.kind, token.text) {
            (TokenKind::String | TokenKind::Character | TokenKind::Number, _) => {}
            (TokenKind::Variable, name) if name != "$" && !self.variables.contains(name) => {
                return self.refuse(format!("the variable `{name}` is not defined"));
            }
            (
                TokenKind::Word,
                "block" | "break" | "continue" | "define" | "else" | "end" | "if" | "range"
                | "template" | "with",
            ) => return self.unexpected(&token),
            (TokenKind::Word | TokenKind::Variable | TokenKind::Field, _)
            | (TokenKind::Dot | TokenKind::Open, _) => {}
            _ => return self.unexpected(&token),
        }
        match previous {
            Some(pipe) if pipe.kind == TokenKind::Pipe && is_plain_value(token) => {
                self.refuse("a `|` must be followed by a function")
            }
            Some(last) if last.kind != TokenKind::Pipe && last.range().end == token.start => {
                if token.kind == TokenKind::Field && !is_plain_value(last) {
                    return Ok(());
                }
                self.refuse("a space is missing between two operands")
            }
            _ => Ok(()),
        }
    }
}

/// Counts the tokens of the declaration that a pipeline starts with. Every other one of them is a
/// variable.
pub fn declaration_length(tokens: &[Token], is_range: bool) -> usize {
    let is_variable = |token: &Token| token.kind == TokenKind::Variable;
    let binds = |token: &Token| matches!(token.kind, TokenKind::Declare | TokenKind::Assign);
    let is_range_comma = |token: &Token| token.kind == TokenKind::Comma && is_range;
    match tokens {
        [key, comma, item, operator, ..]
            if is_variable(key)
                && is_range_comma(comma)
                && is_variable(item)
                && binds(operator) =>
        {
            4
        }
        // Go reads `range $item, $list` as `range $item := $list`.
        [variable, operator, value, ..]
            if is_variable(variable)
                && (binds(operator) || (is_range_comma(operator) && is_variable(value))) =>
        {
            2
        }
        _ => 0,
    }
}

/// Tells whether the token can neither be called nor be followed by a field.
fn is_plain_value(token: Token) -> bool {
    match token.kind {
        TokenKind::String | TokenKind::Character | TokenKind::Number | TokenKind::Dot => true,
        _ => matches!(token.text, "true" | "false" | "nil"),
    }
}
