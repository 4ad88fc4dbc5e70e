//! Reports a VPA install that runs the updater with the admission controller switched off.

use crate::model::{ComponentRole, Install};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "install-updater-without-admission",
    severity: Warning,
    summary: "The install runs the updater without the admission controller",
    why: "Only the admission controller gives a new pod its recommended requests. Without it, the \
          updater waits and does nothing. If the updater is told not to wait, the pods that it \
          evicts come back unchanged.",
    example: &[
        RELEASE,
        "
     admissionController: {enabled: false}
+    updater: {enabled: false}",
    ],
    checks: &[Check::Install(check)],
};

fn check(install: &Install, all: &[&Install], out: &mut Drafts) {
    let updates = install
        .component(ComponentRole::Updater)
        .is_some_and(|updater| updater.enabled == Some(true));
    if let Some(switch) = install
        .switched_off(ComponentRole::Admission, all)
        .filter(|_| updates)
    {
        let draft = Draft::at(
            switch,
            "the updater is on, and without the admission controller no recreated pod is resized",
        );
        out.push(draft.help(
            "enable the admission controller, or disable the updater for recommendations only",
        ));
    }
}
