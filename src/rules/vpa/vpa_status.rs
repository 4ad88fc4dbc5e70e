//! Reports a live VPA whose status says that it does not work.

use crate::model::{Recommendation, VpaCondition, VpaStatus};
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "vpa-status",
    severity: Warning,
    summary: "The status of a live VPA says that it does not work",
    why: "The recommender writes into a VPA's `status` that it cannot use the target \
          (`ConfigUnsupported`), that it finds no pods (`NoPodsMatched`), or that it has no \
          recommendation. It also writes the request that it would choose without bounds, as \
          `uncappedTarget`. That is reported at twice `maxAllowed` or more, and at half of \
          `minAllowed` or less if the difference is at least 100m of cpu or 256Mi of memory. A \
          target that has no pods on purpose, such as a CronJob between its runs, is info. Pipe \
          `kubectl get vpa,hpa,deploy,sts -A -o yaml` into vpalint to use this rule. It is quiet in \
          a kustomization or a chart, since applying a manifest ignores its `status`.",
    example: &[
        VPA,
        r#"
 status:
   conditions:
-    - {type: NoPodsMatched, status: "True", message: No pods match this VPA object}
-    - {type: RecommendationProvided, status: "False"}
+    - {type: RecommendationProvided, status: "True"}
+  recommendation:
+    containerRecommendations:
+      - {containerName: app, target: {cpu: 250m, memory: 300Mi}}"#,
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

/// A recommendation lies far outside a bound if the one is this many times the other.
const FAR_FACTOR: i128 = 2;

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let unit = neighbours.placed.unit;
    if unit.is_applied() && !unit.is_stream() {
        return;
    }
    // Generators write `status: {}` into a manifest.
    let Some(status) = vpa
        .status()
        .filter(|status| status.0.entries().next().is_some())
    else {
        return out.extend(never_read(vpa));
    };
    let observed = status.0.int_at("observedGeneration");
    let generation = vpa.object.node.int_at("metadata.generation");
    if observed
        .zip(generation)
        .is_some_and(|(observed, generation)| observed < generation)
    {
        return;
    }
    out.extend(failed_condition(vpa, status, neighbours));
    let policies = vpa.policy_table();
    for recommendation in status.recommendations() {
        let Some(name) = recommendation.0.get("containerName") else {
            continue;
        };
        let policy = policies.policy_for(name);
        for resource in policy.controlled() {
            for bound in [Bound::Min, Bound::Max] {
                out.extend(far_outside(vpa, recommendation, policy, bound, resource));
            }
        }
    }
}

/// Names the VPA, since piped input has no file in which to look it up.
fn title(vpa: &Vpa) -> String {
    format!("VPA {}", vpa.object.qualified_name())
}

fn type_of(condition: VpaCondition<'_>) -> &Node {
    condition.0.get("type").unwrap_or(condition.0)
}

/// Reports a VPA that a cluster has stored, and to which no recommender has written.
fn never_read(vpa: &Vpa) -> Option<Draft> {
    vpa.object.node.at("metadata.resourceVersion")?;
    let draft = Draft::at(
        vpa.object.name_node(),
        format!("no recommender has given {} a status", title(vpa)),
    );
    let help = "unless it is less than a minute old, check that its recommender runs";
    Some(draft.help(help).severity(Info))
}

/// Reports the first condition that fails. Each causes those after it.
fn failed_condition(vpa: &Vpa, status: VpaStatus, neighbours: &Neighbours) -> Option<Draft> {
    let holding = |name| {
        status
            .condition(name)
            .filter(|condition| condition.holds() == Some(true))
    };
    if let Some(condition) = holding("ConfigUnsupported") {
        let mut message = format!("the recommender cannot use {}", title(vpa));
        if let Some(reason) = condition.message() {
            message += &format!(": {reason}");
        }
        let help = "point `targetRef` at the topmost controller of the pods, with its `apiVersion`";
        return Some(Draft::at(type_of(condition), message).help(help));
    }
    if let Some(condition) = holding("NoPodsMatched") {
        let is_idle = neighbours
            .target
            .is_some_and(|target| matches!(target.kind, "CronJob" | "Job"))
            || neighbours
                .workload
                .and_then(|workload| workload.replicas()?.as_int())
                == Some(0);
        let draft = Draft::at(
            type_of(condition),
            format!("the recommender finds no pods for {}", title(vpa)),
        )
        .help("check that the target exists, and that it has pods");
        return Some(draft.severity_if(is_idle, Info));
    }
    // A VPA whose containers are all Off is meant to recommend nothing.
    let is_expected = holding("FetchingHistory").is_some()
        || vpa.possible_policies().iter().all(ContainerPolicy::is_off);
    if is_expected || status.recommendations().next().is_some() {
        return None;
    }
    let provided = status.condition("RecommendationProvided");
    if status.0.holds_unknown() || provided.is_some_and(|condition| condition.holds() == Some(true))
    {
        return None;
    }
    let draft = Draft::at(
        provided.map_or(status.0, type_of),
        format!("the recommender has no recommendation for {}", title(vpa)),
    );
    Some(draft.help("unless the pods have only just started, check that `kubectl top pods` works"))
}

fn far_outside(
    vpa: &Vpa,
    recommendation: Recommendation,
    policy: ContainerPolicy,
    bound: Bound,
    resource: Resource,
) -> Option<Draft> {
    let (wanted_node, wanted) = recommendation.uncapped_target(resource)?;
    let (allowed_node, allowed) = policy.bound(bound, resource)?;
    let wanted = wanted.millis()?;
    let allowed = allowed.millis()?;
    // A small floor under an idle container is usual, and wastes little.
    let least_waste = match resource {
        Resource::Cpu => 100,
        Resource::Memory => 256 * (1000 << 20),
    };
    let (is_far, help) = match bound {
        Bound::Max => (
            wanted / FAR_FACTOR >= allowed,
            "raise `maxAllowed`, or find out why the container uses so much",
        ),
        Bound::Min => (
            allowed / FAR_FACTOR >= wanted && allowed.saturating_sub(wanted) >= least_waste,
            "lower `minAllowed`, unless the container needs that reserve",
        ),
    };
    if !is_far {
        return None;
    }
    let message = format!(
        "container `{}` needs {} of {resource}, and the `{}` of {} holds it at {}",
        recommendation.container_name()?,
        resource.amount(wanted),
        bound.field(),
        title(vpa),
        resource.amount(allowed),
    );
    let draft = Draft::at(wanted_node, message).related_to(allowed_node, "the bound");
    Some(draft.help(help))
}
