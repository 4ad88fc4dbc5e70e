//! Makes layers of values from text that a script or a Terraform module has put together.

use super::traced_text::TracedText;
use crate::render::Cause;
use crate::render::helm::marks_in;
use crate::render::helm::{Layer, UNKNOWN_MARK};
use crate::source::Span;
use crate::yaml::{self, Node, Style};

/// Reads the argument of `--set` or of a relative. `named_at` is the text that gives it.
pub fn set_layers(flag: &str, argument: &TracedText, named_at: Span) -> Vec<Layer> {
    // No fix may change the value, since `--set` would keep the quotes that a fix writes for YAML.
    let locate = |range| {
        let span = argument.locate(range).map_or(named_at, |(span, _)| span);
        (span, Style::Derived)
    };
    Layer::of_set_argument(flag, argument.as_str(), &locate)
}

/// Reads the text as a values file. `named_at` is the text that gives it.
pub fn yaml_layers(text: &TracedText, named_at: Span) -> Vec<Layer> {
    let layer = |root: Node| {
        if root.is_map() && !root.unknown {
            Layer::Values(root)
        } else {
            Layer::hidden(Cause::HiddenValues, named_at)
        }
    };
    match documents(text, named_at) {
        Some(roots) => roots.into_iter().map(layer).collect(),
        None => vec![Layer::hidden(Cause::HiddenValues, named_at)],
    }
}

/// Parses the text as YAML, and leaves out empty documents. Gives `None` if it does not parse.
pub fn documents(text: &TracedText, named_at: Span) -> Option<Vec<Node>> {
    let parse = |text: &TracedText| {
        let reads_placeholders = true;
        let parsed = yaml::parse(named_at.file, text.as_str(), reads_placeholders);
        let mut roots = Vec::new();
        for mut root in parsed.documents.into_iter().map(|document| document.root) {
            relocate(&mut root, text, named_at);
            roots.extend((!root.is_null()).then_some(root));
        }
        parsed.errors.is_empty().then_some(roots)
    };
    parse(text).or_else(|| parse(&with_marks_as_keys(text, named_at)))
}

/// A mark on a line of its own may stand for further entries of a map. Written as a key, it makes
/// only that map unknown.
fn with_marks_as_keys(text: &TracedText, cause: Span) -> TracedText {
    let mut lines = text.split("\n");
    for line in &mut lines {
        let entry = line.as_str().trim();
        if marks_in(entry).next() == Some(0..entry.len()) {
            line.push_str(": {}", cause);
        }
    }
    TracedText::join(&lines, "\n", cause)
}

/// Moves the spans of `node` and all below it from the text to the files that it was made from.
fn relocate(node: &mut Node, text: &TracedText, named_at: Span) {
    let locate = |span: Span| text.locate(span.range()).unwrap_or((named_at, false));
    let (span, is_written) = locate(node.span);
    node.span = span;
    node.key_span = locate(node.key_span).0;
    if !is_written {
        node.style = Style::Derived;
    }
    let has_unknown_key = |entry: &Node| entry.key.contains(UNKNOWN_MARK);
    if node.children().iter().any(has_unknown_key) {
        node.mask(&[]);
    }
    for child in node.children_mut() {
        relocate(child, text, named_at);
    }
}
