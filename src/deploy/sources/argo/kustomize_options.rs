//! Turns the `kustomize` options of an Argo CD source into the fields of a kustomization that do
//! the same.

use serde_json::json;

use super::environment::BuildEnvironment;
use crate::yaml::{Node, Value, is_placeholder};

/// In place of an image's name, tag or digest, this keeps what the kustomization has.
const KEEP: &str = "*";

pub fn fields(environment: BuildEnvironment) -> Vec<Node> {
    let Some(options) = environment.source.get("kustomize") else {
        return Vec::new();
    };
    let field = |option: &Node| match option.key.as_str() {
        "commonLabels" if options.is_true_at("labelWithoutSelector") => {
            let templates = options.is_true_at("labelIncludeTemplates");
            let mut entry = Node::from_json(&json!({"includeTemplates": templates}), option.span);
            entry.set(environment.expand(option).under("pairs"));
            Some(list("labels", [entry], option))
        }
        "commonLabels" => Some(environment.expand(option)),
        "commonAnnotations" if options.is_true_at("commonAnnotationsEnvsubst") => {
            Some(environment.expand(option))
        }
        "images" => {
            let expanded = environment.expand(option);
            Some(list(
                "images",
                expanded.items().iter().filter_map(image),
                option,
            ))
        }
        "replicas" => Some(list("replicas", option.items().iter().map(replica), option)),
        "namespace" | "namePrefix" | "nameSuffix" | "commonAnnotations" | "patches"
        | "components" => Some(option.clone()),
        _ => None,
    };
    options.entries().filter_map(field).collect()
}

fn list(key: &str, items: impl IntoIterator<Item = Node>, option: &Node) -> Node {
    Node::derived(Value::List(items.into_iter().collect()), option.span).under(key)
}

/// Argo CD takes a count in quotes too, and writes it as a number.
fn replica(entry: &Node) -> Node {
    let mut entry = entry.clone();
    if let Some(count) = entry.entry_mut("count")
        && let Some(number) = count.as_str().and_then(|text| text.parse().ok())
    {
        count.assign(Node::derived(Value::Int(number), count.span));
    }
    entry
}

/// Turns `[old=]new[:tag][@digest]` into an entry of a kustomization's `images`.
fn image(written: &Node) -> Option<Node> {
    let text = written.text()?;
    let (old, new) = text.split_once('=').unzip();
    let new = new.unwrap_or(text);
    let (tagged, digest) = new.split_once('@').unzip();
    let tagged = tagged.unwrap_or(new);
    let with_tag = tagged
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'));
    let (name, tag) = with_tag.unzip();
    let name = name.unwrap_or(tagged);

    let mut entry = Node::empty_map(written.span);
    let parts = [
        ("name", old.or(Some(name))),
        ("newName", Some(name)),
        ("newTag", tag),
        ("digest", digest),
    ];
    let keeps_version = [tag, digest].contains(&Some(KEEP));
    for (key, part) in parts {
        let node = match part {
            Some(KEEP) => continue,
            None if keeps_version => continue,
            None => Node::derived(Value::Null, written.span),
            Some(text) => Node {
                unknown: is_placeholder(text),
                ..Node::string(text, written.span)
            },
        };
        entry.set(node.under(key));
    }
    Some(entry)
}
