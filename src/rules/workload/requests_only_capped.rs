//! Reports a bound that a container's limit overrules under `controlledValues: RequestsOnly`.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "requests-only-capped",
    severity: Warning,
    summary: "Under `RequestsOnly`, the container's limit overrules a bound",
    why: "With `RequestsOnly` the limit stays as it is, and the request may not exceed it. If \
          `minAllowed` is at or above the limit, the request is pinned at the limit. If \
          `maxAllowed` is above the limit, it can merely never be reached, which is info.",
    example: &[
        VPA,
        "
   resourcePolicy:
     containerPolicies:
       - containerName: app
         controlledValues: RequestsOnly
-        minAllowed: {memory: 1Gi}
+        minAllowed: {memory: 128Mi}",
        NEXT,
        DEPLOYMENT,
        "
           resources: {limits: {memory: 512Mi}}",
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    for (container, policy) in neighbours
        .containers_with_policies(vpa)
        .filter(|(_, policy)| vpa.mode.applies() && policy.is_requests_only())
    {
        for (resource, node) in policy
            .controlled()
            .filter_map(|resource| Some((resource, container.limit(resource)?)))
        {
            let Some(limit) = Quantity::of(node).filter(Quantity::is_positive) else {
                continue;
            };
            let name = container.title();
            let draft = match (
                policy.bound(Bound::Min, resource),
                policy.bound(Bound::Max, resource),
            ) {
                (Some((bound, min)), _) if min >= limit => Draft::at(
                    bound,
                    format!("the {resource} request of `{name}` is pinned at its limit"),
                ),
                (_, Some((bound, max))) if max > limit => Draft::at(
                    bound,
                    format!("the {resource} request of `{name}` can never reach this maximum"),
                )
                .severity(Info),
                _ => continue,
            };
            out.push(
                draft
                    .related_to(node, "`RequestsOnly` leaves this limit as it is")
                    .help("raise or remove the limit, or lower the bound"),
            );
        }
    }
}
