//! Checks the sources of volumes, such as `nfs` and `csi`, as far as a pod's volumes and
//! PersistentVolumes have the same rules.

use super::syntax::{
    ABSOLUTE_PATH, DNS_LABEL, DNS_NAME, DRIVER_NAME, FORWARD_PATH, INNER_PATH, is_digits,
};
use crate::rules::shared::validator::{Field, Syntax, syntax};

/// Lists each source of a pod's volume with the fields that it requires.
pub const SOURCES: [(&str, &[&str]); 29] = [
    ("awsElasticBlockStore", &["volumeID"]),
    ("azureDisk", &["diskName", "diskURI"]),
    ("azureFile", &["secretName", "shareName"]),
    ("cephfs", &["monitors"]),
    ("cinder", &["volumeID"]),
    ("configMap", &["name"]),
    ("csi", &["driver"]),
    ("downwardAPI", &[]),
    ("emptyDir", &[]),
    ("ephemeral", &["volumeClaimTemplate"]),
    ("fc", &[]),
    ("flexVolume", &["driver"]),
    ("flocker", &[]),
    ("gcePersistentDisk", &["pdName"]),
    ("gitRepo", &["repository"]),
    ("glusterfs", &["endpoints", "path"]),
    ("hostPath", &["path"]),
    ("iscsi", &["targetPortal", "iqn"]),
    ("nfs", &["server", "path"]),
    ("persistentVolumeClaim", &["claimName"]),
    ("photonPersistentDisk", &["pdID"]),
    ("portworxVolume", &["volumeID"]),
    ("projected", &[]),
    ("quobyte", &["registry", "volume"]),
    ("rbd", &["monitors", "image"]),
    ("scaleIO", &["gateway", "system", "volumeName"]),
    ("secret", &["secretName"]),
    ("storageos", &["volumeName"]),
    ("vsphereVolume", &["volumePath"]),
];
const HOST_PATH_TYPES: &[&str] = &[
    "Directory",
    "DirectoryOrCreate",
    "File",
    "FileOrCreate",
    "Socket",
    "CharDevice",
    "BlockDevice",
];

const ISCSI_NAME: Syntax = syntax(
    "an iSCSI name",
    |name| {
        let is_serial = |rest: &str, length| {
            rest.len() == length && rest.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        match name.split_at_checked(3) {
            Some(("iqn", rest)) => rest.contains(':') && rest.get(1..5).is_some_and(is_digits),
            Some(("eui", rest)) => rest.get(1..).is_some_and(|serial| is_serial(serial, 16)),
            Some(("naa", rest)) => rest.get(1..).is_some_and(|serial| is_serial(serial, 32)),
            _ => false,
        }
    },
    "write one such as `iqn.2001-04.com.example:disk`, or an `eui.` or `naa.` number",
);
const SERVERS: Syntax = syntax(
    "a list of servers",
    |servers| servers.split(',').all(|server| server.contains(':')),
    "write `host:port`, with commas between several",
);
const DATASET: Syntax = syntax(
    "a dataset name",
    |name| !name.contains('/'),
    "leave out `/`",
);
const OPTION: Syntax = syntax(
    "an option that a driver may have",
    |key| {
        let domain = format!(".{}", key.split('/').next().unwrap_or(key).to_lowercase());
        !domain.ends_with(".kubernetes.io") && !domain.ends_with(".k8s.io")
    },
    "use a domain other than `kubernetes.io` and `k8s.io`",
);

pub fn check(source: Field) {
    let required = SOURCES
        .iter()
        .filter(|(name, _)| *name == source.key())
        .flat_map(|(_, keys)| *keys);
    for key in required {
        source.get(key).required();
    }
    match source.key() {
        "hostPath" => {
            source.get("path").check_syntax(&FORWARD_PATH);
            source.get("type").optional().among(HOST_PATH_TYPES);
        }
        "local" => source.get("path").required().check_syntax(&FORWARD_PATH),
        "nfs" => source.get("path").optional().check_syntax(&ABSOLUTE_PATH),
        "gitRepo" => source.get("directory").check_syntax(&INNER_PATH),
        "awsElasticBlockStore" | "gcePersistentDisk" => source.get("partition").within(0..=255),
        "quobyte" => source.get("registry").optional().check_syntax(&SERVERS),
        "flexVolume" => {
            for option in source.get("options").entries() {
                option.key_shaped(&OPTION);
            }
        }
        "cinder" => {
            required_secret_name(source.get("secretRef"));
        }
        "csi" => {
            source.get("driver").optional().check_syntax(&DRIVER_NAME);
            required_secret_name(source.get("nodePublishSecretRef")).check_syntax(&DNS_NAME);
        }
        "storageos" => {
            source.get("volumeName").optional().check_syntax(&DNS_LABEL);
            source
                .get("volumeNamespace")
                .optional()
                .check_syntax(&DNS_LABEL);
            required_secret_name(source.get("secretRef"));
        }
        "iscsi" => {
            source.get("iqn").optional().check_syntax(&ISCSI_NAME);
            source.get("initiatorName").check_syntax(&ISCSI_NAME);
            source.get("lun").within(0..=255);
            let secret = source.get("secretRef");
            if secret.is_absent()
                && ["chapAuthDiscovery", "chapAuthSession"]
                    .iter()
                    .any(|flag| source.get(flag).is_true())
            {
                secret.required_when("with CHAP authentication");
            }
        }
        "fc" => {
            require_either(source.get("targetWWNs"), source.get("wwids"));
            if source.get("targetWWNs").is_filled() {
                source
                    .get("lun")
                    .required_when("with `targetWWNs`")
                    .within(0..=255);
            }
        }
        "flocker" => {
            require_either(source.get("datasetName"), source.get("datasetUUID"));
            source.get("datasetName").check_syntax(&DATASET);
        }
        "azureDisk" => check_azure_disk(source),
        _ => {}
    }
}

/// Requires a `name` in a reference to a Secret if the reference is set, and gives that name.
fn required_secret_name(reference: Field) -> Field {
    reference
        .set()
        .map_or(reference, |stated| stated.get("name").required())
}

/// Requires exactly one of two fields.
fn require_either<'a>(first: Field<'a>, second: Field<'a>) {
    if second.is_blank() {
        first.required_when(&format!("without `{}`", second.key()));
    }
    second.optional().refuse_beside(first.optional());
}

fn check_azure_disk(disk: Field) {
    disk.get("cachingMode")
        .among(&["None", "ReadOnly", "ReadWrite"]);
    disk.get("kind").among(&["Shared", "Dedicated", "Managed"]);
    let Some(kind) = disk.get("kind").text_or("Shared") else {
        return;
    };
    let uri = disk.get("diskURI").optional();
    let start = if kind == "Managed" {
        "/subscriptions/"
    } else {
        "https://"
    };
    if uri.text().is_some_and(|text| !text.starts_with(start)) {
        uri.refuse(
            format!("the URI of a disk of kind {kind} must start with `{start}`"),
            "correct it, or `kind`",
        );
    }
}
