//! PersistentVolumeClaims and StorageClasses.

use super::field::Field;
use super::labels;
use super::lists::{distinct, distinct_by};
use super::syntax::{CASELESS_NAME, DNS_NAME, LABEL_KEY};

pub fn claim(spec: Field) {
    // The server drops a `dataSource` that is alone and of a kind that it does not know.
    let source = spec.get("dataSource");
    let is_known = matches!(
        (source.get("apiGroup").text(), source.get("kind").text()),
        (Some(""), Some("PersistentVolumeClaim"))
            | (Some("snapshot.storage.k8s.io"), Some("VolumeSnapshot"))
    );
    claim_spec(
        spec,
        Some(source).filter(|_| is_known || spec.get("dataSourceRef").is_set()),
    );
}

pub fn claim_template(spec: Field) {
    claim_spec(spec, Some(spec.get("dataSource")));
}

fn claim_spec<'a>(spec: Field<'a>, source: Option<Field<'a>>) {
    let modes = spec.get("accessModes").required();
    let known = [
        "ReadWriteOnce",
        "ReadOnlyMany",
        "ReadWriteMany",
        "ReadWriteOncePod",
    ];
    let others = modes
        .items()
        .filter_map(|it| it.among(&known))
        .filter(|it| *it != "ReadWriteOncePod")
        .count();
    if let Some(exclusive) = modes
        .items()
        .find(|it| it.is("ReadWriteOncePod") && others > 0)
    {
        exclusive.refuse(
            "`ReadWriteOncePod` must be the only access mode",
            "keep one of them",
        );
    }
    let size = spec.at("resources.requests.storage").required();
    if size.quantity().is_some_and(|it| !it.is_positive()) {
        size.refuse(
            "a claim must ask for more than nothing",
            "write a size such as `1Gi`",
        );
    }
    labels::selector(spec.get("selector"));
    spec.get("volumeMode").among(&["Filesystem", "Block"]);
    spec.get("storageClassName").optional().shaped(&DNS_NAME);
    spec.get("volumeAttributesClassName")
        .optional()
        .shaped(&DNS_NAME);
    let reference = spec.get("dataSourceRef");
    // A feature gate decides whether the server reads a reference to another namespace or drops it.
    if !reference.get("namespace").is_blank() {
        return;
    }
    source
        .into_iter()
        .chain([reference])
        .filter(|it| it.is_set())
        .for_each(data_source);
    if let Some(source) = source.filter(|it| it.is_set() && reference.is_set()) {
        let differs = |key| {
            source
                .get(key)
                .text()
                .is_some_and(|it| reference.get(key).is_not(it))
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

fn data_source(source: Field) {
    source.get("name").required();
    source.get("apiGroup").optional().shaped(&DNS_NAME);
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

pub fn storage_class(root: Field) {
    root.get("provisioner").required().shaped(&CASELESS_NAME);
    root.get("reclaimPolicy")
        .optional()
        .among(&["Delete", "Retain"]);
    root.get("volumeBindingMode")
        .among(&["Immediate", "WaitForFirstConsumer"]);
    let parameters = root.get("parameters");
    let size: usize = parameters
        .entries()
        .map(|it| it.key().len() + it.text().map_or(0, str::len))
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
    let mut terms = Vec::new();
    for term in root.get("allowedTopologies").items() {
        let expressions = term.get("matchLabelExpressions").required();
        distinct(expressions.each("key"), "label key");
        let mut pairs = std::collections::BTreeSet::new();
        for expression in expressions.items() {
            let (key, values) = (
                expression.get("key").required(),
                expression.get("values").required(),
            );
            key.shaped(&LABEL_KEY);
            distinct(values.items(), "value");
            pairs.extend(values.items().map(|it| (key.text(), it.text())));
        }
        terms.extend((expressions.is_set() && term.is_complete()).then_some((term, pairs)));
    }
    distinct_by(terms.into_iter(), "topology");
}
