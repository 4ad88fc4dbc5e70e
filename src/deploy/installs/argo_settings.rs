//! Reads Argo CD's own settings, which hold for all Applications.

use crate::load::Store;
use crate::yaml::Node;

/// The start of the keys of `argocd-cm` that change how Argo CD compares objects.
const CUSTOMIZATIONS: &str = "resource.customizations";

/// Tells whether `argocd-cm` has Argo CD ignore replica counts. The setting may stand in a
/// ConfigMap, a patch or a chart's values.
pub fn argo_ignores_replicas_everywhere(store: &Store) -> bool {
    let files = store
        .files()
        .filter(|file| file.source.text.contains(CUSTOMIZATIONS));
    files
        .flat_map(|file| &file.content().objects)
        .any(|document| customizes_replicas(&document.node))
}

fn customizes_replicas(node: &Node) -> bool {
    // An operation of a JSON patch names the setting in its path.
    let is_patched = |path: &str| path.contains(CUSTOMIZATIONS);
    // An inline patch or inline values have the setting as a line of text.
    let holds_setting = |text: &str| {
        without_comments(text).any(|line| line.contains(CUSTOMIZATIONS) && line.contains(':'))
    };
    let is_setting = node.key.starts_with(CUSTOMIZATIONS)
        || node.str_at("path").is_some_and(is_patched)
        || node.text().is_some_and(holds_setting);
    if is_setting {
        names_replicas(node)
    } else {
        node.children().iter().any(customizes_replicas)
    }
}

fn names_replicas(node: &Node) -> bool {
    let names_them = |line: &str| {
        [
            "/spec/replicas",
            ".spec.replicas",
            "kube-controller-manager",
        ]
        .iter()
        .any(|word| line.contains(word))
    };
    node.text()
        .is_some_and(|text| without_comments(text).any(names_them))
        || node.children().iter().any(names_replicas)
}

/// Takes a string that holds YAML, and gives its lines without their comments.
fn without_comments(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.split('#').next())
}
