//! Reports an autoscaler whose target is not in the input, unless `target-mismatch` explains why.

use super::target_mismatch::find_mismatch;
use crate::model::Target;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "target-not-found",
    severity: Info,
    summary: "The target is not in the input",
    why: "Most such targets come from a chart, an operator or another repository, so this is \
          seldom a mistake. The finding tells you that the rules about the workload could not run.",
    example: &[
        VPA,
        r#"
   updatePolicy: {updateMode: "Off"}
+---
+apiVersion: apps/v1
+kind: Deployment
+metadata: {name: web}
+spec: {replicas: 3}"#,
    ],
    checks: &[Check::WithNeighbours(WITH_TARGET, check)],
};

fn check(neighbours: &Neighbours, out: &mut Drafts) {
    // If a VPA has the same target, its finding stands for both autoscalers.
    if neighbours.placed.object.kind != Kind::Vpa
        && neighbours
            .partners
            .iter()
            .any(|partner| partner.object.kind == Kind::Vpa)
    {
        return;
    }
    let is_absent = |target: &Target| {
        !neighbours.finds_target && target.is_literal() && neighbours.miscased(target).is_none()
    };
    if let Some(target) = neighbours
        .target
        .filter(|target| is_absent(target) && find_mismatch(neighbours).is_none())
    {
        let draft = Draft::at(
            target.name_node,
            format!(
                "{} is not deployed with this {}",
                neighbours.target_title(),
                neighbours.noun()
            ),
        );
        out.push(draft.help("nothing to do if a chart or an operator creates it"));
    }
}
