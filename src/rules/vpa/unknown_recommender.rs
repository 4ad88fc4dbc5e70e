//! Reports a VPA that names a recommender which does not run in the cluster.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "unknown-recommender",
    severity: Warning,
    summary: "The VPA names a recommender that does not run",
    why: "Each recommender serves only the VPAs that name it, so this VPA never gets a \
          recommendation. vpalint learns which recommenders run from `recommenders` in the config \
          file, or from an install in the input. If it has neither, it reports only an empty name.",
    example: &[
        "
 # file: .vpalint.yaml
 recommenders: [frugal]
 # file: vpa.yaml",
        VPA,
        "
   recommenders:
-    - name: frugall
+    - name: frugal",
    ],
    checks: &[Check::VpaAlone(check)],
};

fn check(vpa: &Vpa, subject: &Subject, out: &mut Drafts) {
    let running = subject.cluster.recommenders.as_deref();
    for node in vpa
        .recommenders()
        .iter()
        .filter_map(|recommender| recommender.get("name"))
    {
        let is_absent = |name: &&str| {
            name.is_empty()
                || (*name != "default"
                    && running
                        .is_some_and(|all| !all.iter().any(|running_name| running_name == name)))
        };
        if let Some(name) = node.as_str().filter(is_absent) {
            let names: Vec<&str> = running
                .into_iter()
                .flatten()
                .map(String::as_str)
                .filter(|name| *name != "default")
                .chain(["default"])
                .collect();
            out.push(
                Draft::at(
                    node,
                    format!("no recommender is named \"{name}\", so this VPA gets no recommendation"),
                )
                .help(suggest_or_list(name, &names))
                .with_common_remedy(format!(
                    "run a recommender named \"{name}\", and list it under `recommenders` in .vpalint.yaml"
                )),
            );
        }
    }
}
