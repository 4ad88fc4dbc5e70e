//! Builds the syntax tree of a template from its text and from actions that `grammar` has checked.

use std::ops::Range;

use compact_str::CompactString;

use super::constants;
use super::grammar::declaration_length;
use super::lexer::{Token, TokenKind};
use super::tree::{
    ActionNode, BranchNode, CommandNode, DefineNode, Expr, ListNode, Node, Parsed, PipeNode,
    TemplateNode, TextNode,
};

/// The error says which constant is not valid.
type Built<T = ()> = Result<T, String>;

/// The parts of all unfinished lists, pipelines and commands wait on stacks, so that each finished
/// one takes no more memory than it needs.
#[derive(Default)]
pub struct TreeBuilder {
    blocks: Vec<OpenBlock>,
    nodes: Vec<Node>,
    commands: Vec<CommandNode>,
    operands: Vec<Expr>,
    definitions: Vec<DefineNode>,
}

/// A list whose `else` or `end` has not come yet.
struct OpenBlock {
    owner: Owner,
    offset: usize,
    /// The position on the stack at which the nodes of this branch start.
    first_node: usize,
}

enum Owner {
    Body(OpenBranch),
    Else(OpenBranch),
    Definition(usize, CompactString),
}

struct OpenBranch {
    node: Box<BranchNode>,
    into_node: fn(Box<BranchNode>) -> Node,
    /// It follows an `else`, so its `end` closes the branch before it too.
    is_chained: bool,
}

impl TreeBuilder {
    pub fn add_text(&mut self, offset: usize, text: &str) {
        if !text.is_empty() {
            let text = text.into();
            self.nodes.push(Node::Text(TextNode { offset, text }));
        }
    }

