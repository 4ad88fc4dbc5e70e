//! Checks PersistentVolumes, and the VolumeAttachments that tie one to a node.

use super::syntax::{DNS_LABEL, DNS_NAME, DRIVER_NAME};
use super::{drivers, scheduling, storage};
use crate::rules::shared::validator::Field;

/// The sources that only a pod's own volume may have.
const OF_PODS_ONLY: &[&str] = &[
    "configMap",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "gitRepo",
    "persistentVolumeClaim",
    "projected",
    "secret",
];
const CSI_SECRETS: [&str; 4] = [
    "controllerExpandSecretRef",
    "controllerPublishSecretRef",
    "nodeExpandSecretRef",
    "nodePublishSecretRef",
];

pub fn check_persistent_volume(root: Field) {
    let spec = root.get("spec").required();
    check_volume(spec);
    check_capacity(spec.get("capacity"));
    spec.get("volumeMode").among(&["Filesystem", "Block"]);
    let class = spec.get("storageClassName").optional();
    class.check_syntax(&DNS_NAME);
    if let Some(affinity) = spec.get("nodeAffinity").set() {
        scheduling::check_node_selector(affinity.get("required").required());
    } else if spec.get("local").is_set() {
        spec.get("nodeAffinity")
            .required_when("for a `local` volume");
    }
    let reclaim = spec.get("persistentVolumeReclaimPolicy").optional();
    let is_root =
        |path: &str| path.starts_with('/') && path.split('/').all(|part| matches!(part, "" | "."));
    if reclaim.among(&["Retain", "Delete", "Recycle"]) == Some("Recycle")
        && spec.at("hostPath.path").text().is_some_and(is_root)
    {
        reclaim.refuse(
            "recycling this volume would erase the node's root directory",
            "write `Retain`, or choose another path",
        );
    }
    let portal = spec.at("iscsi.targetPortal");
    if spec.at("iscsi.initiatorName").is_set()
        && let Some((name, address)) = root.at("metadata.name").text().zip(portal.text())
        && name.len() + address.len() > 63
    {
        portal.refuse(
            "with an `initiatorName`, the volume's name and its portal may have 63 characters together",
            "shorten the name",
        );
    }
}

fn check_capacity(capacity: Field) {
    storage::check_size(capacity.lookup("storage").required());
    for other in capacity.entries().filter(|entry| entry.key() != "storage") {
        other.forbid("in a volume's `capacity`");
    }
}

/// Checks what a PersistentVolume shares with the volume inside a VolumeAttachment.
fn check_volume(spec: Field) {
    storage::check_access_modes(spec.get("accessModes"));
    if let Some(class) = spec.get("volumeAttributesClassName").since(34).set() {
        class.check_syntax(&DNS_NAME);
        if spec.get("csi").is_absent() {
            class.forbid("on a volume without `csi`");
        }
    }
    let mut sources = vec!["local"];
    for (name, _) in drivers::SOURCES {
        sources.extend((!OF_PODS_ONLY.contains(&name)).then_some(name));
    }
    match spec.at_most_one_of(&sources) {
        Some(source) => check_source(source),
        None if spec.is_set() && spec.is_complete() => spec.refuse(
            "the volume does not say where its data is",
            "add a source such as `csi`, `nfs`, `local` or `hostPath`",
        ),
        None => {}
    }
}

fn check_source(source: Field) {
    drivers::check(source);
    // A volume belongs to no namespace, so it must give that of each object that it names.
    let secret = source.get("secretRef");
    match source.key() {
        "csi" => {
            source.get("volumeHandle").required();
            for reference in CSI_SECRETS.iter().filter_map(|key| source.get(key).set()) {
                reference.get("name").required().check_syntax(&DNS_NAME);
                let namespace = reference.get("namespace").required();
                namespace.check_syntax(&DNS_LABEL);
            }
        }
        "cinder" | "storageos" if secret.is_set() => {
            secret.get("namespace").required();
        }
        "iscsi" if secret.is_set() => {
            secret.get("name").required();
        }
        "azureFile" if source.get("secretNamespace").is_set() => {
            source.get("secretNamespace").required();
        }
        "glusterfs" => source.get("endpointsNamespace").check_syntax(&DNS_LABEL),
        _ => {}
    }
}

pub fn check_attachment(spec: Field) {
    let spec = spec.required();
    spec.get("attacher").required().check_syntax(&DRIVER_NAME);
    spec.get("nodeName").required().check_syntax(&DNS_NAME);
    let source = spec.get("source").required();
    match source.one_of(&["persistentVolumeName", "inlineVolumeSpec"]) {
        Some(name) if name.key() == "persistentVolumeName" => name.check_syntax(&DNS_NAME),
        Some(volume) => check_inline_volume(volume),
        None => {}
    }
}

fn check_inline_volume(spec: Field) {
    if spec
        .get("csi")
        .required_when("in an inline volume")
        .is_set()
    {
        check_volume(spec);
    }
    let forbidden = [
        spec.get("claimRef"),
        spec.get("nodeAffinity"),
        spec.get("capacity").optional(),
        spec.get("storageClassName").optional(),
    ];
    for field in forbidden {
        field.forbid("in an inline volume");
    }
    spec.get("volumeMode").among(&["Filesystem"]);
    let reclaim = spec.get("persistentVolumeReclaimPolicy").optional();
    reclaim.among(&["Retain"]);
}
