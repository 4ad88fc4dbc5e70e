//! Finds the rules of a CRD that the API server certainly cannot compile. A full type check is left
//! to the server.

use super::expression::{Access, Expression};
use super::names::escape;
use super::usage::unknown_function;
use crate::yaml::Node;

/// Tells why no release compiles a rule on this schema, if there is such a reason.
pub fn static_error(expression: &Expression, schema: &Node, is_root: bool) -> Option<String> {
    if let Expression::Call { function, .. } = expression
        && ["+", "-", "*", "/", "%", "size"].contains(&function.as_str())
    {
        return Some("it gives no boolean".into());
    }
    if let Some(function) = unknown_function(expression) {
        return Some(format!("Kubernetes has no function `{function}`"));
    }
    type_error(expression, schema, is_root)
}

fn type_error(expression: &Expression, root: &Node, is_root: bool) -> Option<String> {
    if let Some(field) = undeclared_field(expression, root, is_root) {
        return Some(format!("the schema declares no field `{field}` there"));
    }
    if compares_two_types(expression, root) {
        return Some("it compares objects from two places, which have two types".into());
    }
    let mut operands = expression.operands().into_iter();
    operands.find_map(|operand| type_error(operand, root, is_root))
}

/// Gives the schema of `self`, or of a chain of fields that starts there.
fn schema_of<'n>(expression: &Expression, root: &'n Node) -> Option<&'n Node> {
    if let Expression::Name(name) = expression {
        return matches!(&**name, "self" | "oldSelf").then_some(root);
    }
    // `has(self.a)` gives a boolean, whatever the field holds.
    if let Expression::Member { access, .. } = expression
        && *access == Access::Presence
    {
        return None;
    }
    let (operand, field) = expression.as_field()?;
    property(schema_of(operand, root)?, field).filter(|_| field != "metadata")
}

fn property<'n>(schema: &'n Node, field: &str) -> Option<&'n Node> {
    schema
        .entries_at("properties")
        .find(|entry| entry.key == field || escape(&entry.key) == field)
}

fn has_fixed_fields(schema: &Node) -> bool {
    schema.get("properties").is_some_and(Node::is_map)
        && schema.get("additionalProperties").is_none()
}

fn undeclared_field<'e>(expression: &'e Expression, root: &Node, is_root: bool) -> Option<&'e str> {
    let (operand, field) = expression.as_field()?;
    let parent = schema_of(operand, root).filter(|parent| has_fixed_fields(parent))?;
    let is_resource = (is_root && std::ptr::eq(parent, root))
        || parent.is_true_at("x-kubernetes-embedded-resource");
    let is_implied = is_resource && matches!(field, "apiVersion" | "kind" | "metadata");
    (!is_implied && property(parent, field).is_none()).then_some(field)
}

/// The server makes a type of each object in a schema, even if another has the same fields.
fn compares_two_types(expression: &Expression, root: &Node) -> bool {
    let Expression::Call {
        function,
        arguments,
    } = expression
    else {
        return false;
    };
    let ("==" | "!=", [left, right]) = (function.as_str(), &arguments[..]) else {
        return false;
    };
    let holds_objects = |schema: &&Node| {
        let items = schema.get("items").unwrap_or(schema);
        has_fixed_fields(items) && items.str_at("type") == Some("object")
    };
    let [left, right] = [left, right].map(|side| schema_of(side, root).filter(holds_objects));
    left.zip(right)
        .is_some_and(|(left, right)| !std::ptr::eq(left, right))
}
