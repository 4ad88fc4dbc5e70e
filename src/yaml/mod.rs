//! Parses YAML and JSON into trees as kubectl does, and keeps each value's place in the source.

#[cfg(test)]
mod agreement_test;
mod block;
mod builder;
mod content;
mod edit;
mod embedded;
mod error;
mod events;
mod json;
mod key;
mod node;
mod placeholder;
mod scalar;
mod stream;

pub use builder::Document;
pub use content::ContentKey;
pub use embedded::parse_embedded;
pub use error::{ParseError, ParseProblem};
pub use key::MapKey;
pub use node::{Node, Step, Style, Value, json_pointer, path_text};
pub use placeholder::is_placeholder;
pub use scalar::{BASE64, decode_base64, is_timestamp, resolve_plain};
#[cfg(any(test, fuzzing))]
pub use stream::compare_parsers;
pub use stream::{Parsed, Threads, parse, parse_in_parts};

#[cfg(test)]
pub fn node(text: &str) -> Node {
    let mut parsed = parse(Default::default(), text, true);
    assert!(parsed.errors.is_empty(), "{:?}", parsed.errors);
    parsed.documents.remove(0).root
}
