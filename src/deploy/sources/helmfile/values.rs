//! Makes the layers of values that helmfile gives to Helm for one release, in Helm's order.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::environment::read_secrets;
use super::fields::{as_string, field, list_of, map_of};
use super::merge::{Nulls, merged};
use super::reader::{Reader, is_template};
use crate::load::Store;
use crate::render::helm::Layer;
use crate::render::helmfile::{TemplateData, is_open};
use crate::render::{Cause, Unrendered};
use crate::source::{FileId, paths};
use crate::yaml::{Node, Step, Value};

/// Matches a reference that helmfile looks up in a secret store, such as `ref+vault://path`.
static STORE_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"ref\+[A-Za-z0-9]+://").expect("the pattern is valid"));

pub fn layers(
    reader: &mut Reader,
    directory: &Path,
    release: &Node,
    data: &TemplateData,
) -> Vec<Layer> {
    let handler = release.get("missingFileHandler");
    let mut layers = Vec::new();
    for entry in release.items_at("values") {
        if entry.is_map() {
            layers.push(inline_layer(entry));
            continue;
        }
        let named = with_prefix(release, entry);
        match reader.find(directory, &named, handler) {
            Ok(found) => {
                for path in found {
                    let read = reader.load(&path, &named);
                    let read = read.and_then(|id| file_layers(reader, id, data));
                    layers.extend(read.unwrap_or_else(|why| vec![hidden(why)]));
                }
            }
            Err(why) => layers.push(hidden(why)),
        }
    }
    for entry in release.items_at("secrets") {
        for secrets in read_secrets(reader, directory, &with_prefix(release, entry), handler) {
            layers.push(secrets.map_or_else(hidden, Layer::Values));
        }
    }
    for entry in release.items_at("set") {
        layers.extend(set_layer(reader, directory, entry, true));
    }
    // Each entry of the deprecated `env` takes its value from a variable.
    for entry in release.items_at("env") {
        layers.push(set(entry, &Node::unknown_at(entry.head()), true));
    }
    for entry in release.items_at("setString") {
        layers.extend(set_layer(reader, directory, entry, false));
    }
    layers.extend(over_unknown_maps(reader.store, &layers));
    if let Some(argument) = release
        .items_at("args")
        .iter()
        .find(|arg| may_give_values(arg))
    {
        let why = Unrendered::new(Cause::HelmfileUnknown, argument.head());
        layers.push(hidden(
            why.because("values among Helm's arguments are not read"),
        ));
    }
    layers
}

/// Gives a last layer if one layer sets a key inside a value that an earlier one leaves unknown.
/// Helm's merging would make a known map of it, and fill that with the chart's defaults.
fn over_unknown_maps(store: &Store, layers: &[Layer]) -> Option<Layer> {
    let mut all: Option<Node> = None;
    for layer in layers {
        let mut maps: Vec<Node> = layer.maps(store).into_iter().cloned().collect();
        if let Layer::Set(path, value) = layer {
            maps.push(
                path.iter()
                    .rev()
                    .fold(value.clone(), |inner, step| match step {
                        Step::Key(key) => map_of(value.span, [(key.as_str(), inner)]),
                        Step::Index(_) => list_of(value.span, vec![inner]),
                    }),
            );
        }
        for map in maps {
            all = match all {
                Some(lower) => Some(merged(&lower, &map, Nulls::Replace)),
                None => Some(map).filter(Node::holds_unknown),
            };
        }
    }
    only_open_maps(&all?).map(Layer::Values)
}

/// Gives the keys that lead to open maps, each with an unknown value.
fn only_open_maps(node: &Node) -> Option<Node> {
    if is_open(node) {
        return Some(with_unknowns(node));
    }
    let entries: Vec<Node> = node.entries().filter_map(only_open_maps).collect();
    (!entries.is_empty()).then(|| Node {
        value: Value::Map(entries.into()),
        ..*node
    })
}

fn hidden(why: Unrendered) -> Layer {
    Layer::Hidden(why.into_change())
}

