//! Reports a VPA that has no `updatePolicy`, and so evicts pods by default.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "update-mode-implicit",
    severity: Info,
    summary: "The VPA states no mode, and so evicts pods",
    why: "Without `updatePolicy` the mode is `Recreate`, which surprises those who wanted only \
          recommendations.",
    example: &[
        VPA,
        "
+  updatePolicy: {updateMode: Recreate}",
    ],
    checks: &[Check::VpaAlone(check)],
};

fn check(vpa: &Vpa, _: &Subject, out: &mut Drafts) {
    if let Some(spec) = vpa
        .object
        .node
        .get("spec")
        .filter(|_| vpa.update_policy.is_none() && !vpa.object.uncertain)
    {
        let draft = Draft::lacking(
            spec,
            "updatePolicy",
            "with no `updatePolicy`, this VPA evicts pods to resize them",
        );
        out.push(draft.help("state `updateMode: Recreate`, or `\"Off\"` for recommendations only"));
    }
}
