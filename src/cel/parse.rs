//! Parses CEL with the `cel` crate, and turns its syntax tree into an [`Expression`].

use std::panic::catch_unwind;
use std::sync::Arc;

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::{Env, IdedExpr};

use super::expression::{Access, Element, Expression, Macro, MacroKind};
use super::library;
use super::value::{Value, type_named};

/// An error says why the text is no expression.
type Parsed = Result<Expression, String>;

pub fn compile(text: &str) -> Parsed {
    // The default environment has no macros, so they stay calls until `convert_macro` meets them.
    let parse = || {
        let parser = Env::default().parser().enable_ident_escape_syntax(true);
        parser.parse(text).map_err(|errors| {
            let first = errors.errors.first();
            first.map(|error| error.msg.clone()).unwrap_or_default()
        })
    };
    convert(&catch_unwind(parse).map_err(|_| "it does not parse")??)
}

fn convert(syntax: &IdedExpr) -> Parsed {
    if let Some(named) = dotted_name(syntax).and_then(|name| type_named(&name))
        && !matches!(syntax.expr, Expr::Ident(_))
    {
        return Ok(Expression::Literal(named));
    }
    Ok(match &syntax.expr {
        Expr::Literal(literal) => Expression::Literal(literal_value(literal)),
        Expr::Ident(name) => Expression::Name(name.trim_start_matches('.').into()),
        Expr::Select(select) => field(&select.operand, &select.field, Access::Required)?,
        Expr::Call(call) => convert_call(call)?,
        Expr::List(list) => {
            let mut items = Vec::new();
            for (index, item) in list.elements.iter().enumerate() {
                items.push(Element {
                    value: convert(item)?,
                    is_optional: list.optional_indices.binary_search(&index).is_ok(),
                });
            }
            Expression::List(items)
        }
        Expr::Map(map) => {
            let mut entries = Vec::new();
            for entry in &map.entries {
                if let EntryExpr::MapEntry(entry) = &entry.expr {
                    let element = Element {
                        value: convert(&entry.value)?,
                        is_optional: entry.optional,
                    };
                    entries.push((convert(&entry.key)?, element));
                }
            }
            Expression::Map(entries)
        }
        Expr::Struct(message) => Expression::Call {
            function: format!("{}{{}}", message.type_name),
            arguments: Vec::new(),
        },
        Expr::Comprehension(_) | Expr::Unspecified => return Err("it does not parse".into()),
    })
}

fn literal_value(literal: &LiteralValue) -> Value {
    match literal {
        LiteralValue::Null => Value::Null,
        LiteralValue::Boolean(truth) => Value::Bool(*truth.inner()),
        LiteralValue::Int(number) => Value::Int(*number.inner()),
        LiteralValue::UInt(number) => Value::Uint(*number.inner()),
        LiteralValue::Double(number) => Value::Double(*number.inner()),
        LiteralValue::String(text) => text.inner().into(),
        LiteralValue::Bytes(bytes) => Value::Bytes(bytes.inner().into()),
    }
}

/// Gives the text of a name such as `net.IP`.
fn dotted_name(syntax: &IdedExpr) -> Option<String> {
    match &syntax.expr {
        Expr::Ident(name) => Some(name.clone()),
        Expr::Select(select) => Some(format!(
            "{}.{}",
            dotted_name(&select.operand)?,
            select.field
        )),
        _ => None,
    }
}

fn field(operand: &IdedExpr, name: &str, access: Access) -> Parsed {
    Ok(Expression::Member {
        operand: convert(operand)?.into(),
        key: Expression::Literal(name.into()).into(),
        access,
    })
}

fn convert_call(call: &CallExpr) -> Parsed {
    let name = call.func_name.trim_start_matches('.');
    let Some(receiver) = call.target.as_deref() else {
        return convert_global_call(name, &call.args);
    };
    if let Expr::Ident(namespace) = &receiver.expr {
        let qualified = format!("{namespace}.{name}");
        if library::first_release(&qualified).is_some() {
            return plain_call(&qualified, call.args.iter());
        }
        if let ("cel.bind", [variable, value, body]) = (qualified.as_str(), &call.args[..]) {
            return new_macro(&qualified, MacroKind::Bind, value, &[variable], None, body);
        }
    }
    convert_macro(name, receiver, &call.args)
        .unwrap_or_else(|| plain_call(name, [receiver].into_iter().chain(&call.args)))
}

