//! Finds the settings in a custom resource from which its operator makes an autoscaler.
//!
//! No operator is known by name. Each chooses its own key, such as `autoscaler` or
//! `hpaSpec`, but they keep the name that the HPA or KEDA gives to the maximum.

use crate::model::{Object, is_built_in_group};
use crate::source::Span;
use crate::yaml::Node;

/// The key of such settings has one of these words, in any case. `Mentions` finds each of them.
const KEY_WORDS: [&str; 3] = ["autoscal", "hpaspec", "keda"];
const MAXIMUM_KEYS: [&str; 2] = ["maxReplicas", "maxReplicaCount"];

/// Gives the place of each key that holds such settings, unless they are switched off.
pub fn autoscaler_settings(object: &Object) -> Vec<Span> {
    let mut keys = Vec::new();
    // A pool of machines has the same settings, but they scale nodes.
    let is_of_nodes = ["Machine", "NodePool"]
        .iter()
        .any(|word| object.kind_name().contains(word));
    if !is_of_nodes
        && !is_built_in_group(object.group())
        && let Some(spec) = object.node.get("spec")
    {
        find_settings(spec, &mut keys);
    }
    keys
}

fn find_settings(node: &Node, keys: &mut Vec<Span>) {
    for child in node.children().iter().filter(|child| child.is_collection()) {
        let key = child.key.to_ascii_lowercase();
        if !KEY_WORDS.iter().any(|word| key.contains(word)) {
            find_settings(child, keys);
        } else if sets_maximum(child) {
            keys.push(child.key_span);
        }
    }
}

fn sets_maximum(settings: &Node) -> bool {
    let is_off = |key: &&str| settings.get(key).and_then(Node::as_bool) == Some(false);
    if ["enabled", "enable"].iter().any(is_off) {
        return false;
    }
    let mut maxima = MAXIMUM_KEYS.iter().filter_map(|key| settings.get(key));
    maxima.any(|count| count.unknown || count.as_int().is_some())
        || settings.children().iter().any(sets_maximum)
}
