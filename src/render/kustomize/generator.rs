//! Runs `configMapGenerator` and `secretGenerator`, so that patches and replacements find the
//! objects that these make.

use std::path::Path;

use serde_json::json;

use super::accumulation::Accumulation;
use super::merge::merged;
use super::object_index::SearchKey;
use super::patch::documents_at;
use crate::load::Store;
use crate::model::Object;
use crate::render::build_error::BuildProblem;
use crate::render::{Cause, Unrendered, load_file};
use crate::source::{LoadError, Span, paths};
use crate::yaml::{Node, is_placeholder};

pub const GENERATORS: [(&str, &str); 2] = [
    ("configMapGenerator", "ConfigMap"),
    ("secretGenerator", "Secret"),
];

/// Gives the items of a generator that name a file of `KEY=value` lines.
pub fn env_files(entry: &Node) -> impl Iterator<Item = &Node> {
    entry.items_at("envs").iter().chain(entry.get("env"))
}

/// Gives the key and the path of an entry of `files`.
pub fn file_source(entry: &Node) -> Option<(&str, &str)> {
    let text = entry.as_str()?;
    Some(
        text.split_once('=')
            .unwrap_or((text.rsplit('/').next()?, text)),
    )
}

/// Gives the values of a generator's `literals`, each under its key.
pub fn literals(entry: &Node) -> impl Iterator<Item = Node> {
    entry.items_at("literals").iter().filter_map(|literal| {
        let (key, value) = literal.text()?.split_once('=')?;
        let unquoted = ['"', '\'']
            .iter()
            .find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
        Some(string(unquoted.unwrap_or(value), literal.span).under(key))
    })
}

fn string(text: &str, span: Span) -> Node {
    Node {
        unknown: is_placeholder(text),
        ..Node::string(text, span)
    }
}

/// Adds the object that `entry` generates. With the behavior `merge` or `replace`, it changes the
/// data of an existing object instead.
pub fn apply(store: &Store, directory: &Path, kind: &str, entry: &Node, all: &mut Accumulation) {
    let Some(name) = entry.get("name") else {
        return;
    };
    let data = data(store, directory, kind, entry, all);
    let behavior = entry
        .str_at("behavior")
        .filter(|behavior| matches!(*behavior, "merge" | "replace"));
    let Some(behavior) = behavior else {
        let mut node = Node::from_json(&json!({"apiVersion": "v1", "kind": kind}), entry.span);
        let mut metadata = Node::empty_map(entry.span).under("metadata");
        let options = ["options.labels", "options.annotations"].map(|path| entry.at(path));
        let fields = [Some(name), entry.get("namespace")]
            .into_iter()
            .chain(options);
        for field in fields.flatten() {
            metadata.set(field.clone());
        }
        node.set(metadata);
        node.set(data);
        return all.objects.push(Object {
            is_generated: true,
            ..Object::new(node)
        });
    };
    let namespace = entry.str_at("namespace").unwrap_or("default");
    let is_named = |object: &Object| {
        object.kind_name() == kind
            && object.ids().any(|(known_name, known_namespace)| {
                Some(known_name) == name.text() && known_namespace.unwrap_or("default") == namespace
            })
    };
    match all
        .select(
            || Some(SearchKey::id(name.text()?, Some(namespace))),
            is_named,
        )
        .first()
    {
        Some(&position) => {
            let object = &mut all.objects[position].node;
            let old = object
                .entry("data")
                .filter(|_| behavior == "merge" && !data.unknown);
            object.set(
                old.and_then(|old| merged(Some(old), &data, false))
                    .unwrap_or(data),
            );
        }
        None => {
            let target = format!("{kind} {}", name.text().unwrap_or_default());
            all.errors
                .push(BuildProblem::NoTarget(target).at(name.span));
        }
    }
}

/// The plugins of these kinds make only Secrets and ConfigMaps.
const DATA_GENERATORS: [&str; 4] = [
    "ksops",
    "SopsSecretGenerator",
    "SecretGenerator",
    "ConfigMapGenerator",
];

/// Tells why an entry of `generators` gives no objects.
pub fn plugin(store: &Store, directory: &Path, entry: &Node) -> Unrendered {
    let makes_data = |config: &Node| {
        config
            .str_at("kind")
            .is_some_and(|kind| DATA_GENERATORS.contains(&kind))
    };
    match documents_at(store, directory, entry) {
        Ok(configs) if configs.iter().all(makes_data) => {
            Unrendered::new(Cause::DataPlugin, entry.span)
        }
        Err(why) if why.cause == Cause::Malformed => why,
        _ => Unrendered::new(Cause::Plugin, entry.span),
    }
}

/// Gives the `data` of the generated object. The content of `files` is unknown, and so is all the
/// data of a Secret, whose files are never opened.
fn data(store: &Store, directory: &Path, kind: &str, entry: &Node, all: &mut Accumulation) -> Node {
    let mut entries = Vec::new();
    let mut is_known = kind == "ConfigMap";
    let mut existing = |path: &str, named_at: &Node| {
        let path = paths::resolve(directory, path);
        let error = if !store.may_read(&path, directory) {
            LoadError::Outside
        } else if store.file_system().has_file(&path) {
            return Some(path);
        } else {
            LoadError::Missing
        };
        let why = Unrendered::of_reference(store, &path, named_at.span, error);
        if why.cause == Cause::Missing {
            all.errors
                .push(BuildProblem::Missing(path).at(named_at.span));
        } else if why.cause == Cause::Outside {
            all.unrendered.push(why.into_change());
        }
        None
    };
    let mut unread = Vec::new();
    for named in env_files(entry) {
        let path = named.as_str().and_then(|path| existing(path, named));
        match path
            .filter(|_| is_known)
            .map(|path| load_file(store, &path, named.span))
        {
            Some(Ok(id)) => {
                entries.extend(variables(&store.file(id).source.text, Span::new(id, 0..0)))
            }
            Some(Err(why)) => {
                is_known = false;
                unread.push(why.into_change());
            }
            None => is_known = false,
        }
    }
    entries.extend(literals(entry));
    for named in entry.items_at("files") {
        let Some((key, path)) = file_source(named) else {
            continue;
        };
        existing(path, named);
        entries.push(Node::unknown_at(named.span).under(key));
    }
    all.unrendered.extend(unread);
    let mut data = if is_known {
        Node::empty_map(entry.span)
    } else {
        Node::unknown_at(entry.span)
    };
    data.edit_children(|children| *children = entries);
    data.under("data")
}

/// Gives the value of each `KEY=value` line of an env file, under its key.
fn variables(text: &str, file: Span) -> impl Iterator<Item = Node> {
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |whole| {
        end += whole.len();
        let line = whole.trim_end_matches(['\r', '\n']);
        let (key, value) = line
            .trim_start()
            .split_once('=')
            .filter(|(key, _)| !key.starts_with('#'))?;
        let line_end = end - (whole.len() - line.len());
        Some(
            string(
                value,
                Span::new(file.file, line_end - value.len()..line_end),
            )
            .under(key),
        )
    })
}
