//! Reports a VPA whose target never has enough replicas for the updater to act.

use crate::model::Setting;
use crate::rules::prelude::*;
use crate::rules::shared::budgets::blocking_budget;
use crate::rules::shared::replicas::shortfall;

pub static RULE: Rule = Rule {
    id: "replicas-below-min",
    severity: Warning,
    summary: "The target has too few replicas for the updater to act",
    why: "The updater leaves a workload alone while it has fewer live pods than the VPA's \
          `minReplicas`. If the VPA does not set that, the updater uses its own `--min-replicas`, \
          which is 2 by default. Only new pods then get the recommendation, as with `updateMode: \
          Initial`. If no manifest states the replica count, the finding is info.",
    example: &[
        VPA,
        "
   updatePolicy:
     updateMode: Recreate
-    minReplicas: 4
+    minReplicas: 3",
        NEXT,
        DEPLOYMENT,
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let Some((max_replicas, minimum)) = shortfall(vpa, neighbours) else {
        return;
    };
    let cluster = neighbours.subject.cluster;
    let may_skip = vpa.mode.resizes_in_place()
        && cluster.skips_disruption_budget.known().is_none()
        && cluster.vpa_or_newest() >= Version::new(1, 6);
    let message = format!(
        "{} has at most {}, and the updater changes none below {minimum}{}",
        neighbours.target_title(),
        counted(max_replicas.count as usize, "pod"),
        if may_skip {
            ", unless it runs with `--in-place-skip-disruption-budget`"
        } else {
            ""
        },
    );
    let mut help = format!(
        "set `minReplicas: {}` and accept the disruption, run more replicas, or use `Initial`",
        max_replicas.count
    );
    if let Some((budget, _)) = blocking_budget(neighbours) {
        help += &format!(
            "; PodDisruptionBudget `{}` blocks evictions too",
            budget.name()
        );
    }
    let label = if max_replicas.is_assumed {
        "no `replicas`, which means 1"
    } else {
        "the most that run"
    };
    let uses_updater_flag = vpa.update_setting("minReplicas").is_none();
    let is_unstated = uses_updater_flag && cluster.min_replicas == Setting::Unstated;
    if is_unstated {
        help += "; if the updater has a lower `--min-replicas`, state it as `min-replicas` in .vpalint.yaml";
    }
    let mut draft = Draft::at(
        vpa.update_setting("minReplicas").unwrap_or(vpa.anchor()),
        message,
    )
    .related_to(max_replicas.node, label);
    if uses_updater_flag {
        let statement = if is_unstated {
            ", and set `min-replicas: 1` in .vpalint.yaml"
        } else {
            ""
        };
        draft = draft.with_common_remedy(format!(
            "run the updater with `--min-replicas=1`{statement}"
        ));
    }
    out.push(draft.help(help).severity_if(max_replicas.is_assumed, Info));
}
