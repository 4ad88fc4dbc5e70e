//! Reports a container policy whose `maxAllowed` is below its `minAllowed`.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "min-exceeds-max",
    severity: Error,
    summary: "`maxAllowed` is below `minAllowed`",
    why: "The webhook compares the two bounds of each resource within one policy. Mind the units: `1G` is \
          less than `1000Mi`.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - containerName: "*"
         minAllowed: {memory: 1000Mi}
-        maxAllowed: {memory: 1G}
+        maxAllowed: {memory: 1Gi}"#,
    ],
    checks: &[Check::VpaWebhook(check)],
};

fn check(vpa: &Vpa, out: &mut Drafts) {
    for policy in vpa.policies() {
        for min in policy.0.entries_at("minAllowed") {
            let Some(max) = policy
                .0
                .get("maxAllowed")
                .and_then(|bounds| bounds.get(&min.key))
            else {
                continue;
            };
            if Quantity::of(min)
                .zip(Quantity::of(max))
                .is_some_and(|(min, max)| max < min)
            {
                let [least, most] = [min, max].map(|bound| bound.scalar_text().unwrap_or_default());
                let draft = Draft::at(
                    max,
                    format!(
                        "`maxAllowed.{}` of {most} is below its `minAllowed` of {least}",
                        min.key
                    ),
                );
                out.push(
                    draft
                        .label("the maximum")
                        .related_to(min, "the minimum")
                        .help("raise the maximum, or lower the minimum"),
                );
            }
        }
    }
}
