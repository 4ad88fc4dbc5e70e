//! Applies `images`, which changes the name, tag or digest of container images.

use std::sync::Arc;

use super::BuildError;
use super::field_spec::{FieldSpec, rewrite_children};
use super::image_name::{Image, holds_containers};
use super::selection::pattern_error;
use crate::go::GoPattern;
use crate::model::Object;
use crate::yaml::{Node, is_placeholder};

/// One entry of `images`.
pub struct ImageChange {
    entry: Node,
    /// kustomize takes the entry's name as a regular expression. This is `None` for the usual name,
    /// which has no special character but dots, and needs no compiling.
    pattern: Option<Arc<GoPattern>>,
    pub error: Option<BuildError>,
}

impl ImageChange {
    pub fn new(entry: &Node) -> ImageChange {
        let is_special = |character| "\\*+?()[]{}|^$".contains(character);
        let mut change = ImageChange {
            entry: entry.clone(),
            pattern: None,
            error: None,
        };
        if let Some(written) = entry.get("name")
            && let Some(name) = written.as_str().filter(|name| name.contains(is_special))
        {
            match GoPattern::of(&format!(r"^{name}(:[\w.{{}}-]*)?(@sha256:[\w.{{}}-]*)?$")) {
                Ok(pattern) => change.pattern = Some(pattern),
                Err(_) => change.error = Some(pattern_error(written.span)),
            }
        }
        change
    }

    /// Gives the name of the images that the entry selects, unless it is a regular expression.
    pub fn plain_name(&self) -> Option<&str> {
        self.entry
            .get("name")?
            .text()
            .filter(|_| self.pattern.is_none())
    }

    /// Changes the images of all containers, and then those in the fields of `specs`. As in
    /// kustomize, an image that is found both ways is changed twice, which doubles a `tagSuffix`.
    pub fn apply(&self, object: &mut Object, specs: &[FieldSpec]) {
        if object.kind_name() == "CustomResourceDefinition" {
            return;
        }
        if let Some(node) = self.in_containers(&object.node) {
            object.node = node;
        }
        for spec in specs {
            if spec.matches(object)
                && let Some(node) = spec.rewrite(&object.node, &mut |image| self.changed(image))
            {
                object.node = node;
            }
        }
    }

    fn in_containers(&self, node: &Node) -> Option<Node> {
        if !node.is_collection() {
            return None;
        }
        if !holds_containers(node) {
            return rewrite_children(node, |child| self.in_containers(child));
        }
        rewrite_children(node, |container| {
            let image = self.changed(container.entry("image")?)?;
            let mut container = container.clone();
            container.set(image.under("image"));
            Some(container)
        })
    }

    fn selects(&self, image: &str) -> bool {
        if let Some(pattern) = &self.pattern {
            return pattern.is_match(image) == Some(true);
        }
        let Some(name) = self.plain_name() else {
            return false;
        };
        let Some((start, rest)) = image.split_at_checked(name.len()) else {
            return false;
        };
        let is_absent_or_word = |part: &str, marker| {
            let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.{}-".contains(&byte);
            part.strip_prefix(marker)
                .map_or(part.is_empty(), |word: &str| word.bytes().all(is_allowed))
        };
        let (tag, digest) = rest.split_at(rest.find('@').unwrap_or(rest.len()));
        name.bytes()
            .zip(start.bytes())
            .all(|(wanted, actual)| wanted == actual || wanted == b'.')
            && is_absent_or_word(tag, ":")
            && is_absent_or_word(digest, "@sha256:")
    }

    /// Gives the new value of the field `image`, or `None` if it stays as it is.
    fn changed(&self, image: &Node) -> Option<Node> {
        let written = image.text().filter(|text| self.selects(text))?;
        let old = Image::parse(written);
        let given = |key| {
            self.entry
                .get(key)
                .and_then(Node::scalar_text)
                .filter(|text| !text.is_empty())
        };
        let (tag, digest) = match (given("newTag"), given("digest"), given("tagSuffix")) {
            (None, None, Some(suffix)) => (format!("{}{suffix}", old.tag).into(), "".into()),
            (None, None, None) => (old.tag.into(), old.digest.into()),
            (tag, digest, _) => (tag.unwrap_or_default(), digest.unwrap_or_default()),
        };
        let mut text = given("newName").unwrap_or(old.name.into()).into_owned();
        for (separator, part) in [(':', tag), ('@', digest)] {
            if !part.is_empty() {
                text.push(separator);
                text.push_str(&part);
            }
        }
        (text != written).then(|| Node {
            unknown: is_placeholder(&text),
            ..Node::string(text, self.entry.head())
        })
    }
}
