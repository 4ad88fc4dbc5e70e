use crate::rules::prelude::*;
use crate::rules::shared::crd_fields::fields;

pub static RULE: Rule = Rule {
    id: "crd-prunes-field",
    severity: Warning,
    summary: "An object in a CRD has no fields, so its content is dropped",
    why: "The API server prunes what a schema does not declare, so a bare `type: object` is stored as `{}`. \
          It is a warning for `values`, `valuesFrom` and `postRenderers`, which are meant to hold anything, \
          and info elsewhere, as empty marker objects are common.",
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
    for schema in fields(subject.object)
        .into_iter()
        .filter(|_| !subject.object.uncertain)
    {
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
            .filter(|it| it.as_str() == Some("object") && !keeps_content)
        {
            let is_free_form = matches!(
                schema.key.as_str(),
                "values" | "valuesFrom" | "postRenderers"
            );
            let repair = Repair::insert(subject.store, type_node, &[&format!("{FLAG}: true")])
                .filter(|_| is_free_form)
                .map(Repair::risky);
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
