//! Reports a VPA install whose recommender is switched off.

use crate::model::{ComponentRole, Install};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "install-no-recommender",
    severity: Warning,
    summary: "The install has its recommender off",
    why: "The recommender computes the requests that the updater and the admission controller \
          apply. Without a recommender, no VPA gets a new recommendation. Nothing is reported if another \
          install in the input runs one.",
    example: &[
        RELEASE,
        "
-    recommender: {enabled: false}
+    recommender: {enabled: true}",
    ],
    checks: &[Check::Install(check)],
};

fn check(install: &Install, all: &[&Install], out: &mut Drafts) {
    if let Some(switch) = install.switched_off(ComponentRole::Recommender, all) {
        out.push(
            Draft::at(
                switch,
                "with the recommender off, no VPA gets a recommendation",
            )
            .help("enable the recommender"),
        );
    }
}
