//! Checks PersistentVolumeClaims, StorageClasses and VolumeAttributesClasses.

use super::labels;
use super::syntax::{CASELESS_NAME, DNS_NAME, LABEL_KEY};
use crate::rules::shared::validator::{Field, distinct, distinct_by};

pub fn check_claim(spec: Field) {
    // The server drops a `dataSource` of a kind that it does not know, unless a `dataSourceRef` is
    // set too.
    let source = spec.get("dataSource");
    let is_known = matches!(
        (source.get("apiGroup").text(), source.get("kind").text()),
        (Some(""), Some("PersistentVolumeClaim"))
            | (Some("snapshot.storage.k8s.io"), Some("VolumeSnapshot"))
    );
    let is_kept = is_known || spec.get("dataSourceRef").is_set();
    check_claim_spec(spec, is_kept.then_some(source));
}

pub fn check_claim_template(spec: Field) {
    check_claim_spec(spec, Some(spec.get("dataSource")));
}

pub fn check_access_modes(modes: Field) {
    let modes = modes.required();
    let known = [
        "ReadWriteOnce",
        "ReadOnlyMany",
        "ReadWriteMany",
        "ReadWriteOncePod",
    ];
    let others = modes
        .items()
        .filter_map(|mode| mode.among(&known))
        .filter(|mode| *mode != "ReadWriteOncePod")
        .count();
    if let Some(exclusive) = modes
        .items()
        .find(|mode| mode.is("ReadWriteOncePod") && others > 0)
    {
        exclusive.refuse(
            "`ReadWriteOncePod` must be the only access mode",
            "keep one of them",
        );
    }
}

pub fn check_size(size: Field) {
    if size
        .quantity()
        .is_some_and(|quantity| !quantity.is_positive())
    {
        size.refuse(
            "a volume's size must be more than nothing",
            "write a size such as `1Gi`",
        );
    }
}

fn check_claim_spec<'a>(spec: Field<'a>, source: Option<Field<'a>>) {
    check_access_modes(spec.get("accessModes"));
    check_size(spec.at("resources.requests.storage").required());
    labels::check_selector(spec.get("selector"));
    spec.get("volumeMode").among(&["Filesystem", "Block"]);
    spec.get("storageClassName")
        .optional()
        .check_syntax(&DNS_NAME);
    spec.get("volumeAttributesClassName")
        .since(34)
        .optional()
        .check_syntax(&DNS_NAME);
    let reference = spec.get("dataSourceRef");
    // A feature gate decides whether the server reads a reference to another namespace or drops it.
    if !reference.get("namespace").is_blank() {
        return;
    }
    for stated in source.into_iter().chain([reference]) {
        if stated.is_set() {
            check_data_source(stated);
        }
    }
    if let Some(source) = source.filter(|stated| stated.is_set() && reference.is_set()) {
        let differs = |key| {
            source
                .get(key)
                .text()
                .is_some_and(|text| reference.get(key).is_not(text))
        };
        if ["apiGroup", "kind", "name"].into_iter().any(differs) {
            source.refuse_with(
                reference,
                "the other source",
                "`dataSource` and `dataSourceRef` differ",
                "keep one of them",
            );
        }
    }
}

fn check_data_source(source: Field) {
    source.get("name").required();
    source.get("apiGroup").optional().check_syntax(&DNS_NAME);
    if source
        .get("kind")
        .required()
        .is_not("PersistentVolumeClaim")
    {
        source
            .get("apiGroup")
            .required_when("for a kind other than PersistentVolumeClaim");
    }
}

pub fn check_storage_class(root: Field) {
    root.get("provisioner")
        .required()
        .check_syntax(&CASELESS_NAME);
    root.get("reclaimPolicy")
        .optional()
        .among(&["Delete", "Retain"]);
    root.get("volumeBindingMode")
        .among(&["Immediate", "WaitForFirstConsumer"]);
    check_parameters(root.get("parameters"));
    let mut terms = Vec::new();
    for term in root.get("allowedTopologies").items() {
        let expressions = term.get("matchLabelExpressions").required();
        distinct(expressions.each("key"), "label key");
        let mut pairs = std::collections::BTreeSet::new();
        for expression in expressions.items() {
            let key = expression.get("key").required();
            let values = expression.get("values").required();
            key.check_syntax(&LABEL_KEY);
            distinct(values.items(), "value");
            pairs.extend(values.items().map(|value| (key.text(), value.text())));
        }
        if expressions.is_set() && term.is_complete() {
            terms.push((term, pairs));
        }
    }
    distinct_by(terms.into_iter(), "topology");
}

pub fn check_attributes_class(root: Field) {
    let driver = root.get("driverName").required();
    driver.check_syntax(&CASELESS_NAME);
    check_parameters(root.get("parameters").required());
}

fn check_parameters(parameters: Field) {
    let size: usize = parameters
        .entries()
        .map(|parameter| parameter.key().len() + parameter.text().map_or(0, str::len))
        .sum();
    if size > 256 << 10 || parameters.entries().count() > 512 {
        parameters.refuse(
            "a class takes at most 512 parameters, of 256 KiB together",
            "remove some",
        );
    }
    if let Some(nameless) = parameters.get("").set() {
        nameless.refuse_key("a parameter needs a name", "name it, or remove it");
    }
}
