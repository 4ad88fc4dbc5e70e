//! Reports a `containerName` that no container can have, such as `app-*`.

use crate::model::is_dns_label;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "container-name-pattern",
    severity: Warning,
    summary: "`containerName` can match no container",
    why: "A policy applies to the container with exactly that name, and a policy named `*` applies \
          to all the others. Globs, regular expressions and lists are not supported, so the VPA \
          runs as if this policy were not there.",
    example: &[
        VPA,
        "
   resourcePolicy:
     containerPolicies:
-      - containerName: app-*
+      - containerName: app
         maxAllowed: {memory: 2Gi}",
    ],
    checks: &[Check::VpaAlone(check)],
};

fn check(vpa: &Vpa, _: &Subject, out: &mut Drafts) {
    for (node, name) in vpa
        .named_policies()
        .filter_map(|policy| policy.name_node().zip(policy.name()))
    {
        if !is_dns_label(name) {
            let draft = Draft::at(
                node,
                format!("no container can be named `{name}`, so this policy never applies"),
            );
            out.push(
                draft.help("write one policy for each exact, lower-case name, or a lone \"*\""),
            );
        }
    }
}
