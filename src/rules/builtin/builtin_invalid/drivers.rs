//! The volume sources that name a storage system, beyond the fields that they require.

use super::field::{Field, Syntax, syntax};
use super::syntax::{ABSOLUTE_PATH, DNS_LABEL, DNS_NAME, INNER_PATH, is_digits};
use crate::model::{SUBDOMAIN_SYNTAX, is_dns_subdomain};

const CSI_DRIVER: Syntax = syntax(
    "a driver name of at most 63 characters",
    |it| it.len() <= 63 && is_dns_subdomain(&it.to_lowercase()),
    SUBDOMAIN_SYNTAX,
);
const ISCSI_NAME: Syntax = syntax(
    "an iSCSI name",
    |it| {
        let is_serial = |rest: &str, length| {
            rest.len() == length && rest.bytes().all(|it| it.is_ascii_alphanumeric())
        };
        match it.split_at_checked(3) {
            Some(("iqn", rest)) => rest.contains(':') && rest.get(1..5).is_some_and(is_digits),
            Some(("eui", rest)) => rest.get(1..).is_some_and(|it| is_serial(it, 16)),
            Some(("naa", rest)) => rest.get(1..).is_some_and(|it| is_serial(it, 32)),
            _ => false,
        }
    },
    "write one such as `iqn.2001-04.com.example:disk`, or an `eui.` or `naa.` number",
);
const SERVERS: Syntax = syntax(
    "a list of servers",
    |it| it.split(',').all(|server| server.contains(':')),
    "write `host:port`, with commas between several",
);
const DATASET: Syntax = syntax("a dataset name", |it| !it.contains('/'), "leave out `/`");
const OPTION: Syntax = syntax(
    "an option that a driver may have",
    |it| {
        let domain = format!(".{}", it.split('/').next().unwrap_or(it).to_lowercase());
        !domain.ends_with(".kubernetes.io") && !domain.ends_with(".k8s.io")
    },
    "use a domain other than `kubernetes.io` and `k8s.io`",
);

pub fn check(source: Field) {
    match source.key() {
        "nfs" => source.get("path").optional().shaped(&ABSOLUTE_PATH),
        "gitRepo" => source.get("directory").shaped(&INNER_PATH),
        "awsElasticBlockStore" | "gcePersistentDisk" => source.get("partition").within(0..=255),
        "quobyte" => source.get("registry").optional().shaped(&SERVERS),
        "flexVolume" => source
            .get("options")
            .entries()
            .for_each(|it| it.key_shaped(&OPTION)),
        "cinder" => _ = secret_name(source.get("secretRef")),
        "csi" => {
            source.get("driver").optional().shaped(&CSI_DRIVER);
            secret_name(source.get("nodePublishSecretRef")).shaped(&DNS_NAME);
        }
        "storageos" => {
            source.get("volumeName").optional().shaped(&DNS_LABEL);
            source.get("volumeNamespace").optional().shaped(&DNS_LABEL);
            secret_name(source.get("secretRef"));
        }
        "iscsi" => {
            source.get("iqn").optional().shaped(&ISCSI_NAME);
            source.get("initiatorName").shaped(&ISCSI_NAME);
            source.get("lun").within(0..=255);
            let secret = source.get("secretRef");
            if secret.is_absent()
                && ["chapAuthDiscovery", "chapAuthSession"]
                    .iter()
                    .any(|it| source.get(it).is_true())
            {
                secret.required_when("with CHAP authentication");
            }
        }
        "fc" => {
            either(source.get("targetWWNs"), source.get("wwids"));
            if source.get("targetWWNs").is_filled() {
                source
                    .get("lun")
                    .required_when("with `targetWWNs`")
                    .within(0..=255);
            }
        }
        "flocker" => {
            either(source.get("datasetName"), source.get("datasetUUID"));
            source.get("datasetName").shaped(&DATASET);
        }
        "azureDisk" => azure_disk(source),
        _ => {}
    }
}

fn secret_name(reference: Field) -> Field {
    reference
        .set()
        .map_or(reference, |it| it.get("name").required())
}

fn either<'a>(first: Field<'a>, second: Field<'a>) {
    if second.is_blank() {
        first.required_when(&format!("without `{}`", second.key()));
    }
    second.optional().refuse_beside(first.optional());
}

fn azure_disk(disk: Field) {
    disk.get("cachingMode")
        .among(&["None", "ReadOnly", "ReadWrite"]);
    disk.get("kind").among(&["Shared", "Dedicated", "Managed"]);
    let Some(kind) = disk.get("kind").text_or("Shared") else {
        return;
    };
    let (uri, start) = (
        disk.get("diskURI").optional(),
        if kind == "Managed" {
            "/subscriptions/"
        } else {
            "https://"
        },
    );
    if uri.text().is_some_and(|it| !it.starts_with(start)) {
        uri.refuse(
            format!("the URI of a disk of kind {kind} must start with `{start}`"),
            "correct it, or `kind`",
        );
    }
}
