//! Parses CEL expressions, and finds what can be told about them without running them.

use std::panic::catch_unwind;

use cel::IdedExpr;
use cel::common::ast::Expr;
use cel::parser::Parser;

use super::ast::operands;
use crate::yaml::Node;

pub fn compile(text: &str) -> Result<IdedExpr, String> {
    let parse = || {
        super::library::ENVIRONMENT
            .parser()
            .enable_optional_syntax(true)
            .enable_ident_escape_syntax(true)
    };
    let outcome = catch_unwind(std::panic::AssertUnwindSafe(|| {
        Parser::parse(parse(), text)
    }))
    .map_err(|_| "it does not parse")?;
    outcome.map_err(|errors| {
        errors
            .errors
            .first()
            .map(|error| error.msg.clone())
            .unwrap_or_default()
    })
}

pub const RESERVED: [&str; 21] = [
    "true",
    "false",
    "null",
    "in",
    "as",
    "break",
    "const",
    "continue",
    "else",
    "for",
    "function",
    "if",
    "import",
    "let",
    "loop",
    "package",
    "namespace",
    "return",
    "var",
    "void",
    "while",
];

/// Gives a property's name as a CEL identifier.
pub fn escape(name: &str) -> String {
    if RESERVED.contains(&name) {
        return format!("__{name}__");
    }
    name.replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__")
}

/// Tells how many of a call's first arguments name variables. Only the macros that the parser
/// leaves as calls have any.
fn bound_by(function: &str, arguments: usize) -> usize {
    match (function, arguments) {
        ("bind" | "sortBy" | "optMap" | "optFlatMap" | "existsOne", 2) | ("bind", 3) => 1,
        (
            "all" | "exists" | "exists_one" | "existsOne" | "transformList" | "transformMap"
            | "transformMapEntry",
            3..,
        ) => 2,
        _ => 0,
    }
}

/// Gives the identifiers that no macro binds.
pub fn free_names(expression: &IdedExpr) -> Vec<&str> {
    fn name(expression: &IdedExpr) -> Option<&str> {
        if let Expr::Ident(name) = &expression.expr {
            Some(name.as_str())
        } else {
            None
        }
    }
    let bound: Vec<&str> = match &expression.expr {
        Expr::Ident(name) => return vec![name],
        Expr::Comprehension(comprehension) => [&comprehension.iter_var, &comprehension.accu_var]
            .into_iter()
            .chain(&comprehension.iter_var2)
            .map(String::as_str)
            .collect(),
        Expr::Call(call) => call
            .args
            .iter()
            .take(bound_by(&call.func_name, call.args.len()))
            .filter_map(name)
            .collect(),
        _ => Vec::new(),
    };
    operands(expression)
        .into_iter()
        .flat_map(free_names)
        .filter(|name| !bound.contains(name))
        .collect()
}

/// Tells why the API server certainly cannot compile a rule on this schema, if there is such a
/// reason. Full type checks are left to the server.
pub fn static_error(text: &str, schema: &Node, is_root: bool) -> Option<String> {
    let expression = match compile(text) {
        Ok(expression) => expression,
        Err(why) => return Some(why),
    };
    let arithmetic = ["_+_", "_-_", "_*_", "_/_", "_%_", "size"];
    let is_arithmetic = matches!(&expression.expr, Expr::Call(call) if arithmetic.contains(&call.func_name.as_str()));
    if is_arithmetic {
        return Some("it gives no boolean".into());
    }
    undeclared_field(&expression, schema, is_root)
        .map(|field| format!("the schema declares no field `{field}` there"))
}

fn undeclared_field<'a>(expression: &'a IdedExpr, root: &Node, is_root: bool) -> Option<&'a str> {
    fn schema_of<'n>(expression: &IdedExpr, root: &'n Node) -> Option<&'n Node> {
        match &expression.expr {
            Expr::Ident(name) if name == "self" || name == "oldSelf" => Some(root),
            Expr::Select(select) if select.field != "metadata" => {
                property(schema_of(&select.operand, root)?, &select.field)
            }
            _ => None,
        }
    }
    fn property<'n>(schema: &'n Node, field: &str) -> Option<&'n Node> {
        schema
            .entries_at("properties")
            .find(|entry| entry.key == field || escape(&entry.key) == field)
    }
    if let Expr::Select(select) = &expression.expr
        && let Some(parent) = schema_of(&select.operand, root)
        && parent.get("properties").is_some_and(Node::is_map)
        && parent.get("additionalProperties").is_none()
        && property(parent, &select.field).is_none()
    {
        let is_resource = (is_root && std::ptr::eq(parent, root))
            || parent.is_true_at("x-kubernetes-embedded-resource");
        if !(is_resource && matches!(select.field.as_str(), "apiVersion" | "kind" | "metadata")) {
            return Some(&select.field);
        }
    }
    operands(expression)
        .into_iter()
        .find_map(|operand| undeclared_field(operand, root, is_root))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macros_bind_their_variables() {
        let expression = compile(
            "a.items.all(x, x.b > c) && d.transformList(i, v, v + i).size() > 0 && cel.bind(y, 1, y == 1)",
        )
        .unwrap();
        assert_eq!(free_names(&expression), ["a", "c", "d", "cel"]);
    }
}
