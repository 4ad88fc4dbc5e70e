//! `spec.versions`, apart from the schemas.

use super::{NAME_SYNTAX, structural};
use crate::model::names::is_lettered_label;
use crate::rules::prelude::*;
use crate::rules::shared::demands::Demands;

const MOST_SELECTABLE_FIELDS: usize = 8;

pub fn check(list: &Node, demands: &mut Demands) {
    let versions = list.items();
    demands.distinct(versions.iter().filter_map(|it| it.get("name")), "version");
    let is_known = versions.iter().all(|it| it.get("storage").is_none_or(|flag| !flag.unknown));
    if is_known && versions.iter().filter(|it| it.is_true_at("storage")).count() != 1 {
        demands.refuse(
            list,
            "exactly one version must be the storage version",
            "set `storage: true` on one version",
        );
    }
    versions.iter().for_each(|it| version(it, demands));
}

fn version(version: &Node, demands: &mut Demands) {
    let name = demands.required(version, "name");
    demands.shaped(name, "a version", is_lettered_label, NAME_SYNTAX);
    if let Some(warning) = version.get("deprecationWarning") {
        if version.get("deprecated").is_none_or(|it| it.as_bool() == Some(false)) {
            demands.refuse(warning, "only a deprecated version takes a warning", "add `deprecated: true`");
        }
        let is_one_line = |it: &str| (1..=256).contains(&it.len()) && !it.contains(char::is_control);
        demands.shaped(Some(warning), "one line of at most 256 characters", is_one_line, "shorten it");
    }
    version.items_at("additionalPrinterColumns").iter().for_each(|it| column(it, demands));
    version.at("subresources.scale").into_iter().for_each(|it| scale(it, demands));
    if let Some(root) =
        demands.required(version, "schema").and_then(|it| demands.required(it, "openAPIV3Schema"))
    {
        structural::check(root, version.at("subresources.status").is_some(), demands);
        selectable_fields(version.items_at("selectableFields"), root, demands);
    }
}

fn column(column: &Node, demands: &mut Demands) {
    let [_, kind, path] = ["name", "type", "jsonPath"].map(|key| demands.required(column, key));
    demands.among(kind, &["integer", "number", "string", "boolean", "date"]);
    let format = column.get("format").filter(|it| it.as_str() != Some(""));
    demands.among(format, &["int32", "int64", "float", "double", "byte", "date", "date-time", "password"]);
    demands.shaped(path, "a JSON path", |it| it.starts_with('.'), "start it with `.`");
}

fn scale(scale: &Node, demands: &mut Demands) {
    let [wanted, actual] = ["specReplicasPath", "statusReplicasPath"].map(|key| demands.required(scale, key));
    let selector = scale.get("labelSelectorPath").filter(|it| it.as_str() != Some(""));
    for (node, parents) in
        [(wanted, &[".spec."][..]), (actual, &[".status."]), (selector, &[".spec.", ".status."])]
    {
        let help = format!("start it with {}", listed(parents, "or"));
        demands.shaped(
            node,
            "a path that the scale subresource may use",
            |it| parents.iter().any(|parent| it.starts_with(parent)),
            &help,
        );
    }
}

fn selectable_fields(fields: &[Node], root: &Node, demands: &mut Demands) {
    demands.distinct(fields.iter().filter_map(|it| it.get("jsonPath")), "selectable field");
    for field in fields {
        let path = demands.required(field, "jsonPath");
        let is_selectable = |path: &str| {
            let schema = structural::at_path(root, path).filter(|_| !path.starts_with(".metadata"));
            schema.is_some_and(|it| {
                it.unknown || matches!(it.str_at("type"), Some("string" | "boolean" | "integer"))
            })
        };
        demands.shaped(
            path,
            "a string, boolean or integer field outside `metadata`",
            is_selectable,
            "name such a field of the schema",
        );
    }
    if let Some(extra) = fields.get(MOST_SELECTABLE_FIELDS) {
        demands.refuse(extra, "a version may have at most 8 selectable fields", "remove some");
    }
}
