//! Checks the CEL rules in a CRD's schema.

use super::extensions::{INT_OR_STRING, LIST_TYPE};
use crate::cel;
use crate::rules::prelude::*;
use crate::rules::shared::cel_functions::check_functions;
use crate::rules::shared::crd_fields::at_path;
use crate::rules::shared::validator::Validator;

/// Checks the entries of `x-kubernetes-validations`. `has_history` tells whether a rule here may
/// read `oldSelf`.
pub fn check(schema: &Node, is_root: bool, has_history: bool, validator: &mut Validator) {
    for entry in schema.items_at("x-kubernetes-validations") {
        validator.among(
            entry.get("reason"),
            &[
                "FieldValueInvalid",
                "FieldValueForbidden",
                "FieldValueRequired",
                "FieldValueDuplicate",
            ],
        );
        let message = entry
            .get("message")
            .filter(|message| message.as_str() != Some(""));
        validator.check_syntax(
            message,
            "one line of text",
            |text| !text.trim().is_empty() && !text.trim().contains(['\n', '\r']),
            "put the message on one line",
        );
        let is_field =
            |path: &str| path.is_empty() || path.contains('[') || at_path(schema, path).is_some();
        validator.check_syntax(
            entry.get("fieldPath"),
            "a field of this schema",
            is_field,
            "write a path such as `.replicas`",
        );
        let Some((node, text)) = validator
            .required(entry, "rule")
            .and_then(|node| Some((node, node.as_str()?)))
        else {
            continue;
        };
        let compiled = cel::compile(text);
        let mut reads_old = false;
        if let Ok(expression) = &compiled {
            reads_old = cel::free_names(expression).contains(&"oldSelf");
            validator.check_fields(entry, |entry| {
                check_functions(entry.get("rule"), expression);
                if !reads_old {
                    // Kubernetes 1.29 drops the flag.
                    let flag = entry.get("optionalOldSelf").since(30);
                    flag.forbid("on a rule that does not read `oldSelf`");
                }
            });
        }
        let compile_error = compiled.map_or_else(Some, |expression| {
            cel::static_error(&expression, schema, is_root)
        });
        if schema.is_blank_at("type") && !schema.is_true_at(INT_OR_STRING) {
            validator.refuse(node, "a rule needs a schema with a `type`", "add the type");
        } else if let Some(why) = compile_error {
            validator.refuse(
                node,
                format!("the rule does not compile: {why}"),
                "correct the CEL expression",
            );
        } else if message.is_none() && text.trim().contains(['\n', '\r']) {
            validator.refuse(node, "a rule of several lines needs a `message`", "add one");
        } else if !has_history && reads_old {
            validator.refuse(
                node,
                "`oldSelf` cannot be used inside a list whose items have no keys",
                format!("give the list `{LIST_TYPE}: map`"),
            );
        }
    }
}
