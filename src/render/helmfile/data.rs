//! Converts YAML into the values that helmfile's templates see.
//!
//! helmfile reads YAML 1.2, unlike Helm and kubectl. Its integers stay integers, and `Off` or `yes`
//! is a string.

use crate::render::helm::template::{Data, Heap, Map, Outcome, UNKNOWN_MARK, Value, from_node};
use crate::yaml::{Node, Style, Value as Yaml};

/// What a template gets as its `.`.
#[derive(Clone)]
pub struct TemplateData {
    /// All fields but the values, such as `Release` and `Environment`.
    pub facts: Node,
    /// The state values, which are the environment's over the helmfile's own `values`.
    pub values: Node,
    /// The environment's values alone. This is `None` if they are all of `values`.
    pub environment_values: Option<Node>,
}

impl TemplateData {
    /// Builds the `.`. Large values take long to convert, so a template that cannot reach them may
    /// go without.
    pub(super) fn to_dot<'a>(&self, heap: &'a Heap, needs_values: bool) -> Outcome<Value<'a>> {
        let dot = to_value(heap, &self.facts)?;
        let Some(fields) = dot.as_map().filter(|_| needs_values) else {
            return Ok(dot);
        };
        let values = to_value(heap, &self.values)?;
        fields.set(heap, "Values", values)?;
        fields.set(heap, "StateValues", values)?;
        if let Some(environment) = fields.table("Environment") {
            let own = match &self.environment_values {
                Some(node) => to_value(heap, node)?,
                None => values,
            };
            environment.set(heap, "Values", own)?;
        }
        Ok(dot)
    }
}

pub(super) fn to_value<'a>(heap: &'a Heap, node: &Node) -> Outcome<Value<'a>> {
    let is_unknown = |node: &Node| node.text().is_some_and(|text| text.contains(UNKNOWN_MARK));
    let data = match &node.value {
        Yaml::Int(number) => Value::from(*number).data,
        Yaml::List(items) => {
            let mut values = Vec::with_capacity(items.len());
            for item in items.iter() {
                values.push(to_value(heap, item)?);
            }
            Value::from(heap.slice(&values)?).data
        }
        Yaml::Map(entries) => {
            let mut pairs = Vec::with_capacity(entries.len());
            for entry in entries.iter().filter(|entry| !has_unknown_key(entry)) {
                pairs.push((entry.key.as_str(), to_value(heap, entry)?));
            }
            let map = Map::of(heap, pairs)?;
            map.is_open.set(is_open(node));
            Data::Map(map)
        }
        _ => return from_node(heap, node, &is_unknown),
    };
    // A null in the same place gives the origin, without converting the node a second time.
    let place = Node {
        value: Yaml::Null,
        span: node.head(),
        ..*node
    };
    let origin = from_node(heap, &place, &is_unknown)?.origin;
    Ok(Value { data, origin })
}

fn has_unknown_key(entry: &Node) -> bool {
    entry.key.contains(UNKNOWN_MARK)
}

/// Tells whether a map may have more keys than those in sight.
pub fn is_open(node: &Node) -> bool {
    node.children().iter().any(has_unknown_key)
}

/// Records that a map may have more keys than those in sight, by giving it an unknown one.
pub fn open_map(map: &mut Node) {
    map.set(Node::unknown_at(map.head()).under(UNKNOWN_MARK));
}

/// Tells whether the node is a boolean in YAML 1.1 only.
pub(super) fn is_boolean_word(node: &Node) -> bool {
    match node.value {
        Yaml::Bool(truth, spelling) => !spelling.eq_ignore_ascii_case(&truth.to_string()),
        _ => false,
    }
}

/// Gives the tree as helmfile reads it.
pub fn with_words_as_strings(root: &Node) -> Node {
    let mut as_string = |node: &Node| {
        let word = node.scalar_text().filter(|_| is_boolean_word(node))?;
        Some(Node {
            value: Yaml::Str(word.into()),
            // helmfile writes it in quotes, so the bare word never reaches Helm.
            style: Style::Derived,
            ..*node
        })
    };
    root.rewrite(&mut as_string).unwrap_or_else(|| root.clone())
}
