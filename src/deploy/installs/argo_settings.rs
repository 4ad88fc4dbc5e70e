//! Reads Argo CD's own settings, which hold for all Applications.

use crate::load::Store;
use crate::yaml::Node;

/// The start of the keys of `argocd-cm` that change how Argo CD compares objects.
const CUSTOMIZATIONS: &str = "resource.customizations";

/// Whether `argocd-cm` ignores replica counts. Its text may be a ConfigMap, a patch or a chart's values.
pub fn argo_ignores_replicas_everywhere(store: &Store) -> bool {
    let files = store
        .files()
        .filter(|file| file.source.text.contains(CUSTOMIZATIONS));
    files
        .flat_map(|file| &file.content().objects)
        .any(|document| customizes_replicas(&document.node))
}

fn customizes_replicas(node: &Node) -> bool {
    let is_setting = node.key.starts_with(CUSTOMIZATIONS)
        // An operation of a JSON patch names the setting in its path.
        || node.str_at("path").is_some_and(|path| path.contains(CUSTOMIZATIONS))
        // An inline patch or inline values have it as text.
        || node.text().is_some_and(|text| without_comments(text).any(|line| line.contains(CUSTOMIZATIONS) && line.contains(':')));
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
        .any(|it| line.contains(it))
    };
    node.text()
        .is_some_and(|text| without_comments(text).any(names_them))
        || node.children().iter().any(names_replicas)
}

/// The lines of YAML that a string holds.
fn without_comments(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.split('#').next())
}
