use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "policy-no-inheritance",
    severity: Warning,
    summary: "A named policy omits a setting of the `*` policy",
    why: "A container gets one policy, whole. What its own policy leaves out falls back to the defaults and \
          not to `*`, so a cap or `RequestsOnly` is silently lost. A lost minimum is only info.",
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
        .filter(|it| it.is_on() && !vpa.object.uncertain)
    else {
        return;
    };
    for policy in vpa
        .named_policies()
        .filter(|it| it.is_on() && it.may_name_a_container())
    {
        let Some((node, name)) = policy.name_node().zip(policy.name()) else {
            continue;
        };
        let omitted = |field, differs: bool| {
            wildcard
                .0
                .get(field)
                .filter(|_| differs && policy.0.get(field).is_none())
                .map(|it| (field.to_string(), it))
        };
        let bounds = |bound: Bound| {
            let is_omitted = move |it: &Resource| {
                wildcard.controls(*it)
                    && policy
                        .0
                        .get(bound.field())
                        .is_none_or(|all| all.get(it.name()).is_none())
            };
            policy
                .controlled()
                .filter(is_omitted)
                .filter_map(move |it| {
                    Some((
                        format!("{}.{it}", bound.field()),
                        wildcard.bound(bound, it)?.0,
                    ))
                })
        };
        let narrows = Resource::ALL
            .iter()
            .any(|&resource| wildcard.ignores(resource));
        let mut lost: Vec<(String, &Node)> = omitted("controlledResources", narrows)
            .into_iter()
            .chain(omitted("controlledValues", wildcard.is_requests_only()))
            .chain(bounds(Bound::Max))
            .collect();
        let only_minimums = lost.is_empty();
        lost.extend(bounds(Bound::Min));
        if !lost.is_empty() {
            let fields = listed(lost.iter().map(|(field, _)| field), "and");
            let draft = Draft::at(
                node,
                format!("the policy for `{name}` does not inherit {fields} from `*`"),
            );
            let draft = lost.iter().fold(draft, |draft, (_, setting)| {
                draft.also(setting, format!("not applied to `{name}`"))
            });
            out.push(
                draft
                    .help("repeat the setting in this policy")
                    .severity_if(only_minimums, Info),
            );
        }
    }
}
