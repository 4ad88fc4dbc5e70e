//! Converts the value of a variable to the type that its block declares.

use std::collections::BTreeMap;

use hcl_edit::expr::{Expression, Object, ObjectKey};

use super::value::{Kind, Value};

/// Evaluates the default of an `optional` attribute.
type Evaluate<'e> = &'e mut dyn FnMut(&Expression) -> Value;

/// A value that does not fit its type is unknown, since Terraform would stop there.
pub fn converted(value: Value, wanted: &Expression, evaluate: Evaluate) -> Value {
    if value.is_null() || value.is_unknown() {
        return value;
    }
    let kind = converted_kind(&value, wanted, evaluate).unwrap_or(Kind::Unknown);
    let mut result = Value::new(kind, value.span);
    result.key_span = value.key_span;
    result
}

fn converted_kind(value: &Value, wanted: &Expression, evaluate: Evaluate) -> Option<Kind> {
    let (name, arguments) = parts_of(wanted)?;
    Some(match (name, &arguments[..]) {
        ("number", []) => Kind::Number(value.as_number()?),
        ("bool", []) => Kind::Bool(value.as_bool()?),
        ("string", []) if matches!(value.kind, Kind::Bool(_) | Kind::Number(_)) => {
            Kind::string(&value.known_text()?, value.span)
        }
        ("list" | "set", [item_type]) => {
            let mut items = Vec::new();
            for item in value.items()? {
                items.push(converted(item.clone(), item_type, evaluate));
            }
            if name == "set" {
                Kind::set(&items)?
            } else {
                Kind::List(items.into())
            }
        }
        ("map", [entry_type]) => {
            let mut entries = value.entries()?.clone();
            for entry in entries.values_mut() {
                *entry = converted(entry.clone(), entry_type, evaluate);
            }
            Kind::map(entries)
        }
        ("object", [Expression::Object(fields)]) => object(value, fields, evaluate)?,
        _ => value.kind.clone(),
    })
}

/// Keeps only the declared attributes, and fills in those that are `optional`.
fn object(value: &Value, fields: &Object, evaluate: Evaluate) -> Option<Kind> {
    let mut entries = BTreeMap::new();
    for (key, field) in fields.iter() {
        let ObjectKey::Ident(name) = key else {
            return None;
        };
        let given = value.entries()?.get(name.as_str()).cloned();
        let (type_name, arguments) = parts_of(field.expr())?;
        let entry = if type_name == "optional" {
            let given = given.filter(|entry| !entry.is_null());
            let entry = given.or_else(|| Some(evaluate(arguments.get(1)?)));
            let entry = entry.unwrap_or(Value::new(Kind::Null, value.span));
            converted(entry, arguments.first()?, evaluate)
        } else {
            converted(given?, field.expr(), evaluate)
        };
        entries.insert(name.as_str().to_string(), entry);
    }
    Some(Kind::map(entries))
}

/// Splits a type such as `list(string)` into its name and its arguments.
fn parts_of(wanted: &Expression) -> Option<(&str, Vec<&Expression>)> {
    match wanted {
        Expression::Variable(name) => Some((name.as_str(), Vec::new())),
        Expression::FuncCall(call) => Some((call.name.name.as_str(), call.args.iter().collect())),
        _ => None,
    }
}
