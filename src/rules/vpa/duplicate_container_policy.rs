//! Reports a container policy that the VPA ignores because another one has the same name.

use rustc_hash::FxHashMap;

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "duplicate-container-policy",
    severity: Error,
    summary: "Two policies name the same container",
    why: "Policies are never merged. If two policies name the same container, the first one \
          counts. If two are named `*`, the last one counts. The cluster accepts both, and the VPA \
          ignores the other one.",
    example: &[
        VPA,
        "
   resourcePolicy:
     containerPolicies:
       - containerName: app
         minAllowed: {memory: 128Mi}
-      - containerName: app
         maxAllowed: {memory: 2Gi}",
    ],
    checks: &[Check::VpaAlone(check)],
};

fn check(vpa: &Vpa, _: &Subject, out: &mut Drafts) {
    if vpa.policies().nth(1).is_none() {
        return;
    }
    let mut winners: FxHashMap<&str, &Node> = FxHashMap::default();
    if let Some(node) = vpa.wildcard().and_then(|wildcard| wildcard.name_node()) {
        winners.insert("*", node);
    }
    for (node, name) in vpa
        .policies()
        .filter_map(|policy| Some((policy.name_node()?, policy.name_node()?.text()?)))
    {
        let winner = *winners.entry(name).or_insert(node);
        if !std::ptr::eq(winner, node) {
            let draft = Draft::at(
                node,
                format!("`{name}` has two policies, and this one is ignored"),
            );
            out.push(
                draft
                    .related_to(winner, "this one counts")
                    .help("merge them into one")
                    .keeps_value(),
            );
        }
    }
}
