//! Defines the tree of a CEL expression.

use std::sync::Arc;

use super::value::Value;

pub enum Expression {
    Literal(Value),
    Name(Arc<str>),
    /// A field or an item: `a.b` or `a[b]`, in any of the ways of `Access`.
    Member {
        operand: Box<Expression>,
        key: Box<Expression>,
        access: Access,
    },
    List(Vec<Element>),
    Map(Vec<(Expression, Element)>),
    /// `a || b` if `decisive` is true, and `a && b` if it is false.
    Logical {
        decisive: bool,
        operands: Box<[Expression; 2]>,
    },
    Conditional(Box<[Expression; 3]>),
    /// A function or an operator. A method's receiver is its first argument.
    Call {
        function: String,
        arguments: Vec<Expression>,
    },
    Macro(Box<Macro>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// `a.b`, which is an error if there is no such member.
    Required,
    /// `a.?b`
    Optional,
    /// `has(a.b)`
    Presence,
}

/// A value in a list or a map that is written out.
pub struct Element {
    pub value: Expression,
    /// It is marked with `?`, so it is left out if it is an empty optional.
    pub is_optional: bool,
}

/// A call that binds variables, such as `range.map(variable, filter, body)`.
pub struct Macro {
    pub name: String,
    pub kind: MacroKind,
    pub range: Expression,
    /// One name for each item or key, or two names for each index or key and its value.
    pub variables: Vec<Arc<str>>,
    pub filter: Option<Expression>,
    pub body: Expression,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MacroKind {
    All,
    Exists,
    ExistsOne,
    /// `map`, `filter` and `transformList`.
    ToList,
    TransformMap,
    TransformMapEntry,
    SortBy,
    OptMap,
    OptFlatMap,
    /// `cel.bind`, which kro has and Kubernetes lacks.
    Bind,
}

impl Expression {
    pub fn operands(&self) -> Vec<&Expression> {
        match self {
            Expression::Literal(_) | Expression::Name(_) => Vec::new(),
            Expression::Member { operand, key, .. } => vec![&**operand, &**key],
            Expression::List(items) => items.iter().map(|item| &item.value).collect(),
            Expression::Map(entries) => entries
                .iter()
                .flat_map(|(key, element)| [key, &element.value])
                .collect(),
            Expression::Logical { operands, .. } => operands.iter().collect(),
            Expression::Conditional(operands) => operands.iter().collect(),
            Expression::Call { arguments, .. } => arguments.iter().collect(),
            Expression::Macro(call) => {
                let mut operands = vec![&call.range];
                operands.extend(&call.filter);
                operands.push(&call.body);
                operands
            }
        }
    }

    /// Gives the operand and the field's name, if the expression reads a field.
    pub fn as_field(&self) -> Option<(&Expression, &str)> {
        let Expression::Member { operand, key, .. } = self else {
            return None;
        };
        match &**key {
            Expression::Literal(Value::String(field)) => Some((&**operand, &**field)),
            _ => None,
        }
    }
}

/// Gives the identifiers that no macro binds.
pub fn free_names(expression: &Expression) -> Vec<&str> {
    match expression {
        Expression::Name(name) => vec![&**name],
        Expression::Macro(call) => {
            let mut names = free_names(&call.range);
            for inner in call.filter.iter().chain([&call.body]) {
                let is_free = |name: &&str| call.variables.iter().all(|bound| &**bound != *name);
                names.extend(free_names(inner).into_iter().filter(is_free));
            }
            names
        }
        _ => {
            let operands = expression.operands();
            operands.into_iter().flat_map(free_names).collect()
        }
    }
}
