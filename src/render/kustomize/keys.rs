//! Checks the keys of a kustomization, and normalizes their spelling, since kustomize reads them in
//! any letter case.

use super::BuildError;
use super::shape::{KUSTOMIZATION, Shape};
use crate::suggest::nearest;
use crate::yaml::{Node, Value};

/// Gives each key below `node` its documented spelling.
pub fn normalize(node: &mut Node, shape: Shape) {
    if let Some(normalized) = normalized(node, shape) {
        *node = normalized;
    }
}

/// Gives `None` if every key already has its documented spelling.
fn normalized(node: &Node, shape: Shape) -> Option<Node> {
    let mut copy = None;
    for (index, child) in node.children().iter().enumerate() {
        let (key, inner) = match shape {
            Shape::List(item) => (child.key.as_str(), *item),
            _ => match shape.field(&child.key) {
                Some(field) => field,
                None => continue,
            },
        };
        let changed =
            normalized(child, inner).or_else(|| (child.key != key).then(|| child.clone()));
        if let Some(changed) = changed {
            copy.get_or_insert_with(|| node.clone()).children_mut()[index] = changed.under(key);
        }
    }
    copy
}

/// Gives the top-level key that `key` is a misspelling of.
pub fn misspelt(key: &str) -> Option<&'static str> {
    match KUSTOMIZATION.field(key) {
        Some(_) => None,
        None => nearest(key, KUSTOMIZATION.fields().map(|(known, _)| known)),
    }
}

/// Finds what kustomize refuses in the text of a kustomization, other than a misspelt top-level key.
pub fn refusals(kustomization: &Node) -> Vec<BuildError> {
    let mut errors = Vec::new();
    let api_version = kustomization.str_at("apiVersion").unwrap_or_default();
    // A manifest that only has the name of a kustomization, as Flux's often do, is not built.
    let is_manifest = kustomization.get("spec").is_some() && !api_version.starts_with(GROUP);
    if is_manifest {
        return errors;
    }
    errors.extend(header_error(kustomization));
    if let Some(version) = kustomization.at("openapi.version")
        && version
            .as_str()
            .is_some_and(|text| !matches!(text, "" | "v1.21.2"))
    {
        let help = "remove `version`, or name a file with `path`";
        errors.push(BuildError::invalid(
            version.span,
            "this schema is not built in",
            help,
        ));
    }
    for field in kustomization.children() {
        match KUSTOMIZATION.field(&field.key) {
            Some((key, shape)) => check(field, key, shape, &mut errors),
            None if misspelt(&field.key).is_none() => {
                errors.push(unknown_key(field, KUSTOMIZATION))
            }
            None => {}
        }
    }
    errors
}

const GROUP: &str = "kustomize.config.k8s.io/";

fn header_error(kustomization: &Node) -> Option<BuildError> {
    let written = |key| {
        let field = kustomization.get(key)?;
        Some((field, field.as_str().filter(|text| !text.is_empty())?))
    };
    let (version, help) = match written("kind") {
        None | Some((_, "Kustomization")) => ("v1beta1", "write `kustomize.config.k8s.io/v1beta1`"),
        Some((_, "Component")) => ("v1alpha1", "write `kustomize.config.k8s.io/v1alpha1`"),
        Some((kind, _)) => {
            let help = "write `Kustomization` or `Component`";
            return Some(BuildError::invalid(
                kind.head(),
                "kustomize has no such kind",
                help,
            ));
        }
    };
    if let Some((field, text)) = written("apiVersion")
        && text.strip_prefix(GROUP) != Some(version)
    {
        return Some(BuildError::invalid(
            field.head(),
            "this is not the kind's API version",
            help,
        ));
    }
    let is_content = |field: &Node| {
        !matches!(field.key.as_str(), "apiVersion" | "kind") && field.as_str() != Some("")
    };
    (!kustomization.entries().any(is_content)).then(|| {
        let start = kustomization.children().first().map(|first| first.key_span);
        BuildError::invalid(
            start.unwrap_or(kustomization.span),
            "the kustomization is empty",
            "write `resources: []` if it is meant to build nothing",
        )
    })
}

