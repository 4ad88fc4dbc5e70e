//! Finds objects in a CRD's schema that declare no fields, so that the API server drops their
//! content.

use crate::rules::prelude::*;
use crate::rules::shared::crd_fields::fields;

pub static RULE: Rule = Rule {
    id: "crd-prunes-field",
    severity: Warning,
    summary: "An object in a CRD has no fields, so its content is dropped",
    why: "The API server prunes what a schema does not declare, so whatever is written in a bare `type: \
          object` is stored as `{}`. The finding is a warning for `values`, `valuesFrom` and \
          `postRenderers`, which are meant to hold anything. For other fields it is info, because empty \
          objects are common as markers.",
    example: &[
        CRD,
        "
             values:
               type: object
+              x-kubernetes-preserve-unknown-fields: true",
    ],
    checks: &[Check::Alone(&[Kind::Crd], check)],
};

const FLAG: &str = "x-kubernetes-preserve-unknown-fields";

fn check(subject: &Subject, out: &mut Drafts) {
    if subject.object.uncertain {
        return;
    }
    for schema in fields(subject.object) {
        let keeps_content = [
            "properties",
            "additionalProperties",
            FLAG,
            "x-kubernetes-embedded-resource",
        ]
        .iter()
        .any(|key| schema.get(key).is_some());
        if let Some(type_node) = schema
            .get("type")
            .filter(|type_node| type_node.as_str() == Some("object") && !keeps_content)
        {
            let is_free_form = matches!(
                schema.key.as_str(),
                "values" | "valuesFrom" | "postRenderers"
            );
            let line = format!("{FLAG}: true");
            let repair =
                is_free_form.then(|| Repair::insert(subject.store, type_node, &[&line]).risky());
            let draft = Draft::at_key(
                schema,
                format!("whatever is written under `{}` is pruned", schema.key),
            );
            out.push(
                draft
                    .help(format!("add `{FLAG}: true`, or declare its `properties`"))
                    .repair(repair)
                    .severity_if(!is_free_form, Info),
            );
        }
    }
}
