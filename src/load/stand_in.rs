//! Marks stand-ins as unknown. A stand-in is a bare word that a script replaces, such as
//! `SERVICE_NAME` in a scaffold.
//!
//! Such a word is valid in many places, such as the name of a variable. So it counts as a
//! placeholder only in an object that is named after it, because no cluster would accept that
//! object as it is. Elsewhere it only excuses an error in the very field that it fills.

use crate::model::Object;
use crate::yaml::Node;

/// A stand-in has one of these words as a part. `WEB_APP` has none, so it is treated as a wrong
/// name.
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

/// A stand-in for a number has one of these words as a part.
const WORDS_FOR_NUMBERS: [&str; 6] = ["PORT", "CAPACITY", "SIZE", "COUNT", "REPLICAS", "AMOUNT"];

/// Tells whether the whole value is a word in capitals that says what belongs in its field, such
/// as `PORT` or `ACCOUNT_NAME`.
pub fn fills_field(value: &Node) -> bool {
    // Under `name`, such a word is more likely the name of a variable, written in the wrong place.
    let Some(text) = value.as_str().filter(|_| value.key != "name") else {
        return false;
    };
    let is_generic =
        |part: &str| GENERIC_WORDS.contains(&part) || WORDS_FOR_NUMBERS.contains(&part);
    text.bytes()
        .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        && text.split('_').any(is_generic)
}

/// Marks as unknown each value that holds a stand-in from the object's name or namespace.
pub fn mark(object: &mut Object) {
    // A kustomization has its namespace at the top.
    let names = [
        Some(object.name()),
        object.namespace(),
        object.node.str_at("namespace"),
    ];
    let words: Vec<&str> = names
        .into_iter()
        .flatten()
        .filter_map(find_stand_in)
        .collect();
    if words.is_empty() {
        return;
    }
    let as_unknown = &mut |node: &Node| {
        let holds_one = node
            .as_str()
            .is_some_and(|text| words.iter().any(|word| text.contains(word)));
        holds_one.then(|| Node {
            unknown: true,
            ..node.clone()
        })
    };
    if let Some(node) = object.node.rewrite(as_unknown) {
        object.node = node;
    }
}

fn find_stand_in(name: &str) -> Option<&str> {
    if !name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return None;
    }
    let mut words = name
        .split(['-', '.'])
        .filter(|word| !word.bytes().any(|byte| byte.is_ascii_lowercase()));
    words.find(|word| word.split('_').any(|part| GENERIC_WORDS.contains(&part)))
}
