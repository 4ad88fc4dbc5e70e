//! Reports a bound that a container's limit overrules under `controlledValues: RequestsOnly`.

use std::cell::LazyCell;

use crate::rules::prelude::*;
use crate::rules::shared::limit_ranges::LimitRanges;

pub static RULE: Rule = Rule {
    id: "requests-only-capped",
    severity: Warning,
    summary: "Under `RequestsOnly`, the container's limit overrules a bound",
    why: "With `RequestsOnly` the limit stays as it is, and the request may not exceed it. If \
          `minAllowed` is at or above the limit, the request is pinned at the limit. If \
          `maxAllowed` is above the limit, it can merely never be reached, which is info. A \
          limit that a LimitRange fills in counts as a written one does.",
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
    let ranges = LazyCell::new(|| LimitRanges::of(neighbours));
    for (container, policy) in neighbours
        .containers_with_policies(vpa)
        .filter(|(_, policy)| vpa.mode.applies() && policy.is_requests_only())
    {
        for (resource, node) in policy
            .controlled()
            .filter_map(|resource| Some((resource, ranges.limit(container, resource)?)))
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
            let help = if container.limit(resource).is_some() {
                "raise or remove the limit, or lower the bound"
            } else {
                "give the container a higher limit than the LimitRange's default, or lower the bound"
            };
            out.push(
                draft
                    .related_to(node, "`RequestsOnly` leaves this limit as it is")
                    .help(help),
            );
        }
    }
}
