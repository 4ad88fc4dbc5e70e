//! Reads the objects in a file of `resources` as kustomize does.

use super::BuildError;
use super::documents::is_blank;
use super::field_spec::rewrite_children;
use super::scalars::{as_string, date_as_time, word_as_string};
use crate::load::File;
use crate::model::Object;
use crate::yaml::{Node, Style};

/// Gives an object of `file` as kustomize reads it. kustomize unpacks lists, and takes each
/// annotation as the text that is written.
pub fn as_read(file: &File, written: &Object) -> Object {
    let mut object = Object {
        in_list: false,
        ..written.clone()
    };
    let as_text = |scalar: &Node| {
        if scalar.text().is_some() && date_as_time(scalar).is_none() {
            return None;
        }
        let is_plain = scalar.style == Style::Plain && !scalar.is_collection();
        let text = file.source.text.get(scalar.span.range());
        // The text of a value may also be an anchor or an alias.
        match text.filter(|text| is_plain && !text.starts_with(['&', '*'])) {
            Some(text) => Some(Node::string(text, scalar.span)),
            None => as_string(scalar),
        }
    };
    let annotations = object.node.at("metadata.annotations");
    if let Some(annotations) = annotations.and_then(|map| rewrite_children(map, as_text))
        && let Some(metadata) = object.node.entry_mut("metadata")
    {
        metadata.set(annotations);
    }
    let as_printed = &mut |scalar: &Node| word_as_string(scalar).or_else(|| date_as_time(scalar));
    if let Some(node) = object.node.rewrite(as_printed) {
        object.node = node;
    }
    object
}

/// Finds the first thing in the file that kustomize refuses.
pub fn resource_error(file: &File) -> Option<BuildError> {
    let content = file.content();
    if let Some((_, repeat)) = content.repeated_keys.first() {
        return Some(BuildError::invalid(
            *repeat,
            "this key is repeated",
            "remove one of the two",
        ));
    }
    content
        .objects
        .iter()
        .find_map(|object| identity_error(object).or_else(|| key_error(file, object)))
}

/// Finds an object without a kind or a name. An autoscaler is left to the rules that check it.
fn identity_error(object: &Object) -> Option<BuildError> {
    let node = &object.node;
    let is_list = object.kind_name().ends_with("List");
    let is_nameless = node.is_blank_at("kind") || (node.is_blank_at("metadata.name") && !is_list);
    if !is_nameless || is_blank(node) || object.kind.is_validated() || object.near_miss().is_some()
    {
        return None;
    }
    Some(BuildError::invalid(
        node.children()
            .first()
            .map_or(node.span, |field| field.key_span),
        "this resource lacks `kind` or `metadata.name`",
        "add them, or take the file out of `resources`",
    ))
}

/// Finds a key of a ConfigMap that is a number, such as a port. kubectl turns it into a string, but
/// kustomize cannot print it.
fn key_error(file: &File, object: &Object) -> Option<BuildError> {
    let data = object
        .node
        .get("data")
        .filter(|_| object.kind_name() == "ConfigMap")?;
    let is_number = |entry: &&Node| {
        let written = file.source.text.get(entry.key_span.range());
        written.is_some_and(|key| key.parse::<i64>().is_ok())
    };
    let entry = data.entries().find(is_number)?;
    Some(BuildError::invalid(
        entry.key_span,
        "this key is not a string",
        "put it in quotes",
    ))
}
