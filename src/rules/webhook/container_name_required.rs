//! Reports a container policy that has no `containerName`.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "container-name-required",
    severity: Error,
    summary: "A container policy names no container",
    why: "The CRD makes `containerName` optional, but the webhook requires it. A stray `-` that \
          splits one policy in two also causes this finding, because one half has no name.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - maxAllowed: {memory: 2Gi}
+        containerName: "*""#,
    ],
    checks: &[Check::VpaWebhook(check)],
};

fn check(vpa: &Vpa, out: &mut Drafts) {
    for policy in vpa
        .policies()
        .filter(|policy| policy.0.is_blank_at("containerName"))
    {
        let draft = Draft::lacking(
            policy.0,
            "containerName",
            "this policy needs a `containerName`",
        );
        out.push(draft.help("name a container, or write `containerName: \"*\"` for all of them"));
    }
}
