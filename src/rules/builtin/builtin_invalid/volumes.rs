//! Checks a pod's volumes, and how its containers mount them.

use super::named_items::NamedItems;
use super::pod_parts::Pod;
use super::syntax::{DNS_LABEL, FILE_PATH, FORWARD_PATH, INNER_PATH, PULL_POLICIES};
use super::{certificates, drivers, env, labels, storage};
use crate::rules::shared::validator::{Field, distinct};

const POD_FIELDS: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.labels",
    "metadata.annotations",
];

pub fn check(pod: &Pod) {
    // A StatefulSet's claim template replaces the volume of the same name, so the server never
    // validates that volume.
    let is_kept = |volume: &Field| {
        let found = volume
            .get("name")
            .text()
            .and_then(|name| pod.volumes.get(name));
        found.is_none_or(|found| found.key() == "volumes")
    };
    let volumes = pod
        .spec
        .get("volumes")
        .items()
        .filter(is_kept)
        .map(|volume| limit_to_image_releases(volume, Some(volume)));
    distinct(
        volumes.clone().map(|volume| volume.get("name")),
        "volume name",
    );
    for volume in volumes {
        volume.get("name").required().check_syntax(&DNS_LABEL);
        // A volume without a source is an `emptyDir`.
        if let Some(stated) = volume.at_most_one_of(&drivers::SOURCES.map(|(name, _)| name)) {
            check_source(stated);
            volume.get("image").refuse_beside(stated);
        } else if let Some(image) = volume.get("image").set() {
            check_image(pod, image);
        }
    }
}

/// Limits the checks on a volume, or on a mount of it, to the releases that keep the volume. Before
/// 1.35 the server drops an `image` volume and its mounts without validating them.
fn limit_to_image_releases<'a>(field: Field<'a>, volume: Option<Field>) -> Field<'a> {
    if volume.is_some_and(|volume| volume.get("image").is_set()) {
        field.since(35)
    } else {
        field
    }
}

fn check_image(pod: &Pod, image: Field) {
    let reference = image.get("reference");
    if pod.is_standalone {
        reference.required();
    } else {
        reference.tolerated_through(36).required();
    }
    image.get("pullPolicy").optional().among(PULL_POLICIES);
}

fn check_source(source: Field) {
    drivers::check(source);
    check_file_mode(source.get("defaultMode"));
    match source.key() {
        "configMap" | "secret" | "downwardAPI" => check_files(source),
        "projected" => check_projected(source.get("sources")),
        "emptyDir"
            if source
                .get("sizeLimit")
                .quantity()
                .is_some_and(|size| size.is_negative()) =>
        {
            source.get("sizeLimit").refuse(
                "`sizeLimit` cannot be negative",
                "write a size, or remove it",
            )
        }
        "ephemeral" => {
            if let Some(template) = source.get("volumeClaimTemplate").filled() {
                labels::check_claim_metadata(template.get("metadata"));
                storage::check_claim_template(template.get("spec"));
            }
        }
        _ => {}
    }
}

/// Checks a file mode. If the digits make a valid octal mode, the help suggests that one.
fn check_file_mode(mode: Field) {
    if let Some(number) = mode.int().filter(|number| !(0..=0o777).contains(number)) {
        let help = match i64::from_str_radix(&number.to_string(), 8) {
            Ok(meant @ 0..=0o777) => format!("write `0{number}`, or {meant} in decimal"),
            _ => "write an octal number from 0 to 0777".into(),
        };
        mode.refuse(format!("{number} is not a file mode"), help);
    }
}

fn check_files(source: Field) {
    for file in source.get("items").items() {
        file.get("path").required().check_syntax(&FILE_PATH);
        check_file_mode(file.get("mode"));
        if source.key() != "downwardAPI" {
            file.get("key").required();
            continue;
        }
        match file.one_of(&["fieldRef", "resourceFieldRef"]) {
            Some(reference) if reference.key() == "fieldRef" => {
                env::check_field_reference(reference, POD_FIELDS)
            }
            Some(reference) => {
                reference.get("containerName").required_when("in a volume");
                env::check_resource_reference(reference);
            }
            None => {}
        }
    }
}

