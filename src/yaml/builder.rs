//! Assembles one document's tree from the events of libyaml or of the JSON parser.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{ParseError, ParseProblem};
use super::placeholder::is_placeholder;
use super::{MapKey, Node, Style, Value};
use crate::source::{FileId, Span};

pub const MAX_DEPTH: usize = 256;
const MAX_ALIASED_NODES: usize = 1_000_000;
const MAX_ALIASED_BYTES: usize = 16 << 20;
/// For a map with up to this many keys, comparing every pair of keys is faster than hashing them.
const SMALL_MAP: usize = 16;

#[derive(Debug)]
pub struct Document {
    pub root: Node,
    /// For each key that a map repeats, the span of the overwritten key and the span of the repeat.
    pub repeated_keys: Vec<(Span, Span)>,
}

struct OpenCollection {
    is_map: bool,
    style: Style,
    span: Span,
    first_child: usize,
    anchor: Option<String>,
    pending_key: Option<(MapKey, Span, Style)>,
    has_merge: bool,
}

struct AnchoredNode {
    node: Node,
    extent: Extent,
}

/// The size of a value with its aliases written out.
#[derive(Clone, Copy, Default)]
struct Extent {
    nodes: usize,
    bytes: usize,
    /// The number of nested collections.
    height: usize,
}

pub struct Builder {
    file: FileId,
    placeholders: bool,
    open: Vec<OpenCollection>,
    /// The finished children of all open collections, innermost last.
    children: Vec<Node>,
    anchors: FxHashMap<String, AnchoredNode>,
    aliased: Extent,
    repeated_keys: Vec<(Span, Span)>,
}

/// Stands for the merge key until its map closes. No YAML text can hold this string unescaped.
const MERGE_KEY: &str = "\0<<";

impl Builder {
    pub fn new(file: FileId, placeholders: bool) -> Self {
        Self {
            file,
            placeholders,
            open: Vec::with_capacity(12),
            children: Vec::with_capacity(32),
            anchors: FxHashMap::default(),
            aliased: Extent::default(),
            repeated_keys: Vec::new(),
        }
    }

    pub fn syntax_error(&self, message: impl Into<String>, range: Range<usize>) -> ParseError {
        ParseError {
            problem: ParseProblem::Syntax(message.into()),
            span: Span::new(self.file, range),
        }
    }

    #[inline]
    pub fn scalar(
        &mut self,
        value: Value,
        style: Style,
        range: Range<usize>,
        anchor: Option<String>,
    ) -> Result<(), ParseError> {
        let span = Span::new(self.file, range);
        let unknown = self.placeholders
            && self.awaiting_key().is_none()
            && matches!(&value, Value::Str(text) if is_placeholder(text));
        self.add(
            Node {
                key: MapKey::default(),
                key_span: span,
                value,
                span,
                style,
                unknown,
            },
            anchor,
        )
    }

    pub fn alias(&mut self, name: &str, range: Range<usize>) -> Result<(), ParseError> {
        let span = Span::new(self.file, range.clone());
        let Some(anchored) = self.anchors.get(name) else {
            return Err(self.syntax_error(
                format!("no anchor `&{name}` is complete earlier in this document"),
                range,
            ));
        };
        self.aliased.nodes += anchored.extent.nodes;
        self.aliased.bytes += anchored.extent.bytes;
        if self.aliased.bytes > MAX_ALIASED_BYTES {
            return Err(limit(
                "aliases expand to more than 16 MiB of text in one document",
                span,
            ));
        }
        if self.aliased.nodes > MAX_ALIASED_NODES {
            return Err(limit(
                "aliases expand to more than 1,000,000 nodes in one document",
                span,
            ));
        }
        if self.open.len() + anchored.extent.height > MAX_DEPTH {
            return Err(too_deep(span));
        }
        self.add(
            Node {
                key_span: span,
                ..anchored.node.clone()
            },
            None,
        )
    }

    pub fn open(
        &mut self,
        is_map: bool,
        style: Style,
        range: Range<usize>,
        anchor: Option<String>,
    ) -> Result<(), ParseError> {
        let span = Span::new(self.file, range);
        if self.open.len() == MAX_DEPTH {
            return Err(too_deep(span));
        }
        self.open.push(OpenCollection {
            is_map,
            style,
            span,
            first_child: self.children.len(),
            anchor,
            pending_key: None,
            has_merge: false,
        });
        Ok(())
    }

    pub fn close(&mut self, end: usize) -> Result<(), ParseError> {
        let Some(OpenCollection {
            is_map,
            style,
            mut span,
            first_child,
            anchor,
            has_merge,
            ..
        }) = self.open.pop()
        else {
            return Ok(());
        };
        let children = &self.children[first_child..];
        // An indented collection ends with its last value, not where the next token starts.
        let last_end = children
            .last()
            .map(|last| last.span.end.max(last.key_span.end));
        span.end = last_end
            .filter(|_| style == Style::Plain)
            .unwrap_or(end as u32);
        let key_span = children.first().map_or(span, |first| first.key_span);
        let value = if !is_map {
            Value::List(self.children.drain(first_child..).collect())
        } else if has_merge || repeats_key(children) {
            let entries = self.children.split_off(first_child);
            Value::Map(self.overlay(entries)?.into())
        } else {
            Value::Map(self.children.drain(first_child..).collect())
        };
        self.add(
            Node {
                key: MapKey::default(),
                key_span,
                value,
                span,
                style,
                unknown: false,
            },
            anchor,
        )
    }

