use rustc_hash::FxHashMap;

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "duplicate-container-policy",
    severity: Error,
    summary: "Two policies name the same container",
    why: "Policies are never merged. Of two with one name the first counts, and of two `*` policies the \
          last. The cluster accepts both and ignores the other.",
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
    let mut winners: FxHashMap<&str, &Node> = vpa
        .wildcard()
        .and_then(|it| it.name_node())
        .map(|node| ("*", node))
        .into_iter()
        .collect();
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
                    .also(winner, "this one counts")
                    .help("merge them into one")
                    .keeps_value(),
            );
        }
    }
}
