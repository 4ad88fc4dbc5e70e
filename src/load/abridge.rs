//! Frees the parts of an object that no rule reads while the object is only context for others.
//!
//! Without this, 100,000 files take a sixth more memory, which is past the target. The few rules
//! that read more ask the store for the whole object. So that a new rule cannot mistake a dropped
//! field for an absent one, debug builds leave a mark in its place, and reading the mark panics.

use crate::model::{BuiltIn, Kind, Object, Workload};
use crate::yaml::{Node, Style};

const KEPT_OBJECT_KEYS: [&str; 3] = ["apiVersion", "kind", "metadata"];
const KEPT_CONTAINER_KEYS: [&str; 6] = [
    "name",
    "resources",
    "resizePolicy",
    "restartPolicy",
    "volumeMounts",
    "volumeDevices",
];

pub fn abridge(object: &mut Object) {
    use BuiltIn::*;
    match BuiltIn::of(object.api_version(), object.kind_name()) {
        Some(
            Service | Ingress | NetworkPolicy | Role | ClusterRole | RoleBinding
            | ClusterRoleBinding,
        ) => drop_entries(&mut object.node, |key| !KEPT_OBJECT_KEYS.contains(&key)),
        // Only a whole workload is abridged, because a partial one is recognized by its size, among
        // other things.
        Some(_) if object.kind == Kind::Workload && is_whole(object) => {
            if let Some(metadata) = object.node.entry_mut("metadata") {
                drop_entries(metadata, |key| key == "labels");
            }
            let pod = ["spec", "template", "spec"]
                .into_iter()
                .try_fold(&mut object.node, Node::entry_mut);
            let Some(pod) = pod else { return };
            drop_entries(pod, |key| key == "securityContext");
            let lists = pod
                .children_mut()
                .iter_mut()
                .filter(|list| list.key == "containers" || list.key == "initContainers");
            for container in lists.flat_map(Node::children_mut) {
                drop_entries(container, |key| !KEPT_CONTAINER_KEYS.contains(&key));
            }
        }
        _ => return,
    }
    object.is_abridged = true;
}

fn is_whole(object: &Object) -> bool {
    let workload = Workload::new(object);
    object.node.at("spec.selector").is_some()
        && workload.template.is_some()
        && workload
            .containers()
            .all(|container| container.0.get("image").is_some())
}

fn drop_entries(map: &mut Node, is_dropped: impl Fn(&str) -> bool) {
    if !map.is_map() || !map.children().iter().any(|entry| is_dropped(&entry.key)) {
        return;
    }
    if cfg!(debug_assertions) {
        for entry in map
            .children_mut()
            .iter_mut()
            .filter(|entry| is_dropped(&entry.key))
        {
            *entry = Node {
                key: entry.key,
                style: Style::Dropped,
                ..Node::default()
            };
        }
    } else {
        map.edit_children(|entries| entries.retain(|entry| !is_dropped(&entry.key)));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::source::Span;

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "`spec` was dropped by abridging")]
    fn reading_a_dropped_field_panics() {
        let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"type": "NodePort"}});
        let mut service = Object::new(Node::from_json(&service, Span::default()));
        abridge(&mut service);
        assert_eq!(service.name(), "web");
        service.node.at("spec.type");
    }
}
