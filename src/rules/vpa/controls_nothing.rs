//! Reports a container policy, or a whole VPA, that controls no resource.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "controls-nothing",
    severity: Warning,
    summary: "A policy, or the whole VPA, controls no resource",
    why: "`controlledResources: []` controls no resource, whereas leaving the field out controls \
          both. A container with `mode: \"Off\"` gets no recommendation at all, whereas a VPA with \
          `updateMode: \"Off\"` still makes recommendations. A VPA that exists only for its \
          startup boost is not reported.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - containerName: "*"
-        controlledResources: []
+        controlledResources: [memory]"#,
    ],
    checks: &[Check::VpaAlone(check)],
};

fn check(vpa: &Vpa, _: &Subject, out: &mut Drafts) {
    if vpa.object.uncertain {
        return;
    }
    for policy in vpa
        .policies()
        .filter(|policy| policy.is_on() && vpa.boost_for(*policy).is_none())
    {
        if let Some(list) = policy
            .0
            .get("controlledResources")
            .filter(|list| list.items().is_empty())
        {
            let draft = Draft::at(list, "an empty `controlledResources` controls nothing");
            out.push(draft.help("remove the field to control both, or list `cpu` or `memory`"));
        }
    }
    if let Some(mode) = vpa.wildcard().and_then(|wildcard| wildcard.0.get("mode"))
        && vpa.possible_policies().iter().all(ContainerPolicy::is_off)
        && vpa.boosts().next().is_none()
    {
        let draft = Draft::at(
            mode,
            "every container is Off, so this VPA recommends nothing",
        );
        out.push(draft.help("for recommendations only, remove this and set `updateMode: \"Off\"`"));
    }
}
