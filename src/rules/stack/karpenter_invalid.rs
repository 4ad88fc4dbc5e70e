//! Repeats some of the CEL rules in Karpenter's CRDs, for runs that do not have those CRDs.

use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;

pub static RULE: Rule = Rule {
    id: "karpenter-invalid",
    severity: Error,
    summary: "A CEL rule of Karpenter's CRDs refuses the object",
    why: "The rule checks a requirement's values, reserved labels and tags, the `limits` and `weight` of a \
          static pool (one that sets `replicas`), and a node class's role, AMI and selectors. To check the \
          rest, such as the kubelet's settings, pass Karpenter's CRDs with `--crds`.",
    example: &["
 apiVersion: karpenter.sh/v1
 kind: NodePool
 metadata: {name: general}
 spec:
   template:
     spec:
       nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: general}
       requirements:
-        - {key: karpenter.sh/capacity-type, operator: In, values: []}
+        - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}"],
    checks: &[Check::Admission(
        &[Kind::NodePool, Kind::NodeClaim, Kind::NodeClass],
        check,
    )],
};

/// Lists each alias of an AMI with its `amiFamily`.
const FAMILIES: [(&str, &str); 6] = [
    ("al2", "AL2"),
    ("al2023", "AL2023"),
    ("bottlerocket", "Bottlerocket"),
    ("windows2019", "Windows2019"),
    ("windows2022", "Windows2022"),
    ("windows2025", "Windows2025"),
];
const RESERVED_TAGS: [&str; 4] = [
    "eks:eks-cluster-name",
    "karpenter.sh/nodepool",
    "karpenter.sh/nodeclaim",
    "karpenter.k8s.aws/ec2nodeclass",
];

fn check(subject: &Subject, out: &mut Drafts) {
    // A CRD in the input has the CEL rules of its own release, which apply in place of these
    // checks.
    let is_bundled = !subject.has_crd && subject.object.version() == "v1";
    let Some(spec) = subject.object.node.get("spec").filter(|_| is_bundled) else {
        return;
    };
    let validator = &mut Validator::new(subject, ApiServer, out);
    match subject.object.kind {
        Kind::NodeClass => check_node_class(spec, validator),
        Kind::NodePool => check_node_pool(spec, validator),
        _ => {
            for entry in spec.items_at("requirements") {
                check_requirement(entry, validator);
            }
        }
    }
}

fn check_node_pool(spec: &Node, validator: &mut Validator) {
    let requirements = spec.items_at("template.spec.requirements");
    for entry in requirements {
        check_requirement(entry, validator);
    }
    let keys = requirements.iter().filter_map(|entry| entry.get("key"));
    let keys = keys.filter_map(|node| Some((Draft::at(node, ""), node.as_str()?)));
    let labels = spec
        .entries_at("template.metadata.labels")
        .map(|label| (Draft::at_key(label, ""), label.key.as_str()));
    for (draft, key) in keys.chain(labels).filter(|(_, key)| is_reserved_label(key)) {
        let message = format!("Karpenter reserves the label `{key}`");
        validator.push(Draft { message, ..draft }.help("use a label in a domain of your own"));
    }
    if spec.int_at("replicas").is_some() {
        let limits = spec
            .entries_at("limits")
            .filter(|limit| limit.key != "nodes");
        for node in limits.chain(spec.get("weight")) {
            validator.refuse(
                node,
                format!("a pool with `replicas` takes no `{}`", node.key),
                "remove it",
            );
        }
    }
}

fn is_reserved_label(key: &str) -> bool {
    let domain = key.split('/').next().unwrap_or(key);
    key == "kubernetes.io/hostname"
        || (domain.ends_with("karpenter.sh") && key != "karpenter.sh/capacity-type")
}

fn check_requirement(requirement: &Node, validator: &mut Validator) {
    let values = requirement.items_at("values");
    let needed = requirement.int_at("minValues").unwrap_or(1).max(1) as usize;
    let is_number = |value: &Node| {
        value
            .as_str()
            .is_none_or(|text| text.parse::<i64>().is_ok_and(|number| number >= 0))
    };
    let demand = match requirement.str_at("operator") {
        _ if values.iter().any(|value| value.unknown) => return,
        Some("In") if values.len() < needed => format!("at least {}", counted(needed, "value")),
        Some("Gt" | "Lt" | "Gte" | "Lte") if values.len() != 1 || !is_number(&values[0]) => {
            "one value, a whole number that is not negative".into()
        }
        _ => return,
    };
    validator.lacking(
        requirement,
        "values",
        format!("this requirement needs {demand}"),
        "correct `values`",
    );
}

fn check_node_class(spec: &Node, validator: &mut Validator) {
    match (spec.get("role"), spec.get("instanceProfile")) {
        (Some(role), Some(profile)) if !role.unknown => {
            validator.refuse(
                profile,
                "a node class takes `role` or `instanceProfile`, and not both",
                "remove one",
            );
        }
        (None, None) => validator.lacking(
            spec,
            "role",
            "a node class needs `role` or `instanceProfile`",
            "set one",
        ),
        _ => {}
    }
    for key in ["subnetSelectorTerms", "securityGroupSelectorTerms"] {
        if let Some(empty) = spec.get(key).filter(|terms| terms.items().is_empty()) {
            validator.refuse(
                empty,
                format!("`{key}` needs at least one term"),
                "select by `tags` or by `id`",
            );
        }
    }
    let is_reserved =
        |key: &str| RESERVED_TAGS.contains(&key) || key.starts_with("kubernetes.io/cluster");
    for tag in spec.entries_at("tags").filter(|tag| is_reserved(&tag.key)) {
        validator.push(
            Draft::at_key(tag, format!("Karpenter reserves the tag `{}`", tag.key))
                .help("remove it"),
        );
    }
    check_image(spec, validator);
}

fn check_image(spec: &Node, validator: &mut Validator) {
    let terms = spec.items_at("amiSelectorTerms");
    let family = spec.get("amiFamily");
    let Some((term, alias)) = terms
        .iter()
        .find_map(|term| Some((term, term.get("alias")?)))
    else {
        if family.is_none() && !terms.is_empty() {
            validator.lacking(
                spec,
                "amiFamily",
                "without an `alias`, a node class needs `amiFamily`",
                "set it",
            );
        }
        return;
    };
    let Some(text) = alias.as_str() else { return };
    let (name, version) = text.split_once('@').unwrap_or((text, ""));
    let is_version = !version.is_empty() && (version == "latest" || !name.starts_with("windows"));
    let Some((_, own)) = FAMILIES
        .iter()
        .find(|(alias_name, _)| *alias_name == name && is_version)
    else {
        let help =
            "write a family and a version, such as `al2023@v20250915`; Windows has only `latest`";
        return validator.refuse(alias, format!("`{text}` is not an alias of an AMI"), help);
    };
    if terms.len() > 1
        || ["id", "tags", "name", "owner"]
            .iter()
            .any(|key| term.get(key).is_some())
    {
        validator.refuse(
            alias,
            "an `alias` must be all that selects the AMI",
            "remove the other selectors",
        );
    } else if let Some(family) = family.filter(|node| {
        node.as_str()
            .is_some_and(|stated| stated != *own && stated != "Custom")
    }) {
        validator.refuse(
            family,
            format!("the alias `{text}` is of the family {own}"),
            "remove `amiFamily`",
        );
    }
}
