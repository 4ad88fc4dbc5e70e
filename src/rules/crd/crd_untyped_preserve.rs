//! Finds fields in a CRD's schema that preserve unknown fields and have no `type`.

use crate::rules::prelude::*;
use crate::rules::shared::crd_fields::fields;

pub static RULE: Rule = Rule {
    id: "crd-untyped-preserve",
    severity: Info,
    summary: "A field preserves unknown fields and has no `type`",
    why: "The API server accepts this, and the field then takes any value. Some tools that read CRDs want a \
          type. Adding `type: object` makes the server refuse lists and scalars there.",
    example: &[
        CRD,
        "
             values:
+              type: object
               x-kubernetes-preserve-unknown-fields: true",
    ],
    checks: &[Check::Alone(&[Kind::Crd], check)],
};

fn check(subject: &Subject, out: &mut Drafts) {
    for schema in fields(subject.object)
        .into_iter()
        .filter(|schema| schema.entry("type").is_none())
    {
        if let Some(flag) = schema
            .get("x-kubernetes-preserve-unknown-fields")
            .filter(|flag| flag.as_bool() == Some(true))
        {
            let draft = Draft::at_key(
                schema,
                format!("`{}` has no `type`, so it takes any value", schema.key),
            );
            let repair = Repair::insert(subject.store, flag, &["type: object"]).risky();
            out.push(
                draft
                    .help("add `type: object` if it only ever holds a map")
                    .repair(repair),
            );
        }
    }
}
