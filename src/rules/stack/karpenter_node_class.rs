//! Checks that the `nodeClassRef` of a NodePool or NodeClaim is complete, and is not a near miss
//! for an EC2NodeClass.

use crate::rules::prelude::*;
use crate::suggest::{differs_by_affix, is_typo};

pub static RULE: Rule = Rule {
    id: "karpenter-node-class",
    severity: Warning,
    summary: "`nodeClassRef` is incomplete, or misspells the name of an EC2NodeClass",
    why: "The API server refuses a `nodeClassRef` that lacks its `group`, `kind` or `name`, so \
          that is an error. A NodePool whose node class is not found never becomes ready, and \
          launches no node. The class may be created outside the repository. A name is therefore \
          reported only if a class with a very similar name, such as `generall` for `general`, is \
          deployed with the pool.",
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
        Check::Identity(check_complete),
        Check::WithNeighbours(&[Kind::NodePool, Kind::NodeClaim], check),
    ],
};

fn node_class_ref(object: &Object) -> Option<&Node> {
    let reference = object
        .node
        .at("spec.template.spec.nodeClassRef")
        .or(object.node.at("spec.nodeClassRef"));
    reference
        .filter(|reference| reference.is_map() && object.version() == "v1" && !object.uncertain)
}

/// Reports the missing keys of the reference, before the schema check runs. Each key gets its own
/// draft so that later stages pass over each, and the equal drafts are merged into one finding.
fn check_complete(subject: &Subject, out: &mut Drafts) {
    if !matches!(subject.object.kind, Kind::NodePool | Kind::NodeClaim) {
        return;
    }
    let Some(reference) = node_class_ref(subject.object) else {
        return;
    };
    let missing: Vec<&str> = ["group", "kind", "name"]
        .into_iter()
        .filter(|key| reference.is_blank_at(key))
        .collect();
    for key in &missing {
        let message = format!("`nodeClassRef` has no {}", listed(&missing, "or"));
        let help =
            "on AWS, write `group: karpenter.k8s.aws`, `kind: EC2NodeClass` and the class's name";
        let draft = Draft::lacking(reference, key, message).help(help);
        out.push(draft.severity(Error).refused_by(ApiServer));
    }
}

fn check(neighbours: &Neighbours, out: &mut Drafts) {
    let placed = neighbours.placed;
    let Some(reference) = node_class_ref(placed.object) else {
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
        .map(|class| class.object)
        .collect();
    let may_exist = classes.iter().any(|class| class.name_node().unknown)
        || placed.unit.may_hide_objects(neighbours.subject.store);
    if let Some(class) = classes
        .iter()
        .find(|class| is_typo(name, class.name()) || differs_by_affix(name, class.name()))
        && reference.str_at("kind") == Some("EC2NodeClass")
        && !may_exist
    {
        let draft = Draft::at(
            node,
            format!("there is no EC2NodeClass `{name}`, so no node is launched"),
        );
        out.push(
            draft
                .related_to(class.name_node(), "there is this one")
                .help(format!("did you mean `{}`?", class.name())),
        );
    }
}
