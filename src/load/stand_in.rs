//! Bare words that a script replaces, as `SERVICE_NAME` in a scaffold.
//!
//! Such a word is right in many places, such as the name of a variable. It is a placeholder only in an object
//! that is named after it, which no cluster would take as it is.

use crate::model::Object;
use crate::yaml::Node;

/// `WEB_APP` has none of these, so it is a wrong name.
const GENERIC_WORDS: [&str; 10] = [
    "NAME",
    "NAMESPACE",
    "ENV",
    "ENVIRONMENT",
    "ID",
    "YOUR",
    "REPLACE",
    "CHANGE",
    "CHANGEME",
    "PLACEHOLDER",
];

/// Makes each value unknown that holds a stand-in from the object's name or namespace.
pub fn mark(object: &mut Object) {
    // A kustomization has its namespace at the top.
    let names = [
        Some(object.name()),
        object.namespace(),
        object.node.str_at("namespace"),
    ];
    let words: Vec<&str> = names.into_iter().flatten().filter_map(stand_in).collect();
    if words.is_empty() {
        return;
    }
    let as_unknown = &mut |it: &Node| {
        let holds_one = it
            .as_str()
            .is_some_and(|text| words.iter().any(|word| text.contains(word)));
        holds_one.then(|| Node {
            unknown: true,
            ..it.clone()
        })
    };
    if let Some(node) = object.node.rewrite(as_unknown) {
        object.node = node;
    }
}

fn stand_in(name: &str) -> Option<&str> {
    if !name.bytes().any(|it| it.is_ascii_uppercase()) {
        return None;
    }
    let mut words = name
        .split(['-', '.'])
        .filter(|word| !word.bytes().any(|it| it.is_ascii_lowercase()));
    words.find(|word| word.split('_').any(|part| GENERIC_WORDS.contains(&part)))
}
