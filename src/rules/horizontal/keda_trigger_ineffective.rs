//! Finds cron triggers that change nothing, because they ask for fewer pods than the minimum.

use crate::model::Trigger;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "keda-trigger-ineffective",
    severity: Warning,
    summary: "A cron window asks for fewer pods than the minimum",
    why: "The HPA follows the trigger that asks for the most pods, so a cron window can only raise the \
          count. A window that asks for 1 pod changes nothing if `minReplicaCount` is 2. The rule is quiet \
          where such a window still has an effect: with an `idleReplicaCount` it wakes the workload, and a \
          `scalingModifiers` formula may read it.",
    example: &[
        SCALED_OBJECT,
        r#"
   triggers:
     - type: cron
       metadata:
         timezone: Europe/Berlin
-        start: 0 20 * * *
-        end: 0 8 * * *
-        desiredReplicas: "1"
+        start: 0 8 * * *
+        end: 0 20 * * *
+        desiredReplicas: "5""#,
    ],
    checks: &[Check::Alone(&[Kind::ScaledObject], check)],
};

fn check(subject: &Subject, out: &mut Drafts) {
    let root = &subject.object.node;
    let Some((floor, minimum)) = root
        .at("spec.minReplicaCount")
        .zip(root.int_at("spec.minReplicaCount"))
    else {
        return;
    };
    if subject.object.uncertain
        || root
            .at("spec.idleReplicaCount")
            .or(root.at("spec.advanced.scalingModifiers"))
            .is_some()
    {
        return;
    }
    for trigger in
        Trigger::all_in(subject.object).filter(|trigger| trigger.type_name() == Some("cron"))
    {
        if let Some((node, text)) = trigger.text("desiredReplicas")
            && text
                .parse()
                .is_ok_and(|count: i64| (1..minimum).contains(&count))
        {
            let message =
                format!("this window changes nothing, as {text} is below the minimum of {minimum}");
            let help = "make the low count the minimum, and give the busy hours a window with the high one";
            out.push(
                Draft::at(node, message)
                    .related_to(floor, "the minimum")
                    .help(help),
            );
        }
    }
}
