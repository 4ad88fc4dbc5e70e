//! Reports the deprecated `updateMode: Auto`.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "update-mode-auto",
    severity: Warning,
    summary: "`updateMode: Auto` is deprecated",
    why: "From VPA 1.5 on, `updateMode: Auto` causes a warning, and it will be removed. It has \
          always meant `Recreate`. `mode: Auto` in a container policy is a different field, and is \
          not deprecated.",
    example: &[
        VPA,
        "
   updatePolicy:
-    updateMode: Auto
+    updateMode: Recreate",
    ],
    checks: &[Check::VpaAlone(check)],
};

fn check(vpa: &Vpa, subject: &Subject, out: &mut Drafts) {
    let is_deprecated = subject.cluster.vpa_or_newest() >= Version::new(1, 5);
    if let Some(node) = vpa
        .mode_node()
        .filter(|mode| is_deprecated && mode.as_str() == Some("Auto"))
    {
        let draft = Draft::at(node, "`updateMode: Auto` is deprecated since VPA 1.5");
        let help = "write `Recreate`, which does the same, or `InPlaceOrRecreate` to resize without evicting";
        out.push(
            draft
                .help(help)
                .repair(Repair::respell(subject.store, node, "Recreate")),
        );
    }
}
