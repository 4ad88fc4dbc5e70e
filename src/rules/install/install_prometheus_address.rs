//! Reports a recommender that reads its history from Prometheus and is given no address for it.

use crate::model::{ComponentRole, Install};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "install-prometheus-address",
    severity: Warning,
    summary: "The recommender reads history from Prometheus, at no stated address",
    why: "Without `prometheus-address`, the recommender asks `prometheus.monitoring.svc`, or before \
          VPA 1.3 has no address at all. Unless Prometheus answers there, the recommender starts \
          with no history after each restart.",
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
    if let Some(recommender) = install
        .running()
        .find(|component| component.role == ComponentRole::Recommender)
        && let Some(storage) = recommender
            .flag("storage")
            .filter(|flag| flag.value.as_deref() == Some("prometheus"))
        && recommender.setting("prometheus-address", "") == Some("")
    {
        let draft = Draft::at(
            &storage.node,
            "`storage` is `prometheus`, and no address is given",
        );
        out.push(draft.help("set the recommender's `prometheus-address`"));
    }
}
