//! Checks what only some Kubernetes releases refuse in the CEL rules of a CRD.

use crate::cel;
use crate::rules::shared::cel_functions::check_functions;
use crate::rules::shared::validator::Field;

pub fn check(versions: Field) {
    for version in versions.items() {
        check_schema(version.at("schema.openAPIV3Schema"));
    }
}

fn check_schema(schema: Field) {
    if !schema.is_set() {
        return;
    }
    for entry in schema.get("x-kubernetes-validations").items() {
        check_rule(entry);
    }
    for property in schema.get("properties").fields() {
        check_schema(property);
    }
    check_schema(schema.get("additionalProperties"));
    check_schema(schema.get("items"));
}

fn check_rule(entry: Field) {
    let rule = entry.get("rule");
    let Some(Ok(expression)) = rule.text().map(cel::compile) else {
        return;
    };
    check_functions(rule, &expression);
    if !cel::free_names(&expression).contains(&"oldSelf") {
        // Kubernetes 1.29 drops the flag.
        let flag = entry.get("optionalOldSelf").since(30);
        flag.forbid("on a rule that does not read `oldSelf`");
    }
}
