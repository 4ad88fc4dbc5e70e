//! Works around each place where `gotmpl` refuses or misreads a template that Go takes.
//!
//! The crate is given a copy of the text in which a harmless stand-in of the same length replaces
//! each such place, so that offsets stay valid. The right content is then put into its tree.

use std::borrow::Cow;
use std::ops::Range;

use gotmpl::parse::{Expr, ListNode, Node, PipeNode, Pos, SmolStr};
use rustc_hash::FxHashMap;

use super::constants;
use super::lexer::{Delimiters, SPACES, Token, TokenKind};

/// The name of the variable that stands in the tree for a constant that vpalint has no value for:
/// a complex number, or a string that is not UTF-8. No template can spell this name.
pub const UNKNOWN_CONSTANT: &str = "unknown constant";

pub struct Workarounds<'t> {
    original: &'t str,
    /// The text for `gotmpl` to parse.
    pub adapted: Cow<'t, str>,
    /// Each of these three tables is keyed by the offset that `gotmpl` gives to the node.
    texts: FxHashMap<usize, &'t str>,
    constants: FxHashMap<usize, Expr>,
    declarations: FxHashMap<usize, Declaration>,
}

struct Declaration {
    variable: SmolStr,
    is_assign: bool,
}

impl<'t> Workarounds<'t> {
    pub fn new(text: &'t str) -> Self {
        Workarounds {
            original: text,
            adapted: text.into(),
            texts: FxHashMap::default(),
            constants: FxHashMap::default(),
            declarations: FxHashMap::default(),
        }
    }

    fn fill(&mut self, range: Range<usize>, filler: &str) {
        let stand_in = filler.repeat(range.len());
        self.adapted.to_mut().replace_range(range, &stand_in);
    }

    /// Takes the text from the action `before` up to the offset `end`. `gotmpl` trims Unicode's
    /// spaces where Go trims only four, and it lets `{{- /* */}}` trim on its right too.
    pub fn add_text(&mut self, before: Delimiters, end: usize, is_end_trimmed: bool) {
        let mut kept = &self.original[before.end..end];
        if before.trims_after {
            kept = kept.trim_start_matches(SPACES);
        }
        let start = end - kept.len();
        if is_end_trimmed {
            kept = kept.trim_end_matches(SPACES);
        }
        let is_start_trimmed = before.trims_after || (before.is_comment && before.trims_before);
        if (is_start_trimmed && kept.starts_with(char::is_whitespace))
            || (is_end_trimmed && kept.ends_with(char::is_whitespace))
        {
            self.fill(start..start + kept.len(), "x");
            self.texts.insert(before.end, kept);
        }
    }

    /// Takes a string, a character or a number. `gotmpl` is trusted with the plain ones only.
    pub fn add_constant(&mut self, token: Token) -> Result<(), String> {
        let text = token.text;
        let pos = Pos::new(token.start, 0);
        let unknown = || Expr::Variable(pos, UNKNOWN_CONSTANT.into(), Vec::new());
        if token.kind == TokenKind::String {
            if text.contains(['\\', '\r']) {
                let bytes = constants::string(text)
                    .ok_or("a string has an unknown escape; write `\\\\` for a backslash")?;
                let constant = match String::from_utf8(bytes) {
                    Ok(string) => Expr::String(pos, string.into()),
                    Err(_) => unknown(),
                };
                self.constants.insert(token.start, constant);
            }
            return Ok(());
        }
        if text == "0" || (!text.starts_with(['0', '+', '-']) && text.parse::<i64>().is_ok()) {
            return Ok(());
        }
        let number = if token.kind == TokenKind::Character {
            constants::character(text)
        } else {
            constants::number(text)
        };
        let constant = match number {
            Some(number) => Expr::Number(pos, number),
            None if constants::is_complex(text) => unknown(),
            None => return Err(format!("`{text}` is not a valid constant")),
        };
        self.fill(token.range(), "0");
        self.constants.insert(token.start, constant);
        Ok(())
    }

    /// Takes a `|` that ends a pipeline, which Go ignores.
    pub fn add_trailing_pipe(&mut self, pipe: Token) {
        self.fill(pipe.range(), " ");
    }

    /// Takes a declaration where `gotmpl` expects none, such as in parentheses. `value` is the
    /// first token after it.
    pub fn add_declaration(&mut self, variable: Token, operator: Token, value: Token) {
        self.fill(variable.start..value.start, " ");
        let declaration = Declaration {
            variable: variable.text.into(),
            is_assign: operator.kind == TokenKind::Assign,
        };
        self.declarations.insert(value.start, declaration);
    }

    /// Puts the right content in place of each stand-in.
    pub fn restore(&self, list: &mut ListNode) {
        if self.texts.is_empty() && self.constants.is_empty() && self.declarations.is_empty() {
            return;
        }
        for node in &mut list.nodes {
            match node {
                Node::Text(literal) => {
                    if let Some(&text) = self.texts.get(&literal.pos.offset) {
                        literal.text = text.into();
                    }
                }
                Node::Action(action) => self.restore_pipeline(&mut action.pipe),
                Node::Template(call) => {
                    if let Some(pipe) = &mut call.pipe {
                        self.restore_pipeline(pipe);
                    }
                }
                Node::If(branch) | Node::With(branch) | Node::Range(branch) => {
                    self.restore_pipeline(&mut branch.pipe);
                    self.restore(&mut branch.body);
                    if let Some(else_body) = &mut branch.else_body {
                        self.restore(else_body);
                    }
                }
                Node::List(_) | Node::Define(_) | Node::Break(_) | Node::Continue(_) => {}
            }
        }
    }

    fn restore_pipeline(&self, pipe: &mut PipeNode) {
        if let Some(declaration) = self.declarations.get(&pipe.pos.offset) {
            pipe.decl = vec![declaration.variable.clone()];
            pipe.is_assign = declaration.is_assign;
        }
        for command in &mut pipe.commands {
            for operand in &mut command.args {
                self.restore_operand(operand);
            }
        }
    }

    fn restore_operand(&self, operand: &mut Expr) {
        match operand {
            Expr::Pipe(_, pipe) => self.restore_pipeline(pipe),
            Expr::Chain(_, inner, _) => self.restore_operand(inner),
            Expr::String(pos, _) | Expr::Number(pos, _) => {
                if let Some(constant) = self.constants.get(&pos.offset) {
                    *operand = constant.clone();
                }
            }
            _ => {}
        }
    }
}