    /// Gives the document, unless it is empty or null.
    pub fn finish(mut self) -> Option<Document> {
        let root = self.children.pop().filter(|root| !root.is_null())?;
        Some(Document {
            root,
            repeated_keys: self.repeated_keys,
        })
    }

    fn awaiting_key(&mut self) -> Option<&mut OpenCollection> {
        self.open
            .last_mut()
            .filter(|open| open.is_map && open.pending_key.is_none())
    }

    #[inline]
    fn add(&mut self, mut node: Node, anchor: Option<String>) -> Result<(), ParseError> {
        if let Some(name) = anchor {
            self.anchors.insert(
                name,
                AnchoredNode {
                    node: node.clone(),
                    extent: measure(&node),
                },
            );
        }
        if self.awaiting_key().is_some() {
            let span = node.key_span;
            let style = node.style;
            let key = match node.value {
                Value::Str(text) => text.as_str().into(),
                Value::Bool(truth, _) => truth.to_string().as_str().into(),
                Value::Int(_) | Value::Float(_) => (*node.scalar_text().unwrap_or_default()).into(),
                _ => {
                    return Err(self.syntax_error(
                        format!("{} cannot be a key", node.type_name()),
                        node.span.range(),
                    ));
                }
            };
            if let Some(open) = self.open.last_mut() {
                open.pending_key = Some((key, span, style));
            }
            return Ok(());
        }
        if matches!(node.value, Value::Float(number) if !number.is_finite()) {
            return Err(self.syntax_error(
                "JSON has no infinity or NaN; quote the value",
                node.span.range(),
            ));
        }
        if let Some(open) = self.open.last_mut()
            && let Some((key, span, style)) = open.pending_key.take()
        {
            let is_merge = key == "<<" && style == Style::Plain;
            open.has_merge |= is_merge;
            node.key = if is_merge { MERGE_KEY.into() } else { key };
            node.key_span = span;
        }
        self.children.push(node);
        Ok(())
    }

    /// Resolves a map's repeated keys and merge keys. Later entries overwrite earlier ones. In
    /// kubectl that holds for merged entries too, against the YAML specification.
    fn overlay(&mut self, written: Vec<Node>) -> Result<Vec<Node>, ParseError> {
        let mut entries: Vec<Node> = Vec::with_capacity(written.len());
        let mut places = FxHashMap::default();
        let mut written_at = FxHashMap::default();
        let mut put = |entry: Node| match places.get(&entry.key) {
            Some(&place) => entries[place] = entry,
            None => {
                places.insert(entry.key, entries.len());
                entries.push(entry);
            }
        };
        for entry in written {
            if entry.key != MERGE_KEY {
                if let Some(earlier) = written_at.insert(entry.key, entry.key_span) {
                    self.repeated_keys.push((earlier, entry.key_span));
                }
                put(entry);
                continue;
            }
            let sources = if entry.is_list() {
                entry.children()
            } else {
                std::slice::from_ref(&entry)
            };
            if !sources.iter().all(Node::is_map) {
                return Err(self.syntax_error(
                    "`<<` merges a map or a list of maps",
                    entry.key_span.range(),
                ));
            }
            for merged in sources.iter().rev().flat_map(Node::children) {
                put(merged.clone());
            }
        }
        Ok(entries)
    }
}

#[inline]
pub fn repeats_key(entries: &[Node]) -> bool {
    if entries.len() > SMALL_MAP {
        return entries
            .iter()
            .map(|entry| entry.key)
            .collect::<FxHashSet<_>>()
            .len()
            < entries.len();
    }
    (1..entries.len()).any(|index| {
        entries[..index]
            .iter()
            .any(|earlier| earlier.key == entries[index].key)
    })
}

fn measure(node: &Node) -> Extent {
    let bytes = node.key.len() + node.text().map_or(0, str::len);
    let own = Extent {
        nodes: 1,
        bytes,
        height: usize::from(node.is_collection()),
    };
    node.children()
        .iter()
        .map(measure)
        .fold(own, |sum, child| Extent {
            nodes: sum.nodes + child.nodes,
            bytes: sum.bytes + child.bytes,
            height: sum.height.max(child.height + 1),
        })
}

fn limit(message: &str, span: Span) -> ParseError {
    ParseError {
        problem: ParseProblem::Limit(message.into()),
        span,
    }
}

fn too_deep(span: Span) -> ParseError {
    limit("the document is nested more than 256 deep", span)
}
