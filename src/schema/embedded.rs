//! Checks what the API server asks of an `x-kubernetes-embedded-resource`, beyond the types of its
//! fields.

use super::fault::{Fault, Problem, joined};
use crate::model::{
    is_dns_label, is_label_value, is_lettered_label, is_path_segment, is_qualified_name,
};
use crate::yaml::{Node, Step, is_placeholder};

pub fn check(resource: &Node, path: &[Step], faults: &mut Vec<Fault>) {
    let mut require = |parent: &[Step],
                       node: Option<&Node>,
                       is_valid: &dyn Fn(&str) -> bool,
                       requirement: &str| {
        if let Some(node) = node.filter(|node| node.as_str().is_some_and(|text| !is_valid(text))) {
            faults.push(Fault::new(
                &joined(parent, &node.key),
                node,
                Problem::Must(requirement.into()),
            ));
        }
    };
    let is_api_version = |text: &str| !text.is_empty() && text.matches('/').count() < 2;
    require(
        path,
        resource.get("apiVersion"),
        &is_api_version,
        "be `version` or `group/version`",
    );
    require(
        path,
        resource.get("kind"),
        &|kind| is_lettered_label(&kind.to_lowercase()),
        "be a kind's name",
    );

    let Some(metadata) = resource.get("metadata") else {
        return;
    };
    let path = joined(path, "metadata");
    require(
        &path,
        metadata.get("name"),
        &is_path_segment,
        "be usable in a URL path",
    );
    require(
        &path,
        metadata.get("generateName"),
        &|prefix| !prefix.contains(['/', '%']),
        "be usable in a URL path",
    );
    require(
        &path,
        metadata.get("namespace"),
        &|namespace| namespace.is_empty() || is_dns_label(namespace),
        "be a namespace name",
    );
    let is_key = |key: &str| is_qualified_name(key) || is_placeholder(key);
    for label in metadata.entries_at("labels") {
        let is_label = |value: &str| is_key(&label.key) && is_label_value(value);
        require(
            &joined(&path, "labels"),
            Some(label),
            &is_label,
            "be a valid label, in its key and its value",
        );
    }
    for annotation in metadata.entries_at("annotations") {
        let has_key = |_: &str| is_key(&annotation.key.to_lowercase());
        require(
            &joined(&path, "annotations"),
            Some(annotation),
            &has_key,
            "be a valid annotation key",
        );
    }
}