fn may_give_values(argument: &Node) -> bool {
    argument.text().is_none_or(|text| {
        ["--set", "--values", "-f"]
            .iter()
            .any(|flag| text.trim_start().starts_with(flag))
    })
}

fn with_prefix(release: &Node, path: &Node) -> Node {
    match (field(release, "valuesPathPrefix"), path.as_str()) {
        (Some(prefix), Some(text)) => match prefix.as_str() {
            Some(prefix) => Node::string(format!("{prefix}{text}"), path.span),
            None => Node::unknown_at(path.span),
        },
        _ => path.clone(),
    }
}

fn file_layers(
    reader: &mut Reader,
    id: FileId,
    data: &TemplateData,
) -> Result<Vec<Layer>, Unrendered> {
    let source = &reader.store.file(id).source;
    let is_plain = !is_template(&source.path) && !source.text.contains("ref+");
    let documents = reader.documents(id, data)?;
    if is_plain && documents.iter().all(Node::is_map) {
        return Ok(vec![Layer::File(id)]);
    }
    let documents = documents.iter().filter(|root| !root.is_null());
    Ok(documents.map(inline_layer).collect())
}

fn inline_layer(root: &Node) -> Layer {
    let values = with_unknowns(root);
    if values.unknown {
        return Layer::hidden(Cause::HelmfileUnknown, root.head());
    }
    Layer::of_values(values)
}

/// Makes each reference to a secret store unknown, and each map that may have more keys than it
/// shows. A chart's defaults would otherwise stand in for those keys.
fn with_unknowns(node: &Node) -> Node {
    let is_reference = |text: &str| text.contains("ref+") && STORE_REFERENCE.is_match(text);
    if is_open(node) || node.text().is_some_and(is_reference) {
        return Node {
            key: node.key,
            key_span: node.key_span,
            ..Node::unknown_at(node.head())
        };
    }
    let mut node = node.clone();
    for child in node.children_mut() {
        *child = with_unknowns(child);
    }
    node
}

/// Makes the layer for an entry of `set` or `setString`. helmfile leaves out one with no value.
fn set_layer(reader: &mut Reader, directory: &Path, entry: &Node, is_typed: bool) -> Option<Layer> {
    let store = reader.store;
    let as_argument = |value: &Node| with_unknowns(&as_string(store, value));
    if let Some(value) = field(entry, "value") {
        return Some(set(entry, &as_argument(value), is_typed));
    }
    if let Some(named) = field(entry, "file").filter(|_| is_typed) {
        let path = named.as_str().map(|path| paths::resolve(directory, path));
        let value = match path.map(|path| reader.load(&path, named)) {
            Some(Ok(id)) => {
                let escaped = store.file(id).source.text.replace('\\', "\\\\");
                Node::string(escaped, named.span)
            }
            _ => Node::unknown_at(named.span),
        };
        return Some(set(entry, &value, false));
    }
    let list = entry
        .get("values")
        .filter(|list| !list.items().is_empty())?;
    let mut items = Vec::new();
    let mut path = Vec::new();
    for item in list.items() {
        match set(entry, &as_argument(item), is_typed) {
            Layer::Set(steps, typed) => {
                path = steps;
                items.push(typed);
            }
            other => return Some(other),
        }
    }
    let value = match list.unknown {
        true => list.clone(),
        false => list_of(list.head(), items),
    };
    Some(Layer::Set(path, value))
}

fn set(entry: &Node, value: &Node, is_typed: bool) -> Layer {
    let Some(name) = entry.str_at("name") else {
        return Layer::hidden(Cause::HelmfileUnknown, entry.head());
    };
    // helmfile escapes braces, so a value that starts with one is a string, and no list.
    match value.as_str().filter(|text| text.starts_with('{')) {
        Some(text) => Layer::set(
            name,
            &Node::string(format!("\\{text}"), value.span),
            is_typed,
        ),
        None => Layer::set(name, value, is_typed),
    }
}
