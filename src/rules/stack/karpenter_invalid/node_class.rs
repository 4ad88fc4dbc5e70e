//! Repeats the CEL rules of the EC2NodeClass's CRD.

use rustc_hash::FxHashMap;

use super::selectors::require_one;
use super::{kubelet, selectors};
use crate::rules::prelude::*;
use crate::rules::shared::validator::Validator;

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

pub fn check(spec: &Node, validator: &mut Validator) {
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
    for key in ["role", "instanceProfile"] {
        if let Some(empty) = spec.get(key).filter(|name| name.as_str() == Some("")) {
            validator.refuse(
                empty,
                format!("`{key}` must not be empty"),
                "write its name",
            );
        }
    }
    if let Some(tag) = spec.entries_at("tags").find(|tag| tag.key.is_empty()) {
        validator
            .push(Draft::at_key(tag, "a tag needs a key").help("write one, or remove the tag"));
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
    check_volumes(spec, validator);
    check_interfaces(spec, validator);
    selectors::check(spec, validator);
    if let Some(settings) = spec.get("kubelet") {
        kubelet::check(settings, validator);
    }
    if let Some(tracking) = spec.get("connectionTracking") {
        let timeouts = ["tcpEstablishedTimeout", "udpStreamTimeout", "udpTimeout"];
        require_one(tracking, &timeouts, "`connectionTracking`", validator);
    }
}

fn check_volumes(spec: &Node, validator: &mut Validator) {
    let mut root_volume = None;
    for mapping in spec.items_at("blockDeviceMappings") {
        if let Some(flag) = mapping
            .get("rootVolume")
            .filter(|flag| flag.as_bool() == Some(true))
            && let Some(earlier) = root_volume.replace(flag)
        {
            let draft = Draft::at(flag, "only one device can be the root volume");
            validator.push(
                draft
                    .related_to(earlier, "this one is too")
                    .help("remove one"),
            );
        }
        let Some(ebs) = mapping.get("ebs") else {
            continue;
        };
        require_one(ebs, &["volumeSize", "snapshotID"], "`ebs`", validator);
        let rate = ebs.get("volumeInitializationRate");
        if rate.is_some_and(|rate| !rate.unknown) && ebs.is_blank_at("snapshotID") {
            let message = "`volumeInitializationRate` needs a `snapshotID`";
            validator.lacking(
                ebs,
                "snapshotID",
                message,
                "name the snapshot, or remove the rate",
            );
        }
    }
}

fn check_interfaces(spec: &Node, validator: &mut Validator) {
    let Some(list) = spec
        .get("networkInterfaces")
        .filter(|list| !list.holds_unknown())
    else {
        return;
    };
    let mut devices = FxHashMap::default();
    let mut efa_cards = FxHashMap::default();
    let mut has_primary = false;
    for interface in list.items() {
        let (Some(card), Some(device), Some(kind)) = (
            interface.int_at("networkCardIndex"),
            interface.int_at("deviceIndex"),
            interface.str_at("interfaceType"),
        ) else {
            return;
        };
        has_primary |= (card, device, kind) == (0, 0, "interface");
        if let Some(earlier) = devices.insert((card, device), interface) {
            let draft = Draft::at(
                interface,
                format!("network card {card} has device {device} twice"),
            );
            validator.push(
                draft
                    .related_to(earlier, "also here")
                    .help("change one `deviceIndex`"),
            );
        } else if kind == "efa-only"
            && let Some(earlier) = efa_cards.insert(card, interface)
        {
            let message = format!("network card {card} takes only one `efa-only` interface");
            let draft = Draft::at(interface, message).related_to(earlier, "this is one too");
            validator.push(draft.help("move one to another card"));
        }
    }
    if !has_primary && !list.items().is_empty() && !validator.is_partial {
        let help = "add `{networkCardIndex: 0, deviceIndex: 0, interfaceType: interface}`";
        validator.refuse(
            list,
            "`networkInterfaces` lacks the primary interface",
            help,
        );
    }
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
