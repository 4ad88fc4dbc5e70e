//! Ends the name of a generated object in a hash of its content.

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

use super::field_spec::in_place_of;
use super::scalars::go_json;
use crate::model::Object;
use crate::yaml::Node;

/// Adds the hash to the object's name. If not all of the content has been read, as in any Secret,
/// the name becomes unknown.
pub fn add(object: &mut Object) {
    let old = object.name_node().clone();
    let new = match hash(object) {
        Some(hash) if !old.unknown => Node::string(format!("{}-{hash}", object.name()), old.span),
        _ => Node::unknown_at(old.span),
    };
    object.remember_id(old.span, None);
    if let Some(metadata) = object.node.entry_mut("metadata") {
        metadata.set(in_place_of(&old, new));
    }
}

fn hash(object: &Object) -> Option<String> {
    let is_masked = |node: &Node| node.is_masked() || node.children().iter().any(Node::is_masked);
    let data = object.node.get("data");
    if object.kind_name() != "ConfigMap" || object.uncertain || data.is_some_and(is_masked) {
        return None;
    }
    // kustomize means to hash the name too, but looks for it in the wrong place and finds none.
    let blank = Node::string("", object.origin());
    let data = data.filter(|data| !data.children().is_empty());
    let mut content = Node::empty_map(object.origin());
    content.set(data.unwrap_or(&blank).clone().under("data"));
    content.set(object.node.get("kind")?.clone());
    content.set(blank.under("name"));
    if let Some(binary) = object.node.get("binaryData") {
        content.set(binary.clone());
    }
    let digits = HEXLOWER.encode(&Sha256::digest(go_json(&content, false))[..5]);
    // kustomize avoids vowels, and digits that look like them, so that the hash spells no word.
    let avoiding_words = |digit| match digit {
        '0' => 'g',
        '1' => 'h',
        '3' => 'k',
        'a' => 'm',
        'e' => 't',
        other => other,
    };
    Some(digits.chars().map(avoiding_words).collect())
}
