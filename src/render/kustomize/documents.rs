//! Reads the YAML that a kustomization names by a path, or holds inline.

use std::path::Path;

use crate::load::Store;
use crate::model::Object;
use crate::render::unrendered::find_fetched_file;
use crate::render::{Cause, Unrendered, load_parsed_file};
use crate::source::paths;
use crate::yaml::Node;

/// Tells whether `text` names a file, as opposed to being inline YAML or a URL.
pub fn is_path(text: &str) -> bool {
    !(text.contains(['\n', '{', '[']) || text.contains(": ") || text.contains("://"))
}

/// Gives the documents of the file that `source` names, or those that are written inline in
/// `source`. The items of a `List` count as documents.
pub fn documents_at(
    store: &Store,
    directory: &Path,
    source: &Node,
) -> Result<Vec<Node>, Unrendered> {
    let documents_in = |path: &Path| {
        load_parsed_file(store, path, source.span).map(|file| nodes_of(&file.content().objects))
    };
    let documents = match source.text() {
        None if source.is_collection() => Ok(vec![source.clone()]),
        None => Err(Unrendered::new(Cause::Malformed, source.head())
            .because("a path or a patch is needed here")),
        Some(text) if text.contains("://") && !text.contains(char::is_whitespace) => {
            find_fetched_file(store, text, source.span).and_then(|copy| documents_in(&copy))
        }
        Some(text) if !is_path(text) => inline_documents(store, source),
        Some(path) => documents_in(&paths::resolve(directory, path)),
    };
    documents.map_err(Unrendered::into_change)
}

/// Gives the documents that are written in the string `source`.
pub fn inline_documents(store: &Store, source: &Node) -> Result<Vec<Node>, Unrendered> {
    let roots = store.embedded(source).map_err(|error| {
        if source.unknown {
            // A placeholder may stand for what the text lacks.
            Unrendered::new(Cause::Placeholder, source.span).into_change()
        } else {
            Unrendered::from(&error).into_change()
        }
    })?;
    let mut objects = Vec::new();
    for root in &roots {
        Object::expand(root, &mut objects);
    }
    Ok(nodes_of(&objects))
}

fn nodes_of(objects: &[Object]) -> Vec<Node> {
    objects
        .iter()
        .filter(|object| !object.is_nested_list() && !is_blank(&object.node))
        .map(|object| object.node.clone())
        .collect()
}

/// Tells whether a document or a field is null, or an empty map or list.
pub fn is_blank(node: &Node) -> bool {
    node.is_null() || (node.is_collection() && node.children().is_empty())
}
