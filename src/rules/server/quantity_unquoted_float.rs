//! Reports a quantity such as `0.5` that a custom resource accepts only in quotes.

use crate::rules::prelude::*;
use crate::schema::{Fault, Problem};
use crate::yaml::Style;

pub static RULE: Rule = Rule {
    id: "quantity-unquoted-float",
    severity: Error,
    summary: "A fractional quantity has no quotes",
    why: "A Pod accepts `cpu: 0.5`, but a custom resource accepts a quantity only as an integer or \
          a string. Write `\"0.5\"` or `500m`.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - containerName: "*"
-        minAllowed: {cpu: 0.5}
+        minAllowed: {cpu: 500m}"#,
    ],
    checks: &[Check::Schema(Claim::Problem, check)],
};

fn check(subject: &Subject, fault: &Fault) -> Option<Draft> {
    let Problem::FractionalQuantity = &fault.problem else {
        return None;
    };
    let node = &fault.node;
    let written = Some(subject.store.text(node.span))
        .filter(|text| node.style == Style::Plain && Quantity::parse(text).is_some());
    let quoted = format!("\"{}\"", written.map_or(node.scalar_text()?, Into::into));
    let draft = Draft::at(
        node,
        format!("`{}` takes a fraction only as a string", fault.field()),
    )
    .help(format!("write {quoted}"));
    Some(
        draft
            .repair(written.map(|_| Repair::replace(node.span, quoted)))
            .lacking_quotes_if(true)
            .refused_by(ApiServer),
    )
}
