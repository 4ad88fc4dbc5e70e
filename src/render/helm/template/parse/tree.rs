//! Defines the syntax tree of a template. Each offset counts bytes in the template's text.

use std::ops::Range;

use compact_str::CompactString;

pub struct Parsed {
    pub body: ListNode,
    pub definitions: Vec<DefineNode>,
}

/// A named helper, from a `define` or a `block`.
pub struct DefineNode {
    pub offset: usize,
    pub name: CompactString,
    pub body: ListNode,
}

#[derive(Default)]
pub struct ListNode {
    pub offset: usize,
    pub nodes: Box<[Node]>,
}

impl ListNode {
    /// Tells whether the list holds only white space. Such a helper does not replace another.
    pub fn is_blank(&self) -> bool {
        self.nodes
            .iter()
            .all(|node| matches!(node, Node::Text(literal) if literal.text.trim().is_empty()))
    }
}

pub enum Node {
    Text(TextNode),
    Action(ActionNode),
    Template(Box<TemplateNode>),
    If(Box<BranchNode>),
    With(Box<BranchNode>),
    Range(Box<BranchNode>),
    Break,
    Continue,
}

/// Literal text, without the spaces that `{{-` and `-}}` take away.
pub struct TextNode {
    pub offset: usize,
    pub text: CompactString,
}

pub struct ActionNode {
    /// The whole action, from its `{{` to its `}}`.
    pub range: Range<usize>,
    pub pipe: PipeNode,
}

/// A `template` action, or the call that a `block` makes of its own body.
pub struct TemplateNode {
    /// The whole action, from its `{{` to its `}}`.
    pub range: Range<usize>,
    pub name: CompactString,
    pub pipe: Option<PipeNode>,
}

pub struct BranchNode {
    pub offset: usize,
    pub pipe: PipeNode,
    pub body: ListNode,
    /// An `else if` is a list that holds only the next `if`.
    pub else_body: Option<ListNode>,
}

pub struct PipeNode {
    pub offset: usize,
    /// The variables that get the pipeline's value.
    pub variables: Box<[CompactString]>,
    /// The variables are set with `=`, and not declared with `:=`.
    pub is_assign: bool,
    pub commands: Box<[CommandNode]>,
}

/// What stands between two `|`.
pub struct CommandNode {
    pub args: Box<[Expr]>,
}

pub enum Expr {
    Dot,
    Field(Box<[CompactString]>),
    /// A variable, with the fields that are read from it.
    Variable(CompactString, Box<[CompactString]>),
    /// The name of a function, after its offset.
    Identifier(usize, CompactString),
    Pipe(Box<PipeNode>),
    /// Fields that are read from the result of a function or of parentheses.
    Chain(Box<Expr>, Box<[CompactString]>),
    String(CompactString),
    Number(Number),
    Bool(bool),
    Nil,
    /// A constant at this offset that vpalint has no value for: a complex number, or a string that
    /// is not UTF-8.
    Unknown(usize),
}

pub enum Number {
    Int(i64),
    Uint(u64),
    Float(f64),
}
