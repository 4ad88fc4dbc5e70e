//! Reports a VPA that waits for a recommender which does not run in the cluster.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "unknown-recommender",
    severity: Warning,
    summary: "The VPA's recommender does not run",
    why: "Each recommender serves only the VPAs that name it, so this VPA never gets a \
          recommendation. vpalint learns which recommenders run from `recommenders` in the config \
          file, or from an install in the input. If it has neither, it reports only an empty name. \
          A VPA that names none belongs to the recommender `default`. That one counts as missing only \
          if the input installs all three components, and every recommender has another name.",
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

const DEFAULT: &str = "default";

fn check(vpa: &Vpa, subject: &Subject, out: &mut Drafts) {
    let cluster = subject.cluster;
    let listed_names = cluster.recommenders.iter().flatten().map(String::as_str);
    let mut running: Vec<&str> = listed_names.filter(|name| *name != DEFAULT).collect();
    if !cluster.lacks_default_recommender {
        running.push(DEFAULT);
    }
    let remedy = |name: &str| {
        format!(
            "run a recommender named \"{name}\", and list it under `recommenders` in .vpalint.yaml"
        )
    };
    if let Some(spec) = vpa.object.node.get("spec")
        && cluster.lacks_default_recommender
        && vpa.recommenders().is_empty()
        && !vpa.object.uncertain
    {
        let message = "this VPA names no recommender, and none is named \"default\", so it gets no \
                       recommendation";
        let help = format!("name {} under `recommenders`", listed(&running, "or"));
        out.push(
            Draft::lacking(spec, "recommenders", message)
                .help(help)
                .with_common_remedy(remedy(DEFAULT)),
        );
    }
    let is_absent = |name: &&str| {
        name.is_empty() || (cluster.recommenders.is_some() && !running.contains(name))
    };
    for recommender in vpa.recommenders() {
        if let Some(node) = recommender.get("name")
            && let Some(name) = node.as_str().filter(is_absent)
        {
            let message =
                format!("no recommender is named \"{name}\", so this VPA gets no recommendation");
            out.push(
                Draft::at(node, message)
                    .help(suggest_or_list(name, &running))
                    .with_common_remedy(remedy(name)),
            );
        }
    }
}
