//! Runs `configMapGenerator` and `secretGenerator`, so that patches and replacements find the
//! objects that these make.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustc_hash::FxHashSet;
use serde_json::json;

use super::accumulation::Accumulation;
use super::documents::documents_at;
use super::object_index::SearchKey;
use super::{BuildError, helm_chart, identity};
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

/// Adds the object that `entry` generates. With the behavior `merge` or `replace`, it changes an
/// existing object instead. `shared_options` are the kustomization's `generatorOptions`.
pub fn apply(
    store: &Store,
    directory: &Path,
    kind: &str,
    entry: &Node,
    shared_options: Option<&Node>,
    all: &mut Accumulation,
) {
    let Some(name) = entry.get("name") else {
        let error = BuildError::invalid(entry.head(), "this generator has no `name`", "add one");
        return all.errors.push(error);
    };
    let data = data(store, directory, kind, entry, all);
    let mut node = Node::from_json(&json!({"apiVersion": "v1", "kind": kind}), entry.span);
    let mut metadata = Node::empty_map(entry.span).under("metadata");
    for field in [Some(name), entry.get("namespace")].into_iter().flatten() {
        metadata.set(field.clone());
    }
    node.set(metadata);
    let generated = Object {
        is_generated: true,
        needs_hash: true,
        ..Object::new(node)
    };
    let namesakes = all.select(
        || Some(SearchKey::id(generated.name(), generated.namespace())),
        |object| identity::has_id_of(object, &generated),
    );
    let behavior = entry.str_at("behavior").unwrap_or_default();
    let changes_existing = matches!(behavior, "merge" | "replace");
    let described = generated.describe();
    let error = match (namesakes.len(), changes_existing) {
        (0, false) | (1, true) => None,
        (0, true) => Some(BuildProblem::NoTarget(described).at(name.span)),
        (_, true) => Some(BuildError::misfit(
            name.span,
            format!("several objects are or were {described}"),
            "use the name that one of them has by now",
        )),
        (_, false) => Some(BuildError::misfit(
            name.span,
            format!("{described} already exists"),
            "set `behavior` to `merge` or `replace`",
        )),
    };
    if error.is_some() && all.is_certain() && !name.unknown {
        all.errors.extend(error);
    }
    let options = [shared_options, entry.get("options")];
    match namesakes.first() {
        Some(&position) => all.edit(position, |object| {
            fill(object, data, behavior == "merge", options);
        }),
        None if changes_existing => {}
        None => {
            let mut object = generated;
            fill(&mut object, data, false, options);
            all.objects.push(object);
        }
    }
}

