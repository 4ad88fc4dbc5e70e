//! Checks a CRD's `spec.versions`. The schema of each version is handed to `structural.rs`.

use super::structural;
use crate::model::{LETTERED_LABEL_SYNTAX, Releases, is_lettered_label};
use crate::rules::prelude::*;
use crate::rules::shared::crd_fields::at_path;
use crate::rules::shared::validator::Validator;

const MOST_SELECTABLE_FIELDS: usize = 8;

pub fn check(list: &Node, validator: &mut Validator) {
    let versions = list.items();
    validator.distinct(
        versions.iter().filter_map(|version| version.get("name")),
        "version",
    );
    let is_known = versions
        .iter()
        .all(|version| version.get("storage").is_none_or(|flag| !flag.unknown));
    let stored = versions
        .iter()
        .filter(|version| version.is_true_at("storage"));
    if is_known && stored.count() != 1 {
        validator.refuse(
            list,
            "exactly one version must be the storage version",
            "set `storage: true` on one version",
        );
    }
    for entry in versions {
        check_version(entry, validator);
    }
}

fn check_version(version: &Node, validator: &mut Validator) {
    let name = validator.required(version, "name");
    validator.check_syntax(name, "a version", is_lettered_label, LETTERED_LABEL_SYNTAX);
    if let Some(warning) = version.get("deprecationWarning") {
        if version
            .get("deprecated")
            .is_none_or(|flag| flag.as_bool() == Some(false))
        {
            validator.refuse(
                warning,
                "only a deprecated version takes a warning",
                "add `deprecated: true`",
            );
        }
        let is_one_line =
            |text: &str| (1..=256).contains(&text.len()) && !text.contains(char::is_control);
        validator.check_syntax(
            Some(warning),
            "one line of at most 256 characters",
            is_one_line,
            "shorten it",
        );
    }
    for printer_column in version.items_at("additionalPrinterColumns") {
        check_column(printer_column, validator);
    }
    if let Some(subresource) = version.at("subresources.scale") {
        check_scale(subresource, validator);
    }
    if let Some(schema) = validator.required(version, "schema")
        && let Some(root) = validator.required(schema, "openAPIV3Schema")
    {
        structural::check(root, version.at("subresources.status").is_some(), validator);
        // Kubernetes 1.30 knows the field and drops it.
        validator.only_in(Releases::since(31), |validator| {
            check_selectable_fields(version.items_at("selectableFields"), root, validator);
        });
    }
}

fn check_column(column: &Node, validator: &mut Validator) {
    let [_, kind, path] = ["name", "type", "jsonPath"].map(|key| validator.required(column, key));
    validator.among(kind, &["integer", "number", "string", "boolean", "date"]);
    let format = column
        .get("format")
        .filter(|format| format.as_str() != Some(""));
    validator.among(
        format,
        &[
            "int32",
            "int64",
            "float",
            "double",
            "byte",
            "date",
            "date-time",
            "password",
        ],
    );
    validator.check_syntax(
        path,
        "a JSON path",
        |path| path.starts_with('.'),
        "start it with `.`",
    );
}

fn check_scale(scale: &Node, validator: &mut Validator) {
    let [wanted, actual] =
        ["specReplicasPath", "statusReplicasPath"].map(|key| validator.required(scale, key));
    let selector = scale
        .get("labelSelectorPath")
        .filter(|path| path.as_str() != Some(""));
    for (node, parents) in [
        (wanted, &[".spec."][..]),
        (actual, &[".status."]),
        (selector, &[".spec.", ".status."]),
    ] {
        let help = format!("start it with {}", listed(parents, "or"));
        validator.check_syntax(
            node,
            "a path that the scale subresource may use",
            |path| parents.iter().any(|parent| path.starts_with(parent)),
            &help,
        );
    }
}

fn check_selectable_fields(fields: &[Node], root: &Node, validator: &mut Validator) {
    validator.distinct(
        fields.iter().filter_map(|field| field.get("jsonPath")),
        "selectable field",
    );
    for field in fields {
        let path = validator.required(field, "jsonPath");
        let is_selectable = |path: &str| {
            let schema = at_path(root, path).filter(|_| !path.starts_with(".metadata"));
            schema.is_some_and(|declared| {
                declared.unknown
                    || matches!(
                        declared.str_at("type"),
                        Some("string" | "boolean" | "integer")
                    )
            })
        };
        validator.check_syntax(
            path,
            "a string, boolean or integer field outside `metadata`",
            is_selectable,
            "name such a field of the schema",
        );
    }
    if let Some(extra) = fields.get(MOST_SELECTABLE_FIELDS) {
        validator.refuse(
            extra,
            "a version may have at most 8 selectable fields",
            "remove some",
        );
    }
}
