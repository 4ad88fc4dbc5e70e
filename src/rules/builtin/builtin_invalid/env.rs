//! Checks environment variables, and the downward API references that volumes use too.

use super::pod_parts::Pod;
use super::syntax::{DATA_KEY, DNS_NAME, FORWARD_PATH};
use crate::model::{
    Quantity, SUBDOMAIN_SYNTAX, is_dns_subdomain, is_name_prefix, is_qualified_name,
};
use crate::rules::shared::validator::{Field, Syntax, syntax};
use crate::suggest::listed;

const VARIABLE_NAME: Syntax = syntax(
    "a variable name",
    |name| {
        name.bytes()
            .all(|byte| matches!(byte, b' '..=b'~') && byte != b'=')
    },
    "use printable ASCII characters other than `=`",
);
const OLD_VARIABLE_NAME: Syntax = syntax(
    "a variable name before Kubernetes 1.32",
    |name| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
            && !name.starts_with(|first: char| first.is_ascii_digit())
            && name != "."
            && !name.starts_with("..")
    },
    "use letters, digits, `-`, `_` and `.`, and do not start with a digit",
);
/// The server checks the name in `envFrom` as a prefix, as if more characters were to follow it.
const SOURCE_NAME: Syntax = syntax(
    "a valid name",
    |name| is_name_prefix(name, is_dns_subdomain),
    SUBDOMAIN_SYNTAX,
);

const VARIABLE_FIELDS: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];
const RESOURCES: &[&str] = &[
    "limits.cpu",
    "limits.memory",
    "limits.ephemeral-storage",
    "requests.cpu",
    "requests.memory",
    "requests.ephemeral-storage",
];
const BYTE_DIVISORS: &[&str] = &[
    "1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei",
];

fn check_name(name: Field) {
    name.through(31).check_syntax(&OLD_VARIABLE_NAME);
    name.since(32).check_syntax(&VARIABLE_NAME);
}

pub fn check_variable<'a>(pod: &Pod<'a>, variable: Field<'a>) {
    check_name(variable.get("name").required());
    let Some(from) = variable.get("valueFrom").set() else {
        return;
    };
    from.refuse_beside(variable.get("value").optional());
    let sources = [
        "fieldRef",
        "resourceFieldRef",
        "configMapKeyRef",
        "secretKeyRef",
    ];
    let source = if let Some(file) = from.get("fileKeyRef").set() {
        let other = from.at_most_one_of(&sources);
        check_file_reference(pod, file, other);
        other
    } else {
        from.one_of(&sources)
    };
    let Some(source) = source else { return };
    match source.key() {
        // `spec.host` is the old name of `spec.nodeName`.
        "fieldRef" if source.get("fieldPath").is("spec.host") => {}
        "fieldRef" => check_field_reference(source, VARIABLE_FIELDS),
        "resourceFieldRef" => check_resource_reference(source),
        _ => {
            source.get("name").required().check_syntax(&DNS_NAME);
            source.get("key").required().check_syntax(&DATA_KEY);
        }
    }
}

/// Checks a `fileKeyRef`. `other` is another source of the same variable.
fn check_file_reference<'a>(pod: &Pod<'a>, file: Field<'a>, other: Option<Field<'a>>) {
    match other {
        Some(other) => file.since(35).refuse_beside(other),
        None => file.through(34).refuse_key(
            "the server drops `fileKeyRef`, which leaves the variable without a source",
            "use another source, or Kubernetes 1.35 or later",
        ),
    }
    let file = file.since(35);
    file.get("key").required().check_syntax(&VARIABLE_NAME);
    file.get("path").required().check_syntax(&FORWARD_PATH);
    let name = file.get("volumeName").required();
    // A volume with nothing but a name is an `emptyDir`.
    if let Some(volume) = pod.volumes.resolve(name, "volume", "volumes")
        && volume.get("emptyDir").is_absent()
        && volume.fields().count() > 1
    {
        name.refuse(
            "a variable can be read only from an `emptyDir` volume",
            "name such a volume",
        );
    }
}

/// Checks one entry of `envFrom`.
pub fn check_source(source: Field) {
    check_name(source.get("prefix").optional());
    if let Some(reference) = source.one_of(&["configMapRef", "secretRef"]) {
        reference.get("name").required().check_syntax(&SOURCE_NAME);
    }
}

/// Checks a `fieldRef`. Its path may name one of `fields`, one label or one annotation.
pub fn check_field_reference(reference: Field, fields: &[&str]) {
    reference.get("apiVersion").optional().among(&["v1"]);
    let path = reference.get("fieldPath").required();
    let subscripted = path
        .text()
        .and_then(|text| text.strip_suffix("']")?.split_once("['"));
    match subscripted {
        Some(("metadata.labels", key)) if is_qualified_name(key) => {}
        Some(("metadata.annotations", key)) if is_qualified_name(&key.to_lowercase()) => {}
        Some(_) => path.refuse(
            format!("`{}` names no label or annotation", path.written()),
            "write `metadata.labels['KEY']` or `metadata.annotations['KEY']`, with a valid key",
        ),
        None => {
            path.among(fields);
        }
    }
}

pub fn check_resource_reference(reference: Field) {
    let resource = reference.get("resource").required();
    let Some(name) = resource.text() else { return };
    let is_huge_pages =
        name.starts_with("limits.hugepages-") || name.starts_with("requests.hugepages-");
    if !is_huge_pages && resource.among(RESOURCES).is_none() {
        return;
    }
    let divisor = reference.get("divisor");
    let units = if name.ends_with(".cpu") {
        &["1", "1m"]
    } else {
        BYTE_DIVISORS
    };
    let is_unit = |size: &Quantity| {
        units
            .iter()
            .any(|unit| Quantity::parse(unit).as_ref() == Some(size))
    };
    if divisor
        .quantity()
        .is_some_and(|size| !size.is_zero() && !is_unit(&size))
    {
        let help = format!("use {}", listed(units, "or"));
        divisor.refuse(
            format!("`{}` is not a divisor for `{name}`", divisor.written()),
            help,
        );
    }
}
