//! Reports two active VPAs that have the same target.

use crate::rules::prelude::*;

pub static RULE: Rule = Rule {
    id: "duplicate-target",
    severity: Warning,
    summary: "Two active VPAs have the same target",
    why: "A pod obeys only the oldest VPA, and the files do not show which one that is. A VPA for \
          cpu and a VPA for memory are not combined. A VPA that is Off may stand beside an active \
          one, unless it has a startup boost.",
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

/// Tells whether the VPA's name is unknown. Two placeholders may stand for the same name, and then
/// there is only one VPA.
fn has_unknown_name(vpa: &Vpa) -> bool {
    vpa.object.name_node().unknown
}

fn check(vpa: &Vpa, neighbours: &Neighbours, out: &mut Drafts) {
    let is_active = |candidate: &Vpa| {
        !candidate.object.uncertain
            && !has_unknown_name(candidate)
            && (candidate.mode.applies() || candidate.boosts().next().is_some())
    };
    let Some(target) = neighbours.target.filter(|_| is_active(vpa)) else {
        return;
    };
    let earlier = neighbours.partners.iter().filter(|partner| {
        partner.object.kind == Kind::Vpa && partner.is_before(&neighbours.placed)
    });
    for other in earlier
        .map(|partner| Vpa::new(partner.object))
        .filter(|other| is_active(other) && other.object.name() != vpa.object.name())
    {
        let message = format!(
            "this VPA and VPA \"{}\" both control {}, and only the older one counts",
            other.object.name(),
            neighbours.target_title()
        );
        let draft = Draft::at(target.name_node, message)
            .related_to(other.object.name_node(), "the other VPA");
        out.push(
            draft
                .help("merge them into one, or set one to `updateMode: \"Off\"`")
                .paired_with(other.object),
        );
    }
}
