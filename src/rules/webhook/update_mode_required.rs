//! Reports an `updatePolicy` that has no `updateMode`.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "update-mode-required",
    severity: Error,
    summary: "`updatePolicy` has no `updateMode`",
    why: "`updateMode` has a default only when the whole `updatePolicy` is absent. If the block is \
          there, even as `updatePolicy: {}`, the webhook requires the mode.",
    example: &[
        VPA,
        "
   updatePolicy:
     minReplicas: 1
+    updateMode: Recreate",
    ],
    checks: &[Check::VpaWebhook(check)],
};

fn check(vpa: &Vpa, out: &mut Drafts) {
    if let Some(policy) = vpa
        .update_policy
        .filter(|_| vpa.mode_node().is_none() && !vpa.object.uncertain)
    {
        let draft = Draft::lacking(policy, "updateMode", "`updatePolicy` needs an `updateMode`");
        out.push(draft.help("add `updateMode: Recreate`, or `\"Off\"` for recommendations only"));
    }
}
