//! Reports a VPA tuning value that is below its minimum.

use crate::rules::prelude::*;
use crate::schema::{Fault, Problem};

pub static RULE: Rule = Rule {
    id: "value-out-of-range",
    severity: Error,
    summary: "A tuning value is below its minimum",
    why: "`oomBumpUpRatio`, a boost's `factor`, `evictAfterOOMSeconds` and the two \
          `memoryAggregationInterval` fields must be at least 1, and `oomMinBumpUp` at least 0.",
    example: &[
        "
 # file: .vpalint.yaml
 feature-gates: {PerVPAConfig: true}
 # file: vpa.yaml",
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - containerName: "*"
-        oomBumpUpRatio: "0.2"
+        oomBumpUpRatio: "1.2""#,
    ],
    checks: &[
        Check::Schema(Claim::Field, check_schema_fault),
        Check::VpaWebhook(check),
    ],
};

fn minimum_of(key: &str) -> Option<i128> {
    match key {
        "oomMinBumpUp" => Some(0),
        "oomBumpUpRatio"
        | "factor"
        | "evictAfterOOMSeconds"
        | "memoryAggregationIntervalSeconds"
        | "memoryAggregationIntervalCount" => Some(1),
        _ => None,
    }
}

fn too_low(node: &Node) -> Option<Draft> {
    let least = minimum_of(&node.key)?;
    let quantity = Quantity::of(node)?;
    let is_low = quantity.is_negative()
        || quantity
            .millis()
            .is_some_and(|millis| millis < least * 1000);
    is_low.then(|| {
        Draft::at(node, format!("`{}` must be at least {least}", node.key))
            .help("raise it, or remove the field")
    })
}

/// The CRD states some of the same minimums. For those, the API server refuses the value.
fn check_schema_fault(subject: &Subject, fault: &Fault) -> Option<Draft> {
    let is_bound = subject.object.kind == Kind::Vpa && matches!(fault.problem, Problem::Must(_));
    too_low(&fault.node)
        .filter(|_| is_bound && fault.node.as_int().is_some())
        .map(|draft| draft.refused_by(ApiServer))
}

fn check(vpa: &Vpa, out: &mut Drafts) {
    let parents = vpa
        .policies()
        .map(|policy| policy.0)
        .chain(vpa.update_policy)
        .chain(vpa.boosts().filter_map(|boost| boost.get("cpu")));
    out.extend(parents.flat_map(Node::entries).filter_map(too_low));
}
