//! Reports a limit that is at least four times its request, if the VPA scales the two together.

use std::cell::LazyCell;

use crate::rules::prelude::*;
use crate::rules::shared::limit_ranges::LimitRanges;

pub static RULE: Rule = Rule {
    id: "limit-ratio",
    severity: Info,
    summary: "A limit far above its request grows and shrinks with it",
    why: "By default the VPA keeps the ratio of limit to request, and `maxAllowed` bounds only the \
          request. With a request of 128Mi and a limit of 2Gi, raising the request to 2Gi raises \
          the limit to 32Gi. A ratio of 4 or more is reported, because the limit can end up far \
          beyond what a node has.",
    example: &[
        VPA,
        "
   resourcePolicy:
     containerPolicies:
       - containerName: app
         maxAllowed: {memory: 2Gi}
+        controlledValues: RequestsOnly",
        NEXT,
        DEPLOYMENT,
        "
           resources: {requests: {memory: 128Mi}, limits: {memory: 2Gi}}",
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let ranges = LazyCell::new(|| LimitRanges::of(neighbours));
    for (container, policy) in neighbours
        .containers_with_policies(vpa)
        .filter(|(_, policy)| vpa.mode.applies() && policy.scales_limits())
    {
        for (resource, node) in policy
            .controlled()
            .filter_map(|resource| Some((resource, ranges.limit(container, resource)?)))
        {
            let Some((request, limit)) = ranges
                .request_and_limit(container, resource)
                .filter(|(request, limit)| limit / request >= 4)
            else {
                continue;
            };
            let limit_at = |bound| {
                let (_, quantity) = policy.bound(bound, resource)?;
                let millis = quantity.millis()?.checked_mul(limit)? / request;
                Some(resource.amount(millis))
            };
            let from = limit_at(Bound::Min).map_or(String::new(), |least| format!("from {least} "));
            let to = limit_at(Bound::Max)
                .map_or("with no upper bound".into(), |most| format!("up to {most}"));
            let message = format!(
                "the {resource} limit of `{}` stays {} times its request, {from}{to}",
                container.title(),
                limit / request
            );
            let draft = Draft::at(
                policy
                    .bound(Bound::Max, resource)
                    .map_or(vpa.anchor(), |(node, _)| node),
                message,
            );
            out.push(
                draft
                    .related_to(node, "this limit is scaled too")
                    .help("use `controlledValues: RequestsOnly`, or a smaller ratio"),
            );
        }
    }
}