/// Gives `object` the data, the labels and the annotations of a generator.
fn fill(object: &mut Object, data: Node, keeps_data: bool, options: [Option<&Node>; 2]) {
    match object.node.entry_mut("data") {
        Some(old) if keeps_data && old.unknown => {}
        Some(old) if keeps_data && old.is_map() && data.is_map() => old.set_all(data.children()),
        _ => object.node.set(data),
    }
    for options in options.into_iter().flatten() {
        object.needs_hash &= !options.is_true_at("disableNameSuffixHash");
        for key in ["labels", "annotations"] {
            if let Some(pairs) = options.get(key)
                && let Some(metadata) = object.node.entry_mut("metadata")
                && let Some(map) = metadata.map_under(key, pairs.head())
            {
                map.set_all(pairs.children());
            }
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

/// Runs an entry of `generators` if it is the long form of the built-in generators. Otherwise it
/// records why the entry gives no objects.
pub fn run_configs(store: &Store, directory: &Path, entry: &Node, all: &mut Accumulation) {
    let mut configs = documents_at(store, directory, entry);
    // A chart is rendered with those of `helmCharts`.
    if let Ok(configs) = &mut configs {
        configs.retain(|config| !helm_chart::is_long_form(config));
    }
    let built_in = |config| Some((built_in_kind(config)?, config));
    let generators = configs
        .as_ref()
        .ok()
        .and_then(|configs| configs.iter().map(built_in).collect::<Option<Vec<_>>>());
    let Some(generators) = generators else {
        return all.unrendered.push(why_not_run(entry, configs));
    };
    for ((key, kind), config) in generators {
        let mut entry = config.clone();
        for field in ["metadata.name", "metadata.namespace"] {
            if let Some(field) = config
                .at(field)
                .filter(|field| config.get(&field.key).is_none())
            {
                entry.set(field.clone());
            }
        }
        apply(store, directory, kind, &entry, None, all);
        all.generators.push(entry.under(key));
    }
}

/// Gives the row of `GENERATORS` that `config` is the long form of.
fn built_in_kind(config: &Node) -> Option<(&'static str, &'static str)> {
    let made = config.str_at("kind")?.strip_suffix("Generator")?;
    GENERATORS
        .into_iter()
        .find(|(_, kind)| *kind == made && config.str_at("apiVersion") == Some("builtin"))
}

fn why_not_run(entry: &Node, configs: Result<Vec<Node>, Unrendered>) -> Unrendered {
    let makes_data = |config: &Node| {
        config
            .str_at("kind")
            .is_some_and(|kind| DATA_GENERATORS.contains(&kind))
    };
    match configs {
        Ok(configs) if configs.iter().all(makes_data) => {
            Unrendered::new(Cause::DataPlugin, entry.span)
        }
        Err(why) if why.cause == Cause::Malformed => why,
        _ => Unrendered::new(Cause::Plugin, entry.span),
    }
}

/// Gives the `data` of the generated object. The content of `files` is unknown. So is all the data
/// of a Secret that has an env file, since a Secret's files are never opened.
fn data(store: &Store, directory: &Path, kind: &str, entry: &Node, all: &mut Accumulation) -> Node {
    let mut entries = Vec::new();
    let mut is_known = kind == "ConfigMap" || env_files(entry).next().is_none();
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
    for literal in literals(entry) {
        entries.push(match literal.as_str().filter(|_| kind == "Secret") {
            Some(text) => Node::string(STANDARD.encode(text), literal.span).under(&literal.key),
            None => literal,
        });
    }
    for named in entry.items_at("files") {
        let Some((key, path)) = file_source(named) else {
            continue;
        };
        existing(path, named);
        entries.push(Node::unknown_at(named.span).under(key));
    }
    all.unrendered.extend(unread);
    all.errors.extend(entry_error(entry, &entries));
    let mut data = if is_known {
        Node::empty_map(entry.span)
    } else {
        Node::unknown_at(entry.span)
    };
    data.edit_children(|children| *children = entries);
    data.under("data")
}

/// Finds a literal that is no `key=value`, or a key that `entries` have twice.
fn entry_error(generator: &Node, entries: &[Node]) -> Option<BuildError> {
    let has_no_key = |literal: &&Node| {
        let text = literal.as_str();
        text.is_some_and(|text| text.starts_with('=') || !text.contains('='))
    };
    if let Some(literal) = generator.items_at("literals").iter().find(has_no_key) {
        return Some(BuildError::invalid(
            literal.span,
            "this literal has no key",
            "write `key=value`",
        ));
    }
    let mut seen = FxHashSet::default();
    let repeated = entries.iter().find(|entry| !seen.insert(entry.key))?;
    Some(BuildError::invalid(
        generator.get("name")?.span,
        format!(
            "this generator has the key `{}` twice",
            repeated.key.as_str()
        ),
        "remove one, or override it in a second generator with `behavior: merge`",
    ))
}

/// Gives the value of each `KEY=value` line of an env file, under its key.
fn variables(text: &str, file: Span) -> impl Iterator<Item = Node> {
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |whole| {
        end += whole.len();
        let line = whole.trim_end_matches(['\r', '\n']);
        let pair =
            Some(line.trim_start()).filter(|pair| !pair.is_empty() && !pair.starts_with('#'))?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        if key.is_empty() {
            return None;
        }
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
