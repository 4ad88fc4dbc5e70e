use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "duplicate-target",
    severity: Warning,
    summary: "Two active VPAs have the same target",
    why: "A pod obeys only the oldest VPA, which the files cannot tell. A cpu VPA and a memory VPA do not \
          combine. An Off VPA beside an active one is fine, unless it has a startup boost.",
    example: &[
        VPA,
        NEXT,
        r#"
 apiVersion: autoscaling.k8s.io/v1
 kind: VerticalPodAutoscaler
 metadata: {name: web-advice}
 spec:
   targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
+  updatePolicy: {updateMode: "Off"}"#,
    ],
    checks: &[Check::VpaWithNeighbours(check)],
};

/// Two placeholders may give one name, and then there is one VPA.
fn has_unknown_name(vpa: &Vpa) -> bool {
    vpa.object.name_node().unknown
}

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let is_active = |it: &Vpa| {
        !it.object.uncertain
            && !has_unknown_name(it)
            && (it.mode.applies() || it.boosts().next().is_some())
    };
    let Some(target) = neighbours.target.filter(|_| is_active(vpa)) else {
        return;
    };
    let earlier = neighbours
        .partners
        .iter()
        .filter(|it| it.object.kind == Kind::Vpa && it.is_before(&neighbours.placed));
    for other in earlier
        .map(|it| Vpa::new(it.object))
        .filter(|it| is_active(it) && it.object.name() != vpa.object.name())
    {
        let message = format!(
            "this VPA and VPA \"{}\" both control {}, and only the older one counts",
            other.object.name(),
            neighbours.target_title()
        );
        let draft =
            Draft::at(target.name_node, message).also(other.object.name_node(), "the other VPA");
        out.push(
            draft
                .help("merge them into one, or set one to `updateMode: \"Off\"`")
                .paired_with(other.object),
        );
    }
}
