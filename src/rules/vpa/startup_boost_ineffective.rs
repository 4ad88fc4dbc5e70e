//! Reports a `startupBoost` that cannot raise a container's cpu request.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "startup-boost-ineffective",
    severity: Warning,
    summary: "A `startupBoost` boosts nothing",
    why: "A boost has no effect in three cases: the container's `mode` is Off; the policy is \
          `RequestsOnly`, which caps the boost at the limit, and the request is already there; or \
          the boost is a factor, and there is no request or recommendation to multiply. A boost \
          with no `cpu` block passes validation, but then breaks the webhook's patch for every \
          pod. A boost does work under `updateMode: \"Off\"`.",
    example: &[
        "
 # file: .vpalint.yaml
 feature-gates: {CPUStartupBoost: true}
 # file: vpa.yaml",
        VPA,
        r#"
+  updatePolicy: {updateMode: "Off"}
   resourcePolicy:
     containerPolicies:
       - containerName: app
-        mode: "Off"
         startupBoost:
           cpu: {type: Factor, factor: 3}"#,
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    if vpa.object.uncertain || vpa.boosts().next().is_none() {
        return;
    }
    for boost in vpa.boosts().filter(|boost| boost.get("cpu").is_none()) {
        let draft = Draft::at(
            boost,
            "a `startupBoost` without `cpu` keeps the VPA from changing any new pod",
        );
        out.push(draft.help("add `cpu`, or remove the block"));
    }
    let is_active = |boost: &&Node| {
        boost
            .get("cpu")
            .is_some_and(|cpu| !cpu.holds_unknown() && cpu.int_at("factor") != Some(1))
    };
    for policy in vpa.policies().filter(ContainerPolicy::is_off) {
        if let Some((mode, boost)) = policy
            .0
            .get("mode")
            .zip(policy.0.get("startupBoost").filter(is_active))
        {
            let draft = Draft::at(mode, "a container that is Off is never boosted")
                .related_to(boost, "this is skipped");
            out.push(
                draft
                    .help("remove `mode`, and set `updateMode: \"Off\"` to boost without resizing"),
            );
        }
    }
    for (container, policy) in neighbours
        .containers_with_policies(vpa)
        .filter(|(_, policy)| policy.is_on())
    {
        let Some(boost) = vpa.boost_for(policy).filter(is_active) else {
            continue;
        };
        let name = container.title();
        // The boost starts from the recommendation if the VPA applies one, and otherwise from the
        // request.
        let is_recommended = vpa.mode.applies()
            && policy
                .controlled()
                .any(|resource| resource == Resource::Cpu);
        let least = policy
            .bound(Bound::Min, Resource::Cpu)
            .and_then(|(_, quantity)| quantity.millis());
        let is_at_limit =
            container
                .request_and_limit(Resource::Cpu)
                .is_some_and(|(request, limit)| {
                    if is_recommended {
                        least.is_some_and(|least| least >= limit)
                    } else {
                        request == limit
                    }
                });
        let has_no_base = container.request(Resource::Cpu).is_none()
            && !neighbours.has_default_request(Resource::Cpu);
        let (message, help) = if policy.is_requests_only() && is_at_limit {
            (
                format!(
                    "the boost of `{name}` is capped at its cpu limit, which its request already reaches"
                ),
                "raise the limit, or use `RequestsAndLimits`",
            )
        } else if !is_recommended && boost.at("cpu.factor").is_some() && has_no_base {
            (
                format!("`{name}` has no cpu request for the factor to multiply"),
                "give it a cpu request, or boost by `quantity`",
            )
        } else {
            continue;
        };
        out.push(
            Draft::at(boost, message)
                .related_to(container.name_node(), "this container")
                .help(help),
        );
    }
}
