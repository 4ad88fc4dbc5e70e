//! Compares trees by what they say, wherever they are written.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use super::node::Node;

impl Node {
    /// Tells whether both trees have the same keys and values, in the same order. A null is a value
    /// here, since it deletes a default of a chart.
    pub fn has_content_of(&self, other: &Node) -> bool {
        let form = |node: &Node| {
            let size = node.children().len();
            (node.key, node.unknown, discriminant(&node.value), size)
        };
        let mut pairs = self.children().iter().zip(other.children());
        form(self) == form(other)
            && self.scalar_text() == other.scalar_text()
            && pairs.all(|(own, theirs)| own.has_content_of(theirs))
    }
}

/// Lets a tree be the key of a map. Two keys are equal if their trees have the same content.
#[derive(Clone)]
pub struct ContentKey(pub Node);

impl PartialEq for ContentKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.has_content_of(&other.0)
    }
}

impl Eq for ContentKey {}

impl Hash for ContentKey {
    fn hash<State: Hasher>(&self, state: &mut State) {
        hash_content(&self.0, state);
    }
}

fn hash_content(node: &Node, state: &mut impl Hasher) {
    node.key.hash(state);
    node.scalar_text().hash(state);
    for child in node.children() {
        hash_content(child, state);
    }
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashSet;

    use super::*;
    use crate::yaml::node;

    #[test]
    fn only_the_content_tells_two_keys_apart() {
        let count = |texts: &[&str]| {
            let keys = texts.iter().map(|text| ContentKey(node(text)));
            keys.collect::<FxHashSet<_>>().len()
        };
        assert_eq!(count(&["a: [b, 1]", "# Note\na:\n- 'b'\n- 1"]), 1);
        let all = ["a: 1", "a: '1'", "b: 1", "a: null", "{}", "a: []", "a: {}"];
        assert_eq!(count(&all), all.len());
    }
}
