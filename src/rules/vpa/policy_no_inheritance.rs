//! Reports a named container policy that leaves out a setting of the `*` policy, and so loses it.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "policy-no-inheritance",
    severity: Warning,
    summary: "A named policy omits a setting of the `*` policy",
    why: "Each container gets exactly one policy. A setting that its own policy leaves out falls \
          back to the default, and not to the `*` policy. A `maxAllowed` or `RequestsOnly` under \
          `*` is therefore silently lost for that container. If only a `minAllowed` is lost, the \
          finding is info.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - containerName: "*"
         controlledValues: RequestsOnly
       - containerName: app
         maxAllowed: {memory: 2Gi}
+        controlledValues: RequestsOnly"#,
    ],
    checks: &[Check::VpaAlone(check)],
};

fn check(vpa: &Vpa, _: &Subject, out: &mut Drafts) {
    let Some(wildcard) = vpa
        .wildcard()
        .filter(|wildcard| wildcard.is_on() && !vpa.object.uncertain)
    else {
        return;
    };
    for policy in vpa
        .named_policies()
        .filter(|policy| policy.is_on() && policy.may_name_a_container())
    {
        let Some((node, name)) = policy.name_node().zip(policy.name()) else {
            continue;
        };
        let omitted = |field, differs: bool| {
            wildcard
                .0
                .get(field)
                .filter(|_| differs && policy.0.get(field).is_none())
                .map(|setting| (field.to_string(), setting))
        };
        let bounds = |bound: Bound| {
            let is_omitted = move |resource: &Resource| {
                wildcard.controls(*resource)
                    && policy
                        .0
                        .get(bound.field())
                        .is_none_or(|all| all.get(resource.name()).is_none())
            };
            policy
                .controlled()
                .filter(is_omitted)
                .filter_map(move |resource| {
                    Some((
                        format!("{}.{resource}", bound.field()),
                        wildcard.bound(bound, resource)?.0,
                    ))
                })
        };
        let narrows_resources = Resource::ALL
            .iter()
            .any(|&resource| wildcard.ignores(resource));
        let mut lost: Vec<(String, &Node)> = omitted("controlledResources", narrows_resources)
            .into_iter()
            .chain(omitted("controlledValues", wildcard.is_requests_only()))
            .chain(bounds(Bound::Max))
            .collect();
        let only_minimums = lost.is_empty();
        lost.extend(bounds(Bound::Min));
        if !lost.is_empty() {
            let fields = listed(lost.iter().map(|(field, _)| field), "and");
            let mut draft = Draft::at(
                node,
                format!("the policy for `{name}` does not inherit {fields} from `*`"),
            );
            for (_, setting) in &lost {
                draft = draft.related_to(setting, format!("not applied to `{name}`"));
            }
            out.push(
                draft
                    .help("repeat the setting in this policy")
                    .severity_if(only_minimums, Info),
            );
        }
    }
}
