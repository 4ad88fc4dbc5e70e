//! Frees the parts of an object that no rule reads while the object is only context for others.
//!
//! The few rules that read more ask the store for the whole object.

use super::{BuiltIn, Kind, Object, Workload};
use crate::yaml::Node;

const READ_OF_ANY_OBJECT: [&str; 3] = ["apiVersion", "kind", "metadata"];
const READ_OF_A_CONTAINER: [&str; 6] =
    ["name", "resources", "resizePolicy", "restartPolicy", "volumeMounts", "volumeDevices"];

pub fn abridge(object: &mut Object) {
    use BuiltIn::*;
    match BuiltIn::of(object.api_version(), object.kind_name()) {
        Some(Service | Ingress | NetworkPolicy | Role | ClusterRole | RoleBinding | ClusterRoleBinding) => {
            keep(&mut object.node, &READ_OF_ANY_OBJECT)
        }
        // A part of a workload is told by its size, among other things.
        Some(_) if object.kind == Kind::Workload && is_whole(object) => {
            object.node.entry_mut("metadata").into_iter().for_each(|metadata| metadata.remove("labels"));
            let pod = ["spec", "template", "spec"].into_iter().try_fold(&mut object.node, Node::entry_mut);
            let Some(pod) = pod else { return };
            pod.remove("securityContext");
            let lists = pod
                .children_mut()
                .iter_mut()
                .filter(|it| it.key == "containers" || it.key == "initContainers");
            lists.flat_map(Node::children_mut).for_each(|container| keep(container, &READ_OF_A_CONTAINER));
        }
        _ => return,
    }
    object.is_abridged = true;
}

fn is_whole(object: &Object) -> bool {
    let workload = Workload::new(object);
    object.node.at("spec.selector").is_some()
        && workload.template.is_some()
        && workload.containers().all(|it| it.0.get("image").is_some())
}

fn keep(map: &mut Node, keys: &[&str]) {
    if map.is_map() {
        map.edit_children(|entries| entries.retain(|it| keys.iter().any(|key| it.key == *key)));
    }
}
