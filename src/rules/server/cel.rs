//! Reports a CEL rule of a CRD that an object fails, or that could not be evaluated.

use crate::rules::prelude::*;
use crate::schema::{Fault, Problem};

pub static RULE: Rule = Rule {
    id: "cel",
    severity: Error,
    summary: "A rule in the CRD's `x-kubernetes-validations` fails",
    why: "The API server runs these CEL rules on each object. If vpalint cannot evaluate a rule, \
          it reports the rule as skipped, at info, and never as passed or failed. Rules that \
          compare with `oldSelf` apply only to updates, so they are left out.",
    example: &[
        CRD,
        "
             replicas:
               type: integer
               x-kubernetes-validations:
                 - {rule: self % 2 == 1, message: a quorum needs an odd count}",
        NEXT,
        "
 apiVersion: example.com/v1
 kind: App
 metadata: {name: web}
-replicas: 2
+replicas: 3",
    ],
    checks: &[Check::Schema(Claim::Problem, check)],
};

fn check(subject: &Subject, fault: &Fault) -> Option<Draft> {
    match &fault.problem {
        Problem::CelFailed { rule, message } if !subject.object.uncertain => {
            let message = message
                .clone()
                .unwrap_or_else(|| format!("`{}` breaks a rule of its CRD", fault.field()));
            Some(
                Draft::at(&fault.node, message)
                    .help(format!("make `{rule}` true"))
                    .refused_by(ApiServer),
            )
        }
        Problem::CelSkipped { rule, why } => {
            let draft = Draft::at(&fault.node, format!("the rule `{rule}` was skipped: {why}"));
            Some(
                draft
                    .help("`kubectl apply --dry-run=server` gives its verdict")
                    .severity(Info),
            )
        }
        _ => None,
    }
}
