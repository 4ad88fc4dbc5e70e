use super::target_mismatch::mismatch;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "target-not-found",
    severity: Info,
    summary: "The target is not in the input",
    why: "Most such targets come from a chart, an operator or another repository, so this is seldom a \
          mistake. It tells you that the rules about the workload could not run.",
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
    // A VPA on the same target says it for both.
    if neighbours.placed.object.kind != Kind::Vpa
        && neighbours
            .partners
            .iter()
            .any(|it| it.object.kind == Kind::Vpa)
    {
        return;
    }
    let is_absent = |it: &crate::model::Target| {
        !neighbours.finds_target && it.is_literal() && neighbours.miscased(it).is_none()
    };
    if let Some(target) = neighbours
        .target
        .filter(|it| is_absent(it) && mismatch(neighbours).is_none())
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