/// Gives the error in `sortOptions`, which kustomize looks at only in the root.
pub fn sort_error(kustomization: &Node) -> Option<BuildError> {
    let options = kustomization
        .get("sortOptions")
        .filter(|options| !options.holds_unknown())?;
    let help = match options.str_at("order") {
        Some("legacy") => return None,
        Some("fifo") if options.get("legacySortOptions").is_none() => return None,
        Some("fifo") => "remove `legacySortOptions`, or set `order: legacy`",
        _ => "set `order` to `legacy` or `fifo`",
    };
    Some(BuildError::invalid(
        options.head(),
        "these options give no order",
        help,
    ))
}

/// Finds the keys and values below `node` that do not fit `shape`. Messages call the node `name`.
pub fn check(node: &Node, name: &str, shape: Shape, errors: &mut Vec<BuildError>) {
    let needed = match (shape, &node.value) {
        _ if node.unknown => return,
        (Shape::Any, _)
        | (_, Value::Null)
        | (Shape::Text, Value::Str(_))
        | (Shape::Integer, Value::Int(_))
        | (Shape::Flag, Value::Bool(..)) => return,
        (Shape::List(_), Value::List(children)) | (Shape::TextMap, Value::Map(children)) => {
            let inner = if let Shape::List(item) = shape {
                *item
            } else {
                Shape::Text
            };
            // Until version 5, kustomize took a bare path under `patches` too.
            let is_old_patch = |child: &&Node| name == "patches" && child.text().is_some();
            for child in children.iter().filter(|child| !is_old_patch(child)) {
                check(child, name, inner, errors);
            }
            return;
        }
        (Shape::Fields(_) | Shape::Open(_), Value::Map(fields)) => {
            for field in fields.iter() {
                match shape.field(&field.key) {
                    Some((key, inner)) => check(field, key, inner, errors),
                    None if matches!(shape, Shape::Open(_)) => {}
                    None => errors.push(unknown_key(field, shape)),
                }
            }
            return;
        }
        (Shape::Text, _) => "a string",
        (Shape::Integer, _) => "an integer",
        (Shape::Flag, _) => "a boolean",
        (Shape::List(_), _) => "a list",
        (Shape::TextMap | Shape::Fields(_) | Shape::Open(_), _) => "a map",
    };
    let help = match shape {
        Shape::Text if !node.is_collection() => "put it in quotes".into(),
        _ => format!("write {needed}"),
    };
    let message = format!(
        "`{name}` needs {needed} here, and this is {}",
        node.type_name()
    );
    errors.push(BuildError::invalid(node.head(), message, help));
}

fn unknown_key(field: &Node, shape: Shape) -> BuildError {
    let help = match nearest(&field.key, shape.fields().map(|(known, _)| known)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "remove it, or check its indentation".into(),
    };
    BuildError::invalid(field.key_span, "kustomize takes no such key here", help)
}

const LIST_FIELDS: [&str; 16] = [
    "resources",
    "bases",
    "components",
    "crds",
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "images",
    "replicas",
    "replacements",
    "labels",
    "configMapGenerator",
    "secretGenerator",
    "helmCharts",
    "generators",
    "transformers",
];

/// Finds a value that kustomize refuses because of its type, and gives it with a message.
pub fn wrong_type(kustomization: &Node) -> Option<(&Node, String)> {
    if !kustomization.is_map() && !kustomization.unknown {
        return Some((
            kustomization,
            format!(
                "a kustomization is a map, and this is {}",
                kustomization.type_name()
            ),
        ));
    }
    let needs_list = |field: &&Node| {
        LIST_FIELDS
            .iter()
            .any(|key| key.eq_ignore_ascii_case(&field.key))
    };
    let field = kustomization
        .entries()
        .filter(needs_list)
        .find(|field| !field.is_list() && !field.unknown)?;
    Some((
        field,
        format!(
            "`{}` takes a list, and this is {}",
            field.key,
            field.type_name()
        ),
    ))
}
