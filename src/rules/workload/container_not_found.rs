use crate::model::names::is_dns_label;
use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "container-not-found",
    severity: Warning,
    summary: "A policy names a container that the target does not have",
    why: "The policy applies to nothing, and the real container runs without its bounds. Sidecars are \
          injected out of sight, so it is a warning only when the name is a near miss or no policy covers \
          any real container. Well-known sidecars and those under `injected-containers` are quiet.",
    example: &[
        VPA,
        "
   resourcePolicy:
     containerPolicies:
-      - containerName: web
+      - containerName: app
         maxAllowed: {memory: 2Gi}",
        NEXT,
        DEPLOYMENT,
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let Some(workload) = neighbours.workload.filter(|it| it.names_all_containers()) else { return };
    for policy in vpa.named_policies() {
        let Some((node, name)) = policy.name_node().zip(policy.name()) else { continue };
        let exists =
            workload.containers().chain(workload.init_containers()).any(|it| it.name() == Some(name));
        if exists || !is_dns_label(name) || neighbours.is_injected(name) {
            continue;
        }
        let names: Vec<&str> = workload.containers().filter_map(|it| it.name()).collect();
        let unclaimed =
            names.iter().copied().filter(|real| !vpa.policies().any(|it| it.name() == Some(real)));
        let is_near_miss = nearest(name, unclaimed).is_some();
        if policy.is_off() && !is_near_miss {
            continue;
        }
        let covers_nothing = neighbours.governed(vpa).all(|(_, policy)| policy.is_default());
        let draft = Draft::at(
            node,
            format!("{} has no container `{name}`, so this policy applies to nothing", workload.describe()),
        );
        let draft = workload
            .containers()
            .take(3)
            .fold(draft, |draft, it| draft.also(it.name_node(), "its container"));
        out.push(draft.help(choice(name, &names)).severity_if(!is_near_miss && !covers_nothing, Info));
    }
}
