//! Cuts a template's output into documents as Helm does, and reads them.
//!
//! Helm cuts at every line that starts with `---`, whatever follows on it, and trims each piece. So
//! it takes output that is not YAML as a whole, such as `---apiVersion: v1`.

use super::template::{Documents, Heap, Text};
use crate::load::Store;
use crate::source::Span;
use crate::yaml::Node;

const SEPARATOR: &str = "---";

const HOOK_EVENTS: [&str; 10] = [
    "post-delete",
    "post-install",
    "post-rollback",
    "post-upgrade",
    "pre-delete",
    "pre-install",
    "pre-rollback",
    "pre-upgrade",
    "test",
    "test-success",
];

/// Reads the documents that Helm keeps of the output. `fallback` is the place of text whose origin
/// is lost.
pub fn read_manifests<'a>(
    heap: &'a Heap,
    store: &Store,
    output: Text<'a>,
    fallback: Span,
) -> Documents {
    let mut all = Documents::default();
    for piece in split(output.str) {
        let read = Documents::of_template(store, output.part(heap, piece), fallback);
        all.documents.extend(read.documents);
        all.errors.extend(read.errors);
        all.is_incomplete |= read.is_incomplete;
    }
    all.documents
        .retain(|document| !is_unknown_hook(&document.root));
    all
}

fn split(output: &str) -> Vec<&str> {
    let line_breaks = memchr::memmem::find_iter(output.as_bytes(), "\n---");
    let mut pieces = Vec::new();
    let mut start = 0;
    for end in line_breaks.map(|at| at + 1).chain([output.len()]) {
        let mut piece = output[start..end].trim_start();
        while let Some(rest) = piece.strip_prefix(SEPARATOR) {
            piece = rest.trim_start();
        }
        // The last line break stays, which spares the parser a copy of the text.
        let content = piece.trim_end().len();
        let line_break = usize::from(piece[content..].starts_with('\n'));
        if content > 0 {
            pieces.push(&piece[..content + line_break]);
        }
        start = end;
    }
    pieces
}

/// Helm leaves out a hook for an event that it does not know, such as Helm 2's `crd-install`.
fn is_unknown_hook(root: &Node) -> bool {
    let annotations = root.at("metadata.annotations");
    let Some(hook) = annotations.and_then(|annotations| annotations.entry("helm.sh/hook")) else {
        return false;
    };
    let events = hook.scalar_text().unwrap_or_default().to_lowercase();
    !hook.unknown
        && !hook.is_collection()
        && events
            .split(',')
            .any(|event| !HOOK_EVENTS.contains(&event.trim()))
}

/// Finds what keeps Helm from reading the kind, the name and the annotations of a document. Gives
/// the node with what Helm needs there.
pub fn unreadable_head(root: &Node) -> Option<(&Node, &'static str)> {
    if root.unknown {
        return None;
    }
    if !root.is_map() {
        return Some((root, "each document to be a map"));
    }
    for path in ["metadata", "metadata.annotations"] {
        if let Some(node) = root.at(path).filter(|node| !node.unknown && !node.is_map()) {
            return Some((node, "a map here"));
        }
    }
    let texts = ["apiVersion", "kind", "metadata.name"]
        .into_iter()
        .filter_map(|path| root.at(path));
    texts
        .chain(root.entries_at("metadata.annotations"))
        .find(|node| !node.unknown && node.is_collection())
        .map(|node| (node, "a string here"))
}
