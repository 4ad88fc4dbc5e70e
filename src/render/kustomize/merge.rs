//! Strategic merge, as kustomize does it.

use crate::model::Object;
use crate::yaml::{Node, Value};

const DIRECTIVE: &str = "$patch";

/// kustomize has schemas for the built-in kinds only. It replaces the lists of all others whole.
pub fn knows_merge_keys(object: &Object) -> bool {
    matches!(
        object.api_version(),
        "v1" | "apps/v1" | "batch/v1" | "batch/v1beta1" | "admissionregistration.k8s.io/v1"
    )
}

/// The keys by which a list's items may be told apart.
fn merge_keys(field: &str) -> &'static [&'static str] {
    match field {
        "containers"
        | "initContainers"
        | "ephemeralContainers"
        | "env"
        | "volumes"
        | "imagePullSecrets"
        | "secrets"
        | "webhooks" => &["name"],
        "volumeMounts" => &["mountPath"],
        "volumeDevices" => &["devicePath"],
        "ports" => &["containerPort", "port", "protocol"],
        "hostAliases" => &["ip"],
        "topologySpreadConstraints" => &["topologyKey", "whenUnsatisfiable"],
        "ownerReferences" => &["uid"],
        _ => &[],
    }
}

fn directive(node: &Node) -> Option<&str> {
    node.entry(DIRECTIVE)?.as_str()
}

/// `None` if the patch deletes the value. A map that is merged into keeps its place in the source.
pub fn merged(base: Option<&Node>, patch: &Node, with_keys: bool) -> Option<Node> {
    match (&patch.value, directive(patch)) {
        (Value::Null, _) | (_, Some("delete")) => None,
        (Value::Map(_), _) if base.is_some_and(|base| base.unknown) => base.cloned(),
        (Value::Map(entries), directive) => {
            let kept = base.filter(|base| base.is_map() && directive != Some("replace"));
            let mut map =
                kept.cloned().unwrap_or_else(|| Node { value: Value::Map([].into()), ..patch.clone() });
            map.edit_children(|result| {
                for entry in entries.iter().filter(|entry| !entry.key.starts_with('$')) {
                    let place = kept.and_then(|_| result.iter().position(|it| it.key == entry.key));
                    match (merged(place.map(|at| &result[at]), entry, with_keys), place) {
                        (Some(new), Some(at)) => result[at] = new,
                        (Some(new), None) => result.push(new),
                        (None, Some(at)) => _ = result.remove(at),
                        (None, None) => {}
                    }
                }
            });
            Some(map)
        }
        (Value::List(_), _) => merged_list(base, patch, with_keys),
        _ => Some(patch.clone()),
    }
}

/// The patch's items come first, then the ones that it leaves alone.
fn merged_list(base: Option<&Node>, patch: &Node, with_keys: bool) -> Option<Node> {
    let is_directive = |item: &&Node| item.children().len() == 1 && directive(item).is_some();
    let keys = if with_keys { merge_keys(&patch.key) } else { &[] };
    let old = match patch.items().iter().find(is_directive).and_then(directive) {
        _ if keys.is_empty() => return Some(patch.clone()),
        Some("delete") => return None,
        Some("replace") => &[],
        _ => base.map_or(&[][..], Node::items),
    };
    let is_same = |a: &Node, b: &Node| {
        let pairs =
            || keys.iter().filter_map(|key| Some((a.get(key)?.scalar_text(), b.get(key)?.scalar_text())));
        pairs().any(|_| true) && pairs().all(|(a, b)| a == b)
    };
    let changes = patch.items().iter().filter(|item| !is_directive(item));
    let changed =
        changes.clone().filter_map(|item| merged(old.iter().find(|it| is_same(it, item)), item, with_keys));
    let untouched = old.iter().filter(|it| !changes.clone().any(|item| is_same(it, item))).cloned();
    let place = base.filter(|_| !old.is_empty()).unwrap_or(patch);
    Some(Node { value: Value::List(changed.chain(untouched).collect()), unknown: false, ..place.clone() })
}
