//! Reports a VPA bound that forces a container's request or limit outside a LimitRange.

use crate::model::Container;
use crate::rules::prelude::*;
use crate::rules::shared::limit_ranges::LimitRanges;

pub static RULE: Rule = Rule {
    id: "limitrange-conflict",
    severity: Error,
    summary: "The VPA's bounds force a pod outside a LimitRange",
    why: "If the VPA's policy and a LimitRange disagree, the VPA follows its policy, and the API \
          server then refuses each new pod. The VPA never reads `maxLimitRequestRatio`, so a bound \
          that may break that ratio is a warning.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - containerName: "*"
-        maxAllowed: {memory: 128Mi}
+        maxAllowed: {memory: 1Gi}"#,
        NEXT,
        "
 apiVersion: v1
 kind: LimitRange
 metadata: {name: floor}
 spec:
   limits:
     - {type: Container, min: {memory: 256Mi}}",
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    if !vpa.mode.applies() || neighbours.target.is_none() {
        return;
    }
    let ranges = LimitRanges::of(neighbours);
    if ranges.entries.is_empty() {
        return;
    }
    let mut governed: Vec<(Option<Container>, ContainerPolicy)> = neighbours
        .containers_with_policies(vpa)
        .map(|(container, policy)| (Some(container), policy))
        .collect();
    if governed.is_empty() {
        governed = vpa
            .possible_policies()
            .into_iter()
            .map(|policy| (None, policy))
            .collect();
    }
    for (container, policy) in governed {
        for resource in policy.controlled() {
            let values =
                container.and_then(|container| ranges.request_and_limit(container, resource));
            let Some(draft) = ranges
                .entries
                .iter()
                .find_map(|entry| find_conflict(entry, values, policy, resource))
            else {
                continue;
            };
            let is_reported = out
                .iter()
                .any(|earlier| earlier.span == draft.span && earlier.message == draft.message);
            if !is_reported {
                out.push(draft);
            }
        }
    }
}

/// Compares the policy's bounds with one entry of a LimitRange. `values` are the container's
/// request and limit, in thousandths.
fn find_conflict(
    entry: &Node,
    values: Option<(i128, i128)>,
    policy: ContainerPolicy,
    resource: Resource,
) -> Option<Draft> {
    let stated = |field| {
        entry
            .get(field)?
            .get(resource.name())
            .and_then(|node| Some((node, Quantity::of(node)?.millis()?)))
    };
    let bound = |bound| {
        policy
            .bound(bound, resource)
            .and_then(|(node, quantity)| Some((node, quantity.millis()?)))
    };
    if let Some(((node, cap), (floor_node, floor))) = bound(Bound::Max).zip(stated("min"))
        && cap < floor
    {
        let draft = Draft::at(
            node,
            format!(
                "this cap on {resource} is below the LimitRange's minimum, so resized pods are refused"
            ),
        );
        return Some(
            draft
                .related_to(floor_node, "the least that a container may request")
                .help("raise `maxAllowed`, or lower the LimitRange's `min`"),
        );
    }
    let (node, least) = bound(Bound::Min)?;
    if let Some((ceiling_node, _)) =
        stated("max").filter(|&(_, most)| least > most && policy.scales_limits())
    {
        let message = format!(
            "this minimum of {resource} is above the LimitRange's maximum, so resized pods are refused"
        );
        let draft =
            Draft::at(node, message).related_to(ceiling_node, "the most that a container may have");
        return Some(draft.help("lower `minAllowed`, or raise the LimitRange's `max`"));
    }
    let (request, limit) = values?;
    if policy.scales_limits() {
        let (ceiling_node, most) = stated("max")?;
        let scaled = Some(least.checked_mul(limit)? / request).filter(|&scaled| scaled > most)?;
        let message = format!(
            "this minimum scales a {resource} limit to {}, above the LimitRange's maximum, so resized pods \
             are refused",
            resource.amount(scaled)
        );
        return Some(
            Draft::at(node, message)
                .related_to(ceiling_node, "the most that a limit may be")
                .help("lower `minAllowed`, or the ratio of limit to request"),
        );
    }
    let (ratio_node, ratio) =
        stated("maxLimitRequestRatio").filter(|_| policy.is_requests_only())?;
    let draft = Draft::at(
        node,
        format!(
            "a {resource} request this low breaks the LimitRange's ratio, and the pod is then refused"
        ),
    );
    let draft = draft
        .related_to(ratio_node, "the VPA does not read this")
        .help("raise `minAllowed`, or lower the limit")
        .severity(Warning);
    (limit.checked_mul(1000)? > ratio.checked_mul(least)?).then_some(draft)
}
