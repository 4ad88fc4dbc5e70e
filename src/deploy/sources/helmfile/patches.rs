//! Turns a release's patches and transformers into a kustomization, which is what helmfile does
//! with them too.

use std::path::Path;

use super::fields::{field, list_of, map_of};
use super::merge::{Nulls, merged};
use super::reader::Reader;
use crate::render::Unrendered;
use crate::render::helm::Layer;
use crate::render::helmfile::TemplateData;
use crate::yaml::Node;

const LISTS: [&str; 3] = ["strategicMergePatches", "jsonPatches", "transformers"];

/// Gives the kustomization that changes the chart's output, or `None` if nothing does.
pub fn kustomization(
    reader: &mut Reader,
    directory: &Path,
    release: &Node,
    mut data: TemplateData,
    layers: &[Layer],
) -> Option<Node> {
    let at = release.head();
    let mut patches = Vec::new();
    let mut transformers = Vec::new();
    // The template of a patch sees the release's values too.
    if LISTS.iter().any(|key| release.get(key).is_some()) {
        for values in layers.iter().flat_map(|layer| layer.maps(reader.store)) {
            data.values = merged(&data.values, values, Nulls::Keep);
        }
    }
    for key in LISTS {
        for entry in release.items_at(key) {
            let documents = documents_of(reader, directory, release, entry, &data);
            let documents = documents.unwrap_or_else(|why| {
                reader.unread.push(why.into_change());
                vec![Node::unknown_at(entry.head())]
            });
            for document in documents.into_iter().filter(|root| !root.is_null()) {
                match key {
                    _ if !document.is_map() => transformers.push(opaque_step(entry)),
                    "strategicMergePatches" => patches.push(with_target(document)),
                    "jsonPatches" => patches.push(document),
                    _ => transformers.push(document),
                }
            }
        }
    }
    let names_renderer = |argument: &&Node| {
        let text = argument.text();
        text.is_some_and(|text| text.starts_with("--post-renderer"))
    };
    let in_arguments = release.items_at("args").iter().find(names_renderer);
    let program = field(release, "postRenderer").or(in_arguments);
    transformers.extend(program.map(opaque_step));
    let namespace = field(release, "forceNamespace");
    if patches.is_empty() && transformers.is_empty() && namespace.is_none() {
        return None;
    }
    let steps = [
        ("patches", list_of(at, patches)),
        ("transformers", list_of(at, transformers)),
    ];
    let mut kustomization = map_of(at, steps);
    if let Some(namespace) = namespace {
        kustomization.set(namespace.clone().under("namespace"));
    }
    Some(kustomization)
}

fn documents_of(
    reader: &mut Reader,
    directory: &Path,
    release: &Node,
    entry: &Node,
    data: &TemplateData,
) -> Result<Vec<Node>, Unrendered> {
    if entry.is_collection() || entry.unknown {
        return Ok(vec![entry.clone()]);
    }
    let mut documents = Vec::new();
    for path in reader.find(directory, entry, release.get("missingFileHandler"))? {
        let id = reader.load(&path, entry)?;
        documents.extend(reader.documents(id, data)?);
    }
    Ok(documents)
}

/// Makes a patch select its object by kind and name alone. helmfile patches what the chart prints,
/// which often lacks the namespace that the release gives to it later.
fn with_target(patch: Node) -> Node {
    let at = patch.head();
    let mut entry = map_of(at, [("patch", patch.clone())]);
    if let Some((kind, name)) = patch.get("kind").zip(patch.at("metadata.name")) {
        let target = map_of(at, [("kind", kind.clone()), ("name", name.clone())]);
        entry.set(target.under("target"));
    }
    entry
}

/// Makes a transformer that is no built-in one, and so may change any object in any way.
fn opaque_step(cause: &Node) -> Node {
    Node::empty_map(cause.head())
}
