//! Reports the containers that have no policy in a VPA that has policies for others.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "container-not-covered",
    severity: Info,
    summary: "A container has no policy, and is resized without bounds",
    why: "Writing policies for some containers does not exclude the others from the VPA. The \
          others get the defaults: both cpu and memory are resized, with no bounds.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - {containerName: app, maxAllowed: {memory: 2Gi}}
+      - {containerName: "*", mode: "Off"}"#,
        NEXT,
        DEPLOYMENT,
        "
         - {name: exporter, image: exporter}",
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let uncovered = || {
        neighbours
            .containers_with_policies(vpa)
            .filter(|(_, policy)| policy.is_default())
            .map(|(container, _)| container)
    };
    if let Some(first) = uncovered().next()
        && vpa.mode.applies()
        && neighbours
            .containers_with_policies(vpa)
            .any(|(_, policy)| !policy.is_default())
        && let Some(policies) = vpa.object.node.at("spec.resourcePolicy.containerPolicies")
    {
        let names = listed(uncovered().map(|container| container.title()), "or");
        let draft = Draft::at(
            policies,
            format!("no policy covers {names}, which the VPA resizes without bounds"),
        );
        out.push(
            draft
                .related_to(first.name_node(), "no policy")
                .help("add a `*` policy, with `mode: \"Off\"` to leave the rest alone"),
        );
    }
}
