//! Reports a key that the kind's schema does not have, and suggests what was meant.

use crate::model::KUBERNETES;
use crate::rules::prelude::*;
use crate::schema::{Fault, Hint, Problem, is_native};

pub static RULE: Rule = Rule {
    id: "unknown-field",
    severity: Error,
    summary: "A key is not in the kind's schema",
    why: "kubectl asks for strict validation, so the API server refuses the object. With other \
          clients the field is dropped, and the setting silently has no effect. A top-level `sops` \
          block is not reported. If `--kubernetes-version` is newer than the bundled release, an \
          unknown field of a built-in kind is only a warning.",
    example: &[
        VPA,
        r#"
   resourcePolicy:
-    controlledResources: [memory]
+    containerPolicies:
+      - containerName: "*"
+        controlledResources: [memory]"#,
    ],
    checks: &[Check::Schema(Claim::Problem, check)],
};

/// The most fields that the help lists. A longer list would be no help.
const MOST_LISTED: usize = 12;

fn check(subject: &Subject, fault: &Fault) -> Option<Draft> {
    let Problem::UnknownField(hint) = &fault.problem else {
        return None;
    };
    let key = fault.field();
    let draft = Draft::at_key(
        &fault.node,
        format!("{} has no field `{key}` here", subject.object.kind_name()),
    )
    .refused_by(ApiServer);
    let draft = match hint {
        Hint::Typo(meant) => {
            let parent = subject
                .object
                .node
                .descend(&fault.path[..fault.path.len() - 1]);
            let spellings = parent
                .into_iter()
                .flat_map(Node::entries)
                .filter(|sibling| sibling.key.eq_ignore_ascii_case(meant));
            let can_rename = !fault.implied.is_empty()
                && meant.eq_ignore_ascii_case(key)
                && spellings.count() == 1;
            let repair = Repair::rename(subject.store, &fault.node, meant).filter(|_| can_rename);
            draft
                .help(format!("did you mean `{meant}`?"))
                .repair(repair)
        }
        Hint::Indent { parent, keys } => {
            let them = if keys.len() > 1 {
                listed(keys, "and")
            } else {
                "it".into()
            };
            draft
                .related_to(parent, "this is empty")
                .help(format!("indent {them} under `{}`", parent.key))
        }
        Hint::Under(parent) if parent.is_empty() => {
            draft.help("it belongs at the top of the object")
        }
        Hint::Under(parent) => draft.help(format!("it belongs under `{parent}`")),
        Hint::Among(known) if (1..=MOST_LISTED).contains(&known.len()) => draft.help(format!(
            "remove it; the fields here are {}",
            listed(known, "and")
        )),
        Hint::Among(_) => draft.help("remove it"),
    };
    if subject.is_newer_than_bundled_schemas()
        && fault.is_bundled
        && is_native(subject.object.api_version())
    {
        let help = format!(
            "{} (the schema is that of Kubernetes {KUBERNETES}, and a later release may have added the \
             field)",
            draft.help
        );
        return Some(draft.severity(Warning).help(help));
    }
    Some(draft)
}
