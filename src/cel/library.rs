//! Implements the functions that Kubernetes adds to CEL. A rule that calls a function which is not
//! implemented is skipped.

use std::cmp::Ordering;
use std::sync::{Arc, LazyLock};

use cel::common::ast::Expr;
use cel::extractors::Arguments;
use cel::{Context, Env, ExecutionError, IdedExpr, Value, extensions};

use super::ast::rewrite;
use super::opaque::Outcome;
use super::{budget, network, quantity};
use crate::go::GoPattern;

/// Marks an error that the API server has too, such as a quantity that does not parse.
pub const REFUSAL: &str = "@refusal";
/// All calls go through this one function, with the name first and the receiver second.
const DISPATCH: &str = "@kubernetes";

const OWN_NAMES: [&str; 12] = [
    "matches",
    "find",
    "findAll",
    "isSorted",
    "sum",
    "min",
    "max",
    "indexOf",
    "lastIndexOf",
    "sets.contains",
    "sets.intersects",
    "sets.equivalent",
];

pub static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib();
    for extension in [extensions::strings, extensions::lists, extensions::math] {
        environment
            .add_extension(extension)
            .expect("each extension is added once");
    }
    Arc::new(environment)
});

pub static CONTEXT: LazyLock<Context> = LazyLock::new(|| {
    let mut context = Context::with_env(ENVIRONMENT.clone());
    context
        .add_function(budget::SPEND, budget::spend)
        .expect("no function has this name");
    context
        .add_function(DISPATCH, dispatch)
        .expect("no function has this name");
    context
});

/// Rewrites each call of a function that is implemented here into a call of `dispatch`.
pub fn redirect(expression: &mut IdedExpr) {
    rewrite(expression, &|subexpression| {
        let Expr::Call(call) = &mut subexpression.expr else {
            return;
        };
        let namespace = match call.target.as_deref().map(|target| &target.expr) {
            Some(Expr::Ident(name)) if ["sets", "ip", "math"].contains(&name.as_str()) => {
                Some(name)
            }
            _ => None,
        };
        let name = namespace.map_or(call.func_name.clone(), |namespace| {
            format!("{namespace}.{}", call.func_name)
        });
        let is_own = |name: &str| {
            OWN_NAMES
                .iter()
                .chain(&network::NAMES)
                .chain(&quantity::NAMES)
                .any(|own| *own == name)
        };
        // A call of `indexOf` or `lastIndexOf` with an offset is left to the string extension.
        if is_own(&name) && !(name.ends_with("ndexOf") && call.args.len() > 1) {
            let receiver = call
                .target
                .take()
                .filter(|_| !name.contains('.'))
                .map(|target| *target);
            let literal = IdedExpr {
                id: subexpression.id,
                expr: Expr::Literal(cel::common::ast::LiteralValue::String(name.into())),
            };
            call.args
                .splice(0..0, std::iter::once(literal).chain(receiver));
            call.func_name = DISPATCH.into();
        }
    });
}

fn dispatch(Arguments(arguments): Arguments) -> Result<Value, ExecutionError> {
    let [Value::String(name), rest @ ..] = arguments.as_slice() else {
        return Err(ExecutionError::missing_argument_or_target());
    };
    budget::charge(if name.starts_with("find") || name.as_str() == "matches" {
        20
    } else {
        1
    })?;
    let outcome = strings(name, rest)
        .or_else(|| lists(name, rest))
        .or_else(|| network::call(name, rest))
        .or_else(|| quantity::call(name, rest));
    let outcome =
        outcome.ok_or_else(|| ExecutionError::function_error(name, "not known for these types"))?;
    outcome.map_err(|why| ExecutionError::function_error(REFUSAL, why))
}

fn strings(name: &str, arguments: &[Value]) -> Outcome {
    let [Value::String(text), Value::String(other), limit @ ..] = arguments else {
        return None;
    };
    let pattern = || GoPattern::of(other).ok();
    let position =
        |found: Option<usize>| Value::Int(found.map_or(-1, |at| text[..at].chars().count() as i64));
    Some(Ok(match (name, limit) {
        ("matches", []) => pattern()?.is_match(text)?.into(),
        ("find", []) => pattern()?
            .regex()?
            .find(text)
            .map_or("", |found| found.as_str())
            .into(),
        ("findAll", [] | [Value::Int(_)]) => {
            let most = if let [Value::Int(limit @ 0..)] = limit {
                *limit as usize
            } else {
                usize::MAX
            };
            pattern()?
                .regex()?
                .find_iter(text)
                .take(most)
                .map(|found| found.as_str())
                .collect::<Vec<_>>()
                .into()
        }
        ("indexOf", []) => position(text.find(other.as_str())),
        ("lastIndexOf", []) => position(text.rfind(other.as_str())),
        _ => return None,
    }))
}

fn lists(name: &str, arguments: &[Value]) -> Outcome {
    let [Value::List(items), rest @ ..] = arguments else {
        return None;
    };
    let position = |found: Option<usize>| Value::Int(found.map_or(-1, |at| at as i64));
    let covers = |all: &[Value], some: &[Value]| some.iter().all(|item| all.contains(item));
    let order = |left: &&Value, right: &&Value| left.partial_cmp(right).unwrap_or(Ordering::Equal);
    Some(Ok(match (name, rest) {
        ("isSorted", []) => items.is_sorted().into(),
        ("sum", []) => items
            .iter()
            .cloned()
            .map(Ok)
            .reduce(|sum, item| sum? + item?)
            .unwrap_or(Ok(Value::Int(0)))
            .ok()?,
        ("min" | "max", []) if items.is_empty() => {
            return Some(Err(format!("{name}() of an empty list")));
        }
        ("min", []) => items.iter().min_by(order)?.clone(),
        ("max", []) => items.iter().max_by(order)?.clone(),
        ("indexOf", [wanted]) => position(items.iter().position(|item| item == wanted)),
        ("lastIndexOf", [wanted]) => position(items.iter().rposition(|item| item == wanted)),
        ("sets.contains", [Value::List(other)]) => covers(items, other).into(),
        ("sets.equivalent", [Value::List(other)]) => {
            (covers(items, other) && covers(other, items)).into()
        }
        ("sets.intersects", [Value::List(other)]) => {
            other.iter().any(|item| items.contains(item)).into()
        }
        _ => return None,
    }))
}