    pub fn add_action(&mut self, range: Range<usize>, tokens: &[Token]) -> Built {
        let Some((first, rest)) = tokens.split_first() else {
            return Ok(());
        };
        match first.text {
            "if" | "with" | "range" => self.open_branch(first, rest, range.end, false)?,
            "else" => {
                if let Some((Owner::Body(mut branch), body)) = self.close() {
                    branch.node.body = body;
                    self.open(Owner::Else(branch), range.end);
                }
                if let [keyword, condition @ ..] = rest {
                    self.open_branch(keyword, condition, range.end, true)?;
                }
            }
            "end" => self.end(),
            "break" => self.nodes.push(Node::Break),
            "continue" => self.nodes.push(Node::Continue),
            "define" | "block" | "template" => self.add_named(range, first, rest)?,
            _ => {
                let pipe = self.pipeline(&mut &*tokens, false)?;
                self.nodes.push(Node::Action(ActionNode { range, pipe }));
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Parsed {
        Parsed {
            body: ListNode {
                offset: 0,
                nodes: self.nodes.into(),
            },
            definitions: self.definitions,
        }
    }

    /// Adds an action whose keyword is followed by the name of a template.
    fn add_named(&mut self, range: Range<usize>, keyword: &Token, tokens: &[Token]) -> Built {
        let Some((name, mut rest)) = tokens.split_first() else {
            return Ok(());
        };
        let name = CompactString::from_utf8_lossy(&constants::string(name.text)?);
        let end = range.end;
        if keyword.text != "define" {
            let pipe = match rest {
                [] => None,
                _ => Some(self.pipeline(&mut rest, false)?),
            };
            let name = name.clone();
            let call = TemplateNode { range, name, pipe };
            self.nodes.push(Node::Template(Box::new(call)));
        }
        if keyword.text != "template" {
            self.open(Owner::Definition(keyword.start, name), end);
        }
        Ok(())
    }

    fn open_branch(
        &mut self,
        keyword: &Token,
        mut condition: &[Token],
        body_offset: usize,
        is_chained: bool,
    ) -> Built {
        let node = Box::new(BranchNode {
            offset: keyword.start,
            pipe: self.pipeline(&mut condition, keyword.text == "range")?,
            body: ListNode::default(),
            else_body: None,
        });
        let into_node: fn(Box<BranchNode>) -> Node = match keyword.text {
            "if" => Node::If,
            "with" => Node::With,
            _ => Node::Range,
        };
        let branch = OpenBranch {
            node,
            into_node,
            is_chained,
        };
        self.open(Owner::Body(branch), body_offset);
        Ok(())
    }

    fn open(&mut self, owner: Owner, offset: usize) {
        self.blocks.push(OpenBlock {
            owner,
            offset,
            first_node: self.nodes.len(),
        });
    }

    fn close(&mut self) -> Option<(Owner, ListNode)> {
        let block = self.blocks.pop()?;
        let list = ListNode {
            offset: block.offset,
            nodes: self.nodes.drain(block.first_node..).collect(),
        };
        Some((block.owner, list))
    }

    fn end(&mut self) {
        while let Some((owner, body)) = self.close() {
            let branch = match owner {
                Owner::Definition(offset, name) => {
                    self.definitions.push(DefineNode { offset, name, body });
                    return;
                }
                Owner::Body(mut branch) => {
                    branch.node.body = body;
                    branch
                }
                Owner::Else(mut branch) => {
                    branch.node.else_body = Some(body);
                    branch
                }
            };
            self.nodes.push((branch.into_node)(branch.node));
            if !branch.is_chained {
                return;
            }
        }
    }

    /// Takes a pipeline off the front of `tokens`, with the `)` that ends it.
    fn pipeline(&mut self, tokens: &mut &[Token], is_range: bool) -> Built<PipeNode> {
        let all = *tokens;
        let (declaration, rest) = all.split_at(declaration_length(all, is_range));
        *tokens = rest;
        let first_command = self.commands.len();
        let first_operand = self.operands.len();
        loop {
            let token = tokens.split_off_first();
            let kind = token.map_or(TokenKind::Close, |token| token.kind);
            if let Some(token) = token
                && !matches!(kind, TokenKind::Pipe | TokenKind::Close)
            {
                let operand = self.operand(token, tokens)?;
                self.operands.push(operand);
                continue;
            }
            // Go ignores a `|` that ends a pipeline.
            if self.operands.len() > first_operand {
                let args = self.operands.drain(first_operand..).collect();
                self.commands.push(CommandNode { args });
            }
            if kind == TokenKind::Close {
                break;
            }
        }
        let variables = declaration.iter().step_by(2);
        Ok(PipeNode {
            offset: all.first().map_or(0, |first| first.start),
            variables: variables.map(|variable| variable.text.into()).collect(),
            is_assign: declaration
                .last()
                .is_some_and(|operator| operator.kind == TokenKind::Assign),
            commands: self.commands.drain(first_command..).collect(),
        })
    }

    /// Reads the operand that starts with `token`, and takes the rest of it off `later`.
    fn operand<'t>(&mut self, token: &Token<'t>, later: &mut &[Token<'t>]) -> Built<Expr> {
        let before = *later;
        let (receiver, end) = match (token.kind, token.text) {
            (TokenKind::Dot, _) => return Ok(Expr::Dot),
            (TokenKind::Word, "nil") => return Ok(Expr::Nil),
            (TokenKind::Word, word @ ("true" | "false")) => return Ok(Expr::Bool(word == "true")),
            (TokenKind::Field, _) => {
                let fields = take_fields(token.range().end, later);
                return Ok(Expr::Field(field_names([token].into_iter().chain(fields))));
            }
            (TokenKind::Variable, name) => {
                let fields = take_fields(token.range().end, later);
                return Ok(Expr::Variable(name.into(), field_names(fields.iter())));
            }
            (TokenKind::Word, name) => {
                let function = Expr::Identifier(token.start, name.into());
                (function, token.range().end)
            }
            (TokenKind::Open, _) => {
                let pipe = Box::new(self.pipeline(later, false)?);
                let closing = before[..before.len() - later.len()].last();
                (Expr::Pipe(pipe), closing.unwrap_or(token).range().end)
            }
            _ => return constants::constant(token),
        };
        Ok(match take_fields(end, later) {
            [] => receiver,
            fields => Expr::Chain(Box::new(receiver), field_names(fields.iter())),
        })
    }
}

/// Takes the fields that follow the offset `end` without a space.
fn take_fields<'s, 't>(mut end: usize, tokens: &mut &'s [Token<'t>]) -> &'s [Token<'t>] {
    let all = *tokens;
    let mut count = 0;
    while let Some(token) = all.get(count)
        && token.kind == TokenKind::Field
        && token.start == end
    {
        end = token.range().end;
        count += 1;
    }
    *tokens = &all[count..];
    &all[..count]
}

fn field_names<'s, 't: 's>(fields: impl Iterator<Item = &'s Token<'t>>) -> Box<[CompactString]> {
    fields.map(|field| field.text[1..].into()).collect()
}
