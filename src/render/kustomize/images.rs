//! Applies `images`, which changes the name, tag or digest of container images.

use crate::model::{Kind, Object};
use crate::yaml::Node;

pub fn apply(object: &mut Object, entry: &Node) {
    if object.kind != Kind::Crd
        && let Some(node) = retag(&object.node, entry)
    {
        object.node = node;
    }
}

/// Gives each name by which an entry of `images` can select an image below `node`.
pub fn names_in(node: &Node) -> Vec<&str> {
    if !holds_containers(node) {
        return node
            .children()
            .iter()
            .filter(|child| child.is_collection())
            .flat_map(names_in)
            .collect();
    }
    let images = node
        .children()
        .iter()
        .filter_map(|container| container.get("image")?.text());
    images
        .map(Image::parse)
        .flat_map(|image| [image.name, image.tagged])
        .collect()
}

/// Tells whether `node` is a list of containers. kustomize finds such lists at any depth, in any
/// kind.
fn holds_containers(node: &Node) -> bool {
    node.is_list() && (node.key == "containers" || node.key == "initContainers")
}

struct Image<'a> {
    name: &'a str,
    tag: &'a str,
    /// The name together with its tag, without the digest.
    tagged: &'a str,
    digest: &'a str,
}

impl Image<'_> {
    fn parse(written: &str) -> Image<'_> {
        let (tagged, digest) = written.split_once('@').unwrap_or((written, ""));
        let (name, tag) = tagged
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains('/'))
            .unwrap_or((tagged, ""));
        Image {
            name,
            tag,
            tagged,
            digest,
        }
    }
}

/// Gives a copy of `node` with the images that `entry` selects changed, or `None` if it selects
/// none.
fn retag(node: &Node, entry: &Node) -> Option<Node> {
    let mut copy = None;
    for (index, child) in node
        .children()
        .iter()
        .enumerate()
        .filter(|(_, child)| child.is_collection())
    {
        if !holds_containers(node) {
            if let Some(changed) = retag(child, entry) {
                copy.get_or_insert_with(|| node.clone()).children_mut()[index] = changed;
            }
        } else if let Some(image) = child.get("image").and_then(|image| new_image(image, entry)) {
            copy.get_or_insert_with(|| node.clone()).children_mut()[index]
                .set(image.under("image"));
        }
    }
    copy
}

fn new_image(image: &Node, entry: &Node) -> Option<Node> {
    let Image {
        name,
        tag,
        tagged,
        digest,
    } = Image::parse(image.text()?);
    if ![name, tagged].contains(&entry.get("name")?.text()?) {
        return None;
    }
    let given = |key| {
        entry
            .get(key)
            .and_then(Node::scalar_text)
            .filter(|text| !text.is_empty())
    };
    let (tag, digest) = match (given("newTag"), given("digest"), given("tagSuffix")) {
        (None, None, Some(suffix)) => (format!("{tag}{suffix}"), String::new()),
        (None, None, None) => (tag.into(), digest.into()),
        (tag, digest, _) => (
            tag.unwrap_or_default().into(),
            digest.unwrap_or_default().into(),
        ),
    };
    let part = |separator, text: String| {
        if text.is_empty() {
            text
        } else {
            format!("{separator}{text}")
        }
    };
    let text = format!(
        "{}{}{}",
        given("newName").unwrap_or(name.into()),
        part(':', tag),
        part('@', digest)
    );
    Some(Node {
        unknown: crate::yaml::is_placeholder(&text),
        ..Node::string(text, entry.head())
    })
}
