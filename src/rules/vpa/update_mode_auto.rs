use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "update-mode-auto",
    severity: Warning,
    summary: "`updateMode: Auto` is deprecated",
    why: "From VPA 1.5 on, `Auto` draws a warning and will be removed. It has always meant `Recreate`. A \
          container's `mode: Auto` is another field, and fine.",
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
        .filter(|it| is_deprecated && it.as_str() == Some("Auto"))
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
