//! Reports a container policy that names an init container.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "container-is-init",
    severity: Warning,
    summary: "A policy names an init container",
    why: "The VPA neither measures nor resizes init containers, and that includes native sidecars with \
          `restartPolicy: Always`.",
    example: &[
        VPA,
        "
   resourcePolicy:
     containerPolicies:
       - {containerName: app, maxAllowed: {memory: 2Gi}}
-      - {containerName: proxy, maxAllowed: {memory: 256Mi}}",
        NEXT,
        DEPLOYMENT,
        "
       initContainers:
         - {name: proxy, image: proxy, restartPolicy: Always}",
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let policies = std::cell::LazyCell::new(|| vpa.policy_table());
    for container in neighbours
        .workload
        .iter()
        .flat_map(|workload| workload.init_containers())
    {
        let policy = container.name().and_then(|name| policies.named(name));
        if let Some(node) = policy
            .filter(ContainerPolicy::is_on)
            .and_then(|policy| policy.name_node())
        {
            let draft = Draft::at(
                node,
                format!(
                    "`{}` is an init container, which the VPA never resizes",
                    container.title()
                ),
            );
            out.push(
                draft
                    .related_to(container.name_node(), "under `initContainers`")
                    .help("remove the policy, and set its resources by hand"),
            );
        }
    }
}
