//! Strategic merge, as kustomize does it.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::model::Object;
use crate::yaml::{Key, Node, Value};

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
            let mut map = kept.cloned().unwrap_or_else(|| Node {
                value: Value::Map([].into()),
                ..patch.clone()
            });
            map.edit_children(|result| {
                let places: FxHashMap<Key, usize> =
                    result.iter().map(|it| it.key).zip(0..).collect();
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

/// The patch's items come first, then the ones that it leaves alone.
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
    let is_same = |a: &Node, b: &Node| {
        let pairs = || {
            keys.iter()
                .filter_map(|key| Some((a.get(key)?.scalar_text(), b.get(key)?.scalar_text())))
        };
        pairs().any(|_| true) && pairs().all(|(a, b)| a == b)
    };
    let changes = patch.items().iter().filter(|item| !is_directive(item));
    let (old_by_key, changes_by_key) = (by_key(old.iter(), keys), by_key(changes.clone(), keys));
    let counterpart = |among: &ByKey<'a>, item: &'a Node| {
        among
            .get(&first_key(item, keys))?
            .iter()
            .copied()
            .find(|it| is_same(it, item))
    };
    let changed =
        changes.filter_map(|item| merged(counterpart(&old_by_key, item), item, with_keys));
    let untouched = old
        .iter()
        .filter(|it| counterpart(&changes_by_key, it).is_none())
        .cloned();
    let place = base.filter(|_| !old.is_empty()).unwrap_or(patch);
    Some(Node {
        value: Value::List(changed.chain(untouched).collect()),
        unknown: false,
        ..place.clone()
    })
}

type ByKey<'a> = FxHashMap<Option<Cow<'a, str>>, Vec<&'a Node>>;

fn by_key<'a>(items: impl Iterator<Item = &'a Node>, keys: &[&str]) -> ByKey<'a> {
    let mut by_key = ByKey::default();
    items.for_each(|item| by_key.entry(first_key(item, keys)).or_default().push(item));
    by_key
}

fn first_key<'a>(item: &'a Node, keys: &[&str]) -> Option<Cow<'a, str>> {
    keys.iter().find_map(|key| item.get(key))?.scalar_text()
}
