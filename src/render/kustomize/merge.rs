//! Applies a strategic-merge patch as kustomize does.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::model::Object;
use crate::yaml::{MapKey, Node, Value};

const DIRECTIVE: &str = "$patch";

/// Tells whether kustomize merges the object's lists item by item. It has schemas for the built-in
/// kinds only, and replaces the lists of all other kinds whole.
pub fn knows_merge_keys(object: &Object) -> bool {
    matches!(
        object.api_version(),
        "v1" | "apps/v1" | "batch/v1" | "batch/v1beta1" | "admissionregistration.k8s.io/v1"
    )
}

/// Gives the keys by which the items of the list under `field` may be told apart.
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

/// Gives `base` with `patch` merged into it, or `None` if the patch deletes the value. A map that
/// is merged into keeps its place in the source.
pub fn merged(base: Option<&Node>, patch: &Node, with_keys: bool) -> Option<Node> {
    match (&patch.value, directive(patch)) {
        (Value::Null, _) | (_, Some("delete")) => None,
        (Value::Map(_), _) if base.is_some_and(|base| base.unknown) => base.cloned(),
        (Value::Map(entries), directive) => {
            let kept = base.filter(|base| base.is_map() && directive != Some("replace"));
            let mut map = kept.cloned().unwrap_or_else(|| Node {
                value: Value::Map([].into()),
                ..patch.clone()
            });
            map.edit_children(|result| {
                let places: FxHashMap<MapKey, usize> =
                    result.iter().map(|entry| entry.key).zip(0..).collect();
                let mut slots: Vec<Option<Node>> = result.drain(..).map(Some).collect();
                for entry in entries.iter().filter(|entry| !entry.key.starts_with('$')) {
                    match places.get(&entry.key) {
                        Some(&at) => slots[at] = merged(slots[at].as_ref(), entry, with_keys),
                        None => slots.push(merged(None, entry, with_keys)),
                    }
                }
                result.extend(slots.into_iter().flatten());
            });
            Some(map)
        }
        (Value::List(_), _) => merged_list(base, patch, with_keys),
        _ => Some(patch.clone()),
    }
}

/// Merges two lists. The patch's items come first, and then the items that the patch leaves alone.
fn merged_list<'a>(base: Option<&'a Node>, patch: &'a Node, with_keys: bool) -> Option<Node> {
    let is_directive = |item: &&Node| item.children().len() == 1 && directive(item).is_some();
    let keys = if with_keys {
        merge_keys(&patch.key)
    } else {
        &[]
    };
    let old = match patch.items().iter().find(is_directive).and_then(directive) {
        _ if keys.is_empty() => return Some(patch.clone()),
        Some("delete") => return None,
        Some("replace") => &[],
        _ => base.map_or(&[][..], Node::items),
    };
    let is_same = |one: &Node, other: &Node| {
        let pairs = || {
            keys.iter().filter_map(|key| {
                Some((one.get(key)?.scalar_text(), other.get(key)?.scalar_text()))
            })
        };
        pairs().next().is_some() && pairs().all(|(left, right)| left == right)
    };
    let changes = patch.items().iter().filter(|item| !is_directive(item));
    let old_by_key = by_key(old.iter(), keys);
    let changes_by_key = by_key(changes.clone(), keys);
    let counterpart = |among: &ItemsByMergeKey<'a>, item: &'a Node| {
        among
            .get(&merge_key_value(item, keys))?
            .iter()
            .copied()
            .find(|candidate| is_same(candidate, item))
    };
    let changed =
        changes.filter_map(|item| merged(counterpart(&old_by_key, item), item, with_keys));
    let untouched = old
        .iter()
        .filter(|item| counterpart(&changes_by_key, item).is_none())
        .cloned();
    let place = base.filter(|_| !old.is_empty()).unwrap_or(patch);
    Some(Node {
        value: Value::List(changed.chain(untouched).collect()),
        unknown: false,
        ..place.clone()
    })
}

type ItemsByMergeKey<'a> = FxHashMap<Option<Cow<'a, str>>, Vec<&'a Node>>;

fn by_key<'a>(items: impl Iterator<Item = &'a Node>, keys: &[&str]) -> ItemsByMergeKey<'a> {
    let mut by_key = ItemsByMergeKey::default();
    for item in items {
        by_key
            .entry(merge_key_value(item, keys))
            .or_default()
            .push(item);
    }
    by_key
}

/// Gives the value of the first merge key that `item` has.
fn merge_key_value<'a>(item: &'a Node, keys: &[&str]) -> Option<Cow<'a, str>> {
    keys.iter().find_map(|key| item.get(key))?.scalar_text()
}
