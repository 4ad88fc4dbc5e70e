use crate::model::{Install, Role};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "install-prometheus-address",
    severity: Warning,
    summary: "The recommender reads history from Prometheus, at no stated address",
    why: "It then asks `prometheus.monitoring.svc`, which is rarely right, and starts with no history after \
          each restart.",
    example: &[
        RELEASE,
        "
     recommender:
       extraArgs:
         storage: prometheus
+        prometheus-address: http://metrics.observability.svc:9090\
         ",
    ],
    checks: &[Check::Install(check)],
};

fn check(install: &Install, _: &[&Install], out: &mut Drafts) {
    if let Some(recommender) = install.running().find(|it| it.role == Role::Recommender)
        && let Some(storage) = recommender
            .flag("storage")
            .filter(|it| it.value.as_deref() == Some("prometheus"))
        && recommender.setting("prometheus-address", "") == Some("")
    {
        let draft = Draft::at(
            &storage.node,
            "`storage` is `prometheus`, and no address is given",
        );
        out.push(draft.help("set the recommender's `prometheus-address`"));
    }
}
