//! Finds what each `$ref` of a values schema refers to. Nothing outside the file is ever loaded.

use percent_encoding::percent_decode_str;
use rustc_hash::{FxHashMap, FxHashSet};
use url::Url;

use super::dialect::{Dialect, subschemas};
use crate::source::Span;
use crate::yaml::{Node, Value as Yaml};

/// The address that Helm gives to every values schema.
const OWN_ADDRESS: &str = "file:///values.schema.json";

/// The schema that each reference leads to, by the span of the reference. A reference that leads
/// out of the file has no entry.
pub type Targets = FxHashMap<Span, Node>;

#[derive(Default)]
struct Addresses<'a> {
    /// The schemas that have an id or an anchor.
    named: FxHashMap<Url, &'a Node>,
    /// The id of each schema that has one, by the span of the schema.
    ids: FxHashMap<Span, Url>,
}

/// Follows the references that the root schema uses. The error is one that leads nowhere.
pub fn resolve(root: &Node, dialect: Dialect) -> Result<Targets, Span> {
    let own = Url::parse(OWN_ADDRESS).expect("the address is a URL");
    let mut addresses = Addresses::default();
    addresses.named.insert(own.clone(), root);
    addresses.add(root, &own, dialect);
    let has_inner_ids = addresses.ids.keys().any(|&span| span != root.span);

    let mut targets = Targets::default();
    let mut seen = FxHashSet::default();
    let mut pending = vec![(root, own)];
    while let Some((schema, outer)) = pending.pop() {
        if !schema.is_map() || !seen.insert(schema.span) {
            continue;
        }
        let base = addresses.ids.get(&schema.span).unwrap_or(&outer);
        for keyword in dialect.keywords(schema) {
            match keyword.key.as_str() {
                "definitions" | "$defs" => {}
                // Among several ids, the target of these depends on the way that led to them.
                "$dynamicRef" | "$recursiveRef" if has_inner_ids => {}
                "$ref" | "$dynamicRef" | "$recursiveRef" => {
                    let Some(url) = keyword.text().and_then(|text| base.join(text).ok()) else {
                        continue;
                    };
                    let document = without_fragment(&url);
                    if addresses.named.contains_key(&document) {
                        let target = addresses.find(&url).ok_or(keyword.span)?;
                        targets.insert(keyword.span, target.clone());
                        pending.push((target, document));
                    } else if url.scheme() == "urn" {
                        // Helm lets every value pass where it cannot resolve a URN.
                        let anything = Node::derived(Yaml::boolean(true), keyword.span);
                        targets.insert(keyword.span, anything);
                    }
                }
                _ => pending.extend(
                    subschemas(keyword)
                        .iter()
                        .map(|inner| (inner, base.clone())),
                ),
            }
        }
    }
    Ok(targets)
}

impl<'a> Addresses<'a> {
    fn add(&mut self, schema: &'a Node, outer: &Url, dialect: Dialect) {
        let id_keyword = if dialect == Dialect::Draft4 {
            "id"
        } else {
            "$id"
        };
        let id = dialect
            .keywords(schema)
            .find(|keyword| keyword.key == id_keyword)
            .and_then(|id| outer.join(id.text()?).ok());
        let base = id.as_ref().map(without_fragment);
        let base = base.as_ref().unwrap_or(outer);
        if base != outer {
            self.named.entry(base.clone()).or_insert(schema);
            self.ids.insert(schema.span, base.clone());
        }
        // Older drafts write an anchor as the fragment of an id.
        let anchors = ["$anchor", "$dynamicAnchor"]
            .into_iter()
            .filter_map(|keyword| schema.entry(keyword)?.text())
            .chain(id.as_ref().and_then(Url::fragment));
        for anchor in anchors {
            let mut url = base.clone();
            url.set_fragment(Some(anchor));
            self.named.entry(url).or_insert(schema);
        }
        for inner in schema.children().iter().flat_map(subschemas) {
            self.add(inner, base, dialect);
        }
    }

    fn find(&self, url: &Url) -> Option<&'a Node> {
        let fragment = percent_decode_str(url.fragment().unwrap_or_default()).decode_utf8_lossy();
        if fragment.is_empty() || fragment.starts_with('/') {
            follow_pointer(self.named.get(&without_fragment(url))?, &fragment)
        } else {
            self.named.get(url).copied()
        }
    }
}

pub fn follow_pointer<'a>(root: &'a Node, pointer: &str) -> Option<&'a Node> {
    let mut node = root;
    for step in pointer.split('/').skip(1) {
        node = if node.is_list() {
            node.children().get(step.parse::<usize>().ok()?)?
        } else {
            node.entry(&step.replace("~1", "/").replace("~0", "~"))?
        };
    }
    Some(node)
}

fn without_fragment(url: &Url) -> Url {
    let mut document = url.clone();
    document.set_fragment(None);
    document
}
