//! Reports a recommender or an updater that runs several replicas without leader election.

use crate::go::parse_bool;
use crate::model::{ComponentRole, Install, VpaChart};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "install-replicas-without-leader",
    severity: Warning,
    summary: "Several recommenders or updaters run with no leader election",
    why: "Without leader election, each replica acts on its own. Recommenders overwrite each \
          other's results, and updaters together evict more pods than the eviction tolerance \
          allows. The admission controller may have any number of replicas.",
    example: &[
        RELEASE,
        "
-    updater: {replicaCount: 2}
+    updater: {replicaCount: 1}",
    ],
    checks: &[Check::Install(check)],
};

fn check(install: &Install, _: &[&Install], out: &mut Drafts) {
    for component in install.running().filter(|component| {
        component.role != ComponentRole::Admission && component.elects_by_values == Some(false)
    }) {
        let switch = install
            .release
            .as_ref()
            .and_then(|release| release.value(component.role, "leaderElection.enabled"));
        if let Some(count) = component.replica_count.filter(|&count| count > 1)
            && component
                .setting("leader-elect", "false")
                .and_then(parse_bool)
                == Some(false)
            && let Some(node) = component.replicas.as_ref().or(switch)
        {
            let help = match install.release.as_ref().map(|release| release.chart) {
                Some(VpaChart::Fairwinds) => {
                    "run one replica; `leader-elect` under `extraArgs` also needs rights on leases, which \
                     this chart does not grant"
                }
                Some(VpaChart::Upstream) => "run one replica, or enable `leaderElection`",
                _ => "run one replica, or pass `--leader-elect=true` and grant rights on leases",
            };
            out.push(
                Draft::at(
                    node,
                    format!(
                        "{count} replicas of the {} work in parallel, with no leader",
                        component.role.name()
                    ),
                )
                .help(help),
            );
        }
    }
}
