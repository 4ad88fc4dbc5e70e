use crate::rules::prelude::*;
use crate::suggest::{differs_by_affix, is_typo};

pub static RULE: Rule = Rule {
    id: "karpenter-node-class",
    severity: Warning,
    summary: "`nodeClassRef` is incomplete, or misses the EC2NodeClass beside it",
    why: "A NodePool whose node class is not found is never ready and launches no node. The class may come \
          from elsewhere, so a name is reported only when a near miss is deployed with the pool.",
    example: &[
        NODE_POOL,
        NEXT,
        "
 apiVersion: karpenter.k8s.aws/v1
 kind: EC2NodeClass
-metadata: {name: generall}
+metadata: {name: general}
 spec:
   role: node
   amiSelectorTerms: [{alias: al2023@latest}]
   subnetSelectorTerms: [{tags: {cluster: prod}}]
   securityGroupSelectorTerms: [{tags: {cluster: prod}}]",
    ],
    checks: &[
        Check::Identity(incomplete),
        Check::WithNeighbours(&[Kind::NodePool, Kind::NodeClaim], check),
    ],
};

fn reference(object: &Object) -> Option<&Node> {
    let reference = object
        .node
        .at("spec.template.spec.nodeClassRef")
        .or(object.node.at("spec.nodeClassRef"));
    reference.filter(|it| it.is_map() && object.version() == "v1" && !object.uncertain)
}

/// Runs before the schema. Each key gets a draft so that each is masked, and equal drafts give one finding.
fn incomplete(subject: &Subject, out: &mut Drafts) {
    let has_reference = matches!(subject.object.kind, Kind::NodePool | Kind::NodeClaim);
    let Some(reference) = reference(subject.object).filter(|_| has_reference) else {
        return;
    };
    let missing: Vec<&str> = ["group", "kind", "name"]
        .into_iter()
        .filter(|key| reference.is_blank_at(key))
        .collect();
    out.extend(missing.iter().map(|key| {
        Draft::lacking(
            reference,
            key,
            format!("`nodeClassRef` has no {}", listed(&missing, "or")),
        )
        .help("on AWS, write `group: karpenter.k8s.aws`, `kind: EC2NodeClass` and the class's name")
        .severity(Error)
        .refused_by(ApiServer)
    }));
}

fn check(neighbours: &Neighbours, out: &mut Drafts) {
    let placed = neighbours.placed;
    let Some(reference) = reference(placed.object) else {
        return;
    };
    let Some((node, name)) = reference.get("name").zip(reference.str_at("name")) else {
        return;
    };
    if neighbours
        .lookup
        .referenced(placed, Kind::NodeClass, name)
        .next()
        .is_some()
    {
        return;
    }
    let classes: Vec<&Object> = neighbours
        .lookup
        .of_kind(placed, Kind::NodeClass, |_| true)
        .map(|it| it.object)
        .collect();
    let may_exist = classes.iter().any(|it| it.name_node().unknown)
        || placed.unit.may_hide_objects(neighbours.subject.store);
    if let Some(class) = classes
        .iter()
        .find(|it| is_typo(name, it.name()) || differs_by_affix(name, it.name()))
        && reference.str_at("kind") == Some("EC2NodeClass")
        && !may_exist
    {
        let draft = Draft::at(
            node,
            format!("there is no EC2NodeClass `{name}`, so no node is launched"),
        );
        out.push(
            draft
                .also(class.name_node(), "there is this one")
                .help(format!("did you mean `{}`?", class.name())),
        );
    }
}
