use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "update-mode-required",
    severity: Error,
    summary: "`updatePolicy` has no `updateMode`",
    why: "The mode has a default only when the whole `updatePolicy` is absent. Once the block is there, \
          even empty, the webhook wants the mode.",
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
