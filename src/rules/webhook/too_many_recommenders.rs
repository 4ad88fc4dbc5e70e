//! Reports a VPA that names more than one recommender.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "too-many-recommenders",
    severity: Error,
    summary: "`recommenders` has more than one entry",
    why: "The field is a list, but a VPA has one recommendation, and so the webhook allows one recommender.",
    example: &[
        VPA,
        "
   recommenders:
     - name: frugal
-    - name: default",
    ],
    checks: &[Check::VpaWebhook(check)],
};

fn check(vpa: &Vpa, out: &mut Drafts) {
    if let [_, second, ..] = vpa.recommenders() {
        out.push(
            Draft::at(
                second.get("name").unwrap_or(second),
                "a VPA can name only one recommender",
            )
            .help("keep one entry"),
        );
    }
}
