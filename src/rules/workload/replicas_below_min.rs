use super::pdb_blocks_eviction::blocking_budget;
use crate::model::Setting;
use crate::rules::prelude::*;
use crate::rules::shared::replicas::{Ceiling, ceiling, minimum};

pub static RULE: Rule = Rule {
    id: "replicas-below-min",
    severity: Warning,
    summary: "The target has too few replicas for the updater to act",
    why: "The updater leaves a workload alone while it has fewer live pods than `minReplicas`, or than its \
          own `--min-replicas` of 2. Only new pods get the recommendation, as under `Initial`. It is info \
          when no manifest states the replica count.",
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
    checks: &[Check::VpaAround(check)],
};

/// The top of the replica range, and the minimum that it does not reach.
pub fn shortfall<'a>(vpa: &Vpa, around: &Around<'a>) -> Option<(Ceiling<'a>, i64)> {
    let is_exempt =
        vpa.mode.resizes_in_place() && around.subject.cluster.skips_disruption_budget == Setting::Known(true);
    let minimum = minimum(vpa, around).filter(|_| vpa.mode.updates() && !is_exempt)?;
    Some((ceiling(around).filter(|it| (1..minimum).contains(&it.count))?, minimum))
}

fn check(vpa: &Vpa, around: &Around, out: &mut Drafts) {
    let Some((ceiling, minimum)) = shortfall(vpa, around) else { return };
    let cluster = around.subject.cluster;
    let may_skip = vpa.mode.resizes_in_place()
        && cluster.skips_disruption_budget.known().is_none()
        && cluster.vpa_or_newest() >= Version::new(1, 6);
    let message = format!(
        "{} has at most {}, and the updater changes none below {minimum}{}",
        around.target_title(),
        counted(ceiling.count as usize, "pod"),
        if may_skip { ", unless it runs with `--in-place-skip-disruption-budget`" } else { "" },
    );
    let mut help = format!(
        "set `minReplicas: {}` and accept the disruption, run more replicas, or use `Initial`",
        ceiling.count
    );
    if let Some((budget, _)) = blocking_budget(around) {
        help += &format!("; PodDisruptionBudget `{}` blocks evictions too", budget.name());
    }
    let label = if ceiling.is_assumed { "no `replicas`, which means 1" } else { "the most that run" };
    let draft = Draft::at(vpa.update_setting("minReplicas").unwrap_or(vpa.anchor()), message)
        .also(ceiling.node, label);
    out.push(draft.help(help).severity_if(ceiling.is_assumed, Info));
}
