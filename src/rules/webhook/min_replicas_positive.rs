//! Reports a VPA whose `updatePolicy.minReplicas` is below 1.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "min-replicas-positive",
    severity: Error,
    summary: "`minReplicas` is zero or negative",
    why: "`minReplicas` is the number of live pods that the updater needs before it evicts one. A \
          value of 1 already lets it evict a workload's only pod.",
    example: &[
        VPA,
        "
   updatePolicy:
     updateMode: Recreate
-    minReplicas: 0
+    minReplicas: 1",
    ],
    checks: &[Check::VpaWebhook(check)],
};

fn check(vpa: &Vpa, out: &mut Drafts) {
    if let Some(node) = vpa
        .update_setting("minReplicas")
        .filter(|node| node.as_int().is_some_and(|count| count < 1))
    {
        out.push(
            Draft::at(node, "`minReplicas` must be positive")
                .help("write 1 to let the updater evict a lone pod"),
        );
    }
}
