//! Reports a container policy that is Off and also asks for `RequestsAndLimits`.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "mode-off-controlled-values",
    severity: Error,
    summary: "A policy that is Off asks for `RequestsAndLimits`",
    why: "The webhook refuses a policy that has both `mode: \"Off\"` and `controlledValues: \
          RequestsAndLimits`. It accepts Off with `RequestsOnly`, although its error message \
          suggests otherwise.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - containerName: proxy
         mode: "Off"
-        controlledValues: RequestsAndLimits"#,
    ],
    checks: &[Check::VpaWebhook(check)],
};

fn check(vpa: &Vpa, out: &mut Drafts) {
    for policy in vpa
        .policies()
        .filter(|policy| policy.is_off() && policy.scales_limits())
    {
        if let Some((values, mode)) = policy.0.get("controlledValues").zip(policy.0.get("mode")) {
            let draft = Draft::at(
                values,
                "a policy that is Off cannot control `RequestsAndLimits`",
            );
            out.push(
                draft
                    .related_to(mode, "the policy is Off")
                    .help("remove `controlledValues`"),
            );
        }
    }
}