fn convert_global_call(name: &str, arguments: &[IdedExpr]) -> Parsed {
    Ok(match (name, arguments) {
        (operators::HAS, [argument]) => match &argument.expr {
            Expr::Select(select) => field(&select.operand, &select.field, Access::Presence)?,
            _ => return Err("`has` takes a field, as in `has(self.replicas)`".into()),
        },
        (operators::INDEX | operators::OPT_INDEX | operators::OPT_SELECT, [operand, key]) => {
            Expression::Member {
                operand: convert(operand)?.into(),
                key: convert(key)?.into(),
                access: match name {
                    operators::INDEX => Access::Required,
                    _ => Access::Optional,
                },
            }
        }
        (operators::LOGICAL_AND | operators::LOGICAL_OR, [left, right]) => Expression::Logical {
            decisive: name == operators::LOGICAL_OR,
            operands: Box::new([convert(left)?, convert(right)?]),
        },
        (operators::CONDITIONAL, [condition, then, otherwise]) => {
            let operands = [convert(condition)?, convert(then)?, convert(otherwise)?];
            Expression::Conditional(Box::new(operands))
        }
        // The parser calls the operators `_+_`, `-_`, `@in` and so on.
        _ => plain_call(name.trim_matches(['_', '@']), arguments.iter())?,
    })
}

fn plain_call<'a>(function: &str, arguments: impl Iterator<Item = &'a IdedExpr>) -> Parsed {
    Ok(Expression::Call {
        function: function.into(),
        arguments: arguments.map(convert).collect::<Result<_, _>>()?,
    })
}

/// Gives `None` if no macro has this name and this many arguments.
fn convert_macro(name: &str, range: &IdedExpr, arguments: &[IdedExpr]) -> Option<Parsed> {
    let (kind, variable_count) = match (name, arguments.len()) {
        ("all", count @ (2 | 3)) => (MacroKind::All, count - 1),
        ("exists", count @ (2 | 3)) => (MacroKind::Exists, count - 1),
        ("exists_one" | "existsOne", count @ (2 | 3)) => (MacroKind::ExistsOne, count - 1),
        ("map", 2 | 3) | ("filter", 2) => (MacroKind::ToList, 1),
        ("transformList", 3 | 4) => (MacroKind::ToList, 2),
        ("transformMap", 3 | 4) => (MacroKind::TransformMap, 2),
        ("transformMapEntry", 3 | 4) => (MacroKind::TransformMapEntry, 2),
        ("sortBy", 2) => (MacroKind::SortBy, 1),
        ("optMap", 2) => (MacroKind::OptMap, 1),
        ("optFlatMap", 2) => (MacroKind::OptFlatMap, 1),
        _ => return None,
    };
    let variables: Vec<&IdedExpr> = arguments[..variable_count].iter().collect();
    let (filter, body) = match &arguments[variable_count..] {
        [filter] if name == "filter" => (Some(filter), variables[0]),
        [filter, body] => (Some(filter), body),
        rest => (None, rest.first()?),
    };
    Some(new_macro(name, kind, range, &variables, filter, body))
}

fn new_macro(
    name: &str,
    kind: MacroKind,
    range: &IdedExpr,
    variables: &[&IdedExpr],
    filter: Option<&IdedExpr>,
    body: &IdedExpr,
) -> Parsed {
    let mut names: Vec<Arc<str>> = Vec::new();
    for variable in variables {
        let Expr::Ident(name) = &variable.expr else {
            return Err("a macro's variable must be a simple name".into());
        };
        names.push(name.as_str().into());
    }
    Ok(Expression::Macro(Box::new(Macro {
        name: name.into(),
        kind,
        range: convert(range)?,
        variables: names,
        filter: filter.map(convert).transpose()?,
        body: convert(body)?,
    })))
}