fn check_projected(sources: Field) {
    let kinds = ["configMap", "secret", "downwardAPI", "serviceAccountToken"];
    let mut paths = Vec::new();
    for projection in sources.items() {
        let source = projection.at_most_one_of(&kinds);
        match source {
            Some(token) if token.key() == "serviceAccountToken" => {
                let path = token.get("path").required();
                path.tolerated_through(29).check_syntax(&FILE_PATH);
                token.get("expirationSeconds").within(600..=1 << 32);
            }
            Some(source) => {
                if source.key() != "downwardAPI" {
                    source.get("name").required();
                }
                check_files(source);
                paths.extend(source.get("items").each("path"));
            }
            None => {}
        }
        let bundle = projection.get("clusterTrustBundle").since(37);
        let certificate = projection.get("podCertificate").since(37);
        if bundle.is_set() {
            paths.push(certificates::check_bundle_projection(bundle));
        }
        if certificate.is_set() {
            paths.extend(certificates::check_certificate_projection(certificate));
        }
        certificate.refuse_beside(source.unwrap_or(bundle));
        if let Some(source) = source {
            bundle.refuse_beside(source);
        }
    }
    distinct(paths.into_iter(), "path");
}

pub fn check_mounts<'a>(pod: &Pod<'a>, container: Field<'a>) {
    let mounts = container.get("volumeMounts").items().map(|mount| {
        let name = mount.get("name").text();
        limit_to_image_releases(mount, name.and_then(|name| pod.volumes.get(name)))
    });
    let devices = container.get("volumeDevices").each("devicePath");
    distinct(
        mounts
            .clone()
            .map(|mount| mount.get("mountPath"))
            .chain(devices),
        "path",
    );
    for mount in mounts {
        pod.volumes
            .resolve(mount.get("name").required(), "volume", "volumes");
        mount.get("mountPath").required();
        let [path, expression] = ["subPath", "subPathExpr"].map(|key| mount.get(key).optional());
        path.check_syntax(&INNER_PATH);
        expression.check_syntax(&INNER_PATH);
        expression.refuse_beside(path);
        let propagation = mount.get("mountPropagation");
        let direction = propagation.among(&["None", "HostToContainer", "Bidirectional"]);
        if direction == Some("Bidirectional") && container.at("securityContext.privileged").is_off()
        {
            let help = "write `HostToContainer`, or set `privileged: true`";
            propagation.refuse(
                "only a privileged container may propagate mounts both ways",
                help,
            );
        }
        let recursive = mount.get("recursiveReadOnly").since(31);
        if recursive
            .among(&["Disabled", "IfPossible", "Enabled"])
            .is_some_and(|setting| setting != "Disabled")
        {
            if mount.get("readOnly").is_off() {
                recursive.refuse(
                    "`recursiveReadOnly` needs a read-only mount",
                    "add `readOnly: true`",
                );
            }
            if direction.is_some_and(|direction| direction != "None") {
                recursive.refuse_beside(propagation);
            }
        }
    }
}

pub fn check_devices<'a>(pod: &Pod<'a>, container: Field<'a>) {
    let devices = container.get("volumeDevices");
    let mounts = NamedItems::new(&[(container.get("volumeMounts"), "name")]);
    distinct(devices.each("name"), "volume");
    distinct(devices.each("devicePath"), "path");
    for device in devices.items() {
        device
            .get("devicePath")
            .required()
            .check_syntax(&FORWARD_PATH);
        let name = device.get("name").required();
        let is_claimless = |volume: Field| {
            volume.key() == "volumes"
                && ["persistentVolumeClaim", "ephemeral"]
                    .iter()
                    .all(|key| volume.get(key).is_absent())
        };
        if pod
            .volumes
            .resolve(name, "volume", "volumes")
            .is_some_and(is_claimless)
        {
            name.refuse(
                "only a claim can be a block device",
                "name a `persistentVolumeClaim` or `ephemeral` volume",
            );
        }
        if let Some(mount) = name.text().and_then(|name| mounts.get(name)) {
            name.refuse_with(
                mount,
                "mounted here",
                "a volume cannot be both mounted and a device",
                "keep one of them",
            );
        }
    }
}
