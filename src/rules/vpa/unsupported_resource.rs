//! Reports a resource name in a VPA that is neither `cpu` nor `memory`.

use crate::rules::prelude::*;
use crate::suggest::words::Words;
use crate::yaml::is_placeholder;

pub static RULE: Rule = Rule {
    id: "unsupported-resource",
    severity: Warning,
    summary: "A resource is neither `cpu` nor `memory`",
    why: "The VPA ignores any resource name other than `cpu` and `memory`, even `CPU`. This is an \
          error if it leaves `controlledResources` with no valid entry. It is info if the VPA \
          names a recommender of your own.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
     containerPolicies:
       - containerName: "*"
-        maxAllowed: {Memory: 2Gi}
+        maxAllowed: {memory: 2Gi}"#,
    ],
    checks: &[Check::VpaAlone(check)],
};

fn check(vpa: &Vpa, subject: &Subject, out: &mut Drafts) {
    let has_custom_recommender = vpa
        .recommenders()
        .iter()
        .any(|recommender| recommender.str_at("name") != Some("default"));
    let is_unsupported = |name: &&str| Resource::named(name).is_none() && !is_placeholder(name);
    // `bounds` is the map that has the name as a key. It is `None` for an item of a list.
    let mut report = |node: &Node, name: &str, bounds: Option<&Node>, severity| {
        let message = format!("the VPA ignores the resource `{name}`");
        let meant = nearest(name, ["cpu", "memory"]);
        let fix = |meant| match bounds {
            Some(bounds) => Repair::rename(subject.store, bounds, node, meant),
            None => Repair::respell(subject.store, node, meant),
        };
        let draft = match bounds {
            Some(_) => Draft::at_key(node, message),
            None => Draft::at(node, message),
        };
        let draft = draft.help(advice(name, meant));
        let repair = meant
            .filter(|meant| meant.eq_ignore_ascii_case(name))
            .map(|meant| fix(meant).risky());
        out.push(
            draft
                .repair(repair)
                .severity(if has_custom_recommender {
                    Info
                } else {
                    severity
                })
                .discards_value(),
        );
    };
    for policy in vpa.policies() {
        let controlled = policy.0.items_at("controlledResources");
        let severity = if policy.is_on()
            && Resource::ALL
                .iter()
                .all(|&resource| policy.ignores(resource))
        {
            Error
        } else {
            Warning
        };
        for (item, name) in controlled
            .iter()
            .filter_map(|item| Some((item, item.as_str().filter(is_unsupported)?)))
        {
            report(item, name, None, severity);
        }
        for (bound, entry) in policy
            .bounds()
            .filter(|(_, entry)| is_unsupported(&entry.key.as_str()) && !entry.is_masked())
        {
            report(entry, &entry.key, policy.0.get(bound.field()), Warning);
        }
    }
    let requirements = vpa
        .update_setting("evictionRequirements")
        .map_or(&[][..], Node::items);
    for item in requirements
        .iter()
        .flat_map(|requirement| requirement.items_at("resources"))
    {
        if let Some(name) = item.as_str().filter(is_unsupported) {
            report(item, name, None, Warning);
        }
    }
}

/// Says what to write for `name`, which may be a typo of `meant`, or hold one or both of the
/// resources, as `mem`, `requests.cpu` and `cpu, memory` do.
fn advice(name: &str, meant: Option<&str>) -> String {
    if matches!(name, "RequestsOnly" | "RequestsAndLimits") {
        return format!("write it as `controlledValues: {name}`");
    }
    let words = Words::of(name);
    // A name with a domain, such as `example.com/gpu-memory`, is that of another resource.
    let has = |word| words.has(word) && !name.contains('/');
    match (meant, has("cpu"), has("memory") || has("ram")) {
        (Some(meant), _, _) => format!("did you mean `{meant}`?"),
        (None, true, true) => "write `cpu` and `memory` as two entries".into(),
        (None, true, false) => "did you mean `cpu`?".into(),
        (None, false, true) => "did you mean `memory`?".into(),
        (None, false, false) => "it scales only `cpu` and `memory`; remove this".into(),
    }
}
