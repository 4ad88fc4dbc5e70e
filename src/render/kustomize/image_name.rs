//! Finds the images of an object, and splits each into its name, tag and digest.

use crate::yaml::Node;

/// Gives each name by which an entry of `images` can select an image in a container or a volume
/// below `node`.
pub fn names_in(node: &Node) -> Vec<&str> {
    let path = match node.key.as_str() {
        _ if holds_containers(node) => "image",
        "volumes" if node.is_list() => "image.reference",
        _ => {
            let collections = node.children().iter().filter(|child| child.is_collection());
            return collections.flat_map(names_in).collect();
        }
    };
    let mut names = Vec::new();
    for written in node
        .children()
        .iter()
        .filter_map(|item| item.at(path)?.text())
    {
        let image = Image::parse(written);
        names.extend([image.name, image.tagged]);
        if !image.digest.is_empty() {
            names.push(written);
        }
    }
    names
}

/// Tells whether `node` is a list of containers. kustomize finds such lists at any depth, in any
/// kind.
pub fn holds_containers(node: &Node) -> bool {
    node.is_list() && (node.key == "containers" || node.key == "initContainers")
}

pub struct Image<'a> {
    pub name: &'a str,
    pub tag: &'a str,
    /// The name together with its tag, without the digest.
    tagged: &'a str,
    pub digest: &'a str,
}

impl Image<'_> {
    pub fn parse(written: &str) -> Image<'_> {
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
