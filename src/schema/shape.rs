//! What a schema says of each field beyond JSON Schema: pruning, defaults, list types and rules.

use compact_str::CompactString;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::dialect::Dialect;
use super::translate::QUANTITY_PATTERN;
use crate::cel::Rule as CelRule;
use crate::yaml::{Key, Node, Step};

/// Shapes refer to each other by index, since a schema may be recursive.
pub struct Shapes {
    all: Vec<Shape>,
    root: usize,
    has_defaults: bool,
    pub dialect: Dialect,
}

#[derive(Default)]
pub struct Shape {
    pub type_name: CompactString,
    pub format: CompactString,
    pub properties: FxHashMap<Key, usize>,
    /// Of a map's values.
    pub values: Option<usize>,
    pub items: Option<usize>,
    /// A key that is no property is an unknown field.
    pub is_closed: bool,
    pub is_quantity: bool,
    /// It is a whole Kubernetes object.
    pub is_embedded: bool,
    /// The fields that tell a list's items apart; none for a set.
    pub unique_by: Option<Vec<String>>,
    pub rules: Vec<CelRule>,
    /// What a null item of the list becomes.
    item_default: Option<Json>,
    /// The properties that have a default.
    defaults: Vec<(Key, Json)>,
}

impl std::ops::Index<usize> for Shapes {
    type Output = Shape;

    fn index(&self, index: usize) -> &Shape {
        &self.all[index]
    }
}

impl Shapes {
    pub fn new(schema: &Json, dialect: Dialect) -> Shapes {
        let mut shapes = Shapes {
            all: Vec::new(),
            root: 0,
            has_defaults: false,
            dialect,
        };
        shapes.root = shapes.add(schema, schema, &mut FxHashMap::default());
        shapes
    }

    pub fn root(&self) -> &Shape {
        &self[self.root]
    }

    pub fn child(&self, shape: &Shape, key: Key) -> Option<&Shape> {
        shape
            .properties
            .get(&key)
            .copied()
            .or(shape.values)
            .map(|index| &self[index])
    }

    pub fn at(&self, path: &[Step]) -> Option<&Shape> {
        path.iter().try_fold(self.root(), |shape, step| match step {
            Step::Key(key) => self.child(shape, *key),
            Step::Index(_) => shape.items.map(|index| &self[index]),
        })
    }

    fn add(
        &mut self,
        schema: &Json,
        document: &Json,
        by_address: &mut FxHashMap<usize, usize>,
    ) -> usize {
        let wrapped = |it: &'_ Json| {
            it["allOf"]
                .as_array()
                .is_some_and(|all| all.len() == 1 && all[0].get("$ref").is_some())
                && it.get("properties").is_none()
        };
        let mut schema = schema;
        // The bound ends a circle of references in a CRD, where none is allowed at all.
        for _ in 0..32 {
            let holder = if wrapped(schema) {
                &schema["allOf"][0]
            } else {
                schema
            };
            let Some(target) = holder["$ref"]
                .as_str()
                .and_then(|it| document.pointer(it.strip_prefix('#')?))
            else {
                break;
            };
            schema = target;
        }
        let index = *by_address
            .entry(std::ptr::from_ref(schema).addr())
            .or_insert(self.all.len());
        if index == self.all.len() {
            self.all.push(Shape::default());
            self.all[index] = self.read(schema, document, by_address);
        }
        index
    }

    fn read(
        &mut self,
        schema: &Json,
        document: &Json,
        by_address: &mut FxHashMap<usize, usize>,
    ) -> Shape {
        let Dialect {
            is_custom,
            prunes_bare_objects,
            ..
        } = self.dialect;
        let mut shape = Shape::default();
        let (mut additional, mut items, mut list_keys) = (&Json::Null, &Json::Null, &Json::Null);
        let (mut preserves, mut may_add_fields, mut is_unique) = (false, false, false);
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            match keyword.as_str() {
                "type" => shape.type_name = type_name(value).into(),
                "format" => shape.format = value.as_str().unwrap_or_default().into(),
                "pattern" => shape.is_quantity = *value == QUANTITY_PATTERN,
                "properties" => {
                    let fields = value.as_object().into_iter().flatten();
                    shape.properties.reserve(fields.clone().count());
                    for (name, field) in fields {
                        let key = Key::from(name.as_str());
                        shape
                            .properties
                            .insert(key, self.add(field, document, by_address));
                        shape.defaults.extend(
                            field
                                .get("default")
                                .filter(|_| is_custom)
                                .map(|it| (key, it.clone())),
                        );
                    }
                }
                "items" => items = value,
                "additionalProperties" => additional = value,
                // In a CRD these only add checks, and in other schemas they may add fields.
                "allOf" | "anyOf" | "oneOf" | "if" | "patternProperties" => may_add_fields = true,
                "x-kubernetes-preserve-unknown-fields" => preserves = *value == true,
                "x-kubernetes-embedded-resource" => shape.is_embedded = *value == true,
                "x-kubernetes-list-type" => {
                    is_unique = is_custom && (*value == "set" || *value == "map")
                }
                "x-kubernetes-list-map-keys" => list_keys = value,
                "x-kubernetes-validations" => {
                    shape.rules = value
                        .as_array()
                        .into_iter()
                        .flatten()
                        .filter_map(CelRule::read)
                        .collect()
                }
                _ => {}
            }
        }
        shape.item_default = items
            .get("default")
            .filter(|_| is_custom && items["nullable"] != true)
            .cloned();
        self.has_defaults |= !shape.defaults.is_empty() || shape.item_default.is_some();
        let lists_all_fields =
            prunes_bare_objects || (!shape.properties.is_empty() && !may_add_fields);
        shape.is_closed =
            !preserves && lists_all_fields && (additional.is_null() || *additional == false);
        // A CRD's `true` keeps the keys, and prunes inside their values.
        let has_values =
            additional.is_object() || (*additional == true && prunes_bare_objects && !preserves);
        shape.values = has_values.then(|| self.add(additional, document, by_address));
        shape.items =
            (items.is_object() && !preserves).then(|| self.add(items, document, by_address));
        shape.unique_by = is_unique.then(|| strings(list_keys).map(String::from).collect());
        shape
    }

    /// A copy with the defaults filled in, or `None` if none applies.
    pub fn with_defaults(&self, root: &Node) -> Option<Node> {
        self.has_defaults
            .then(|| self.fill(root, self.root(), 0))
            .flatten()
    }

    fn fill(&self, node: &Node, shape: &Shape, nested_defaults: usize) -> Option<Node> {
        let mut copy: Option<Node> = None;
        for (index, child) in node
            .children()
            .iter()
            .enumerate()
            .filter(|(_, child)| child.is_collection())
        {
            let inner = if node.is_map() {
                self.child(shape, child.key)
            } else {
                shape.items.map(|index| &self[index])
            };
            if let Some(filled) = inner.and_then(|inner| self.fill(child, inner, nested_defaults)) {
                copy.get_or_insert_with(|| node.clone()).children_mut()[index] = filled;
            }
        }
        let null_items = node
            .items()
            .iter()
            .enumerate()
            .filter(|(_, item)| item.is_null() && nested_defaults < 8);
        for ((index, item), default) in null_items.zip(shape.item_default.iter().cycle()) {
            let value = Node::from_json(default, item.head());
            let filled = shape
                .items
                .and_then(|inner| self.fill(&value, &self[inner], nested_defaults + 1));
            copy.get_or_insert_with(|| node.clone()).children_mut()[index] =
                filled.unwrap_or(value);
        }
        // A recursive schema could have defaults within defaults without end.
        for (name, default) in shape
            .defaults
            .iter()
            .filter(|(name, _)| node.is_map() && nested_defaults < 8 && node.get(name).is_none())
        {
            let value = Node::from_json(default, node.head()).under(name);
            let filled = self
                .child(shape, *name)
                .and_then(|inner| self.fill(&value, inner, nested_defaults + 1));
            copy.get_or_insert_with(|| node.clone())
                .set(filled.unwrap_or(value));
        }
        copy
    }
}

fn strings(list: &Json) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Json::as_str)
}

/// One type, alone or beside null.
fn type_name(value: &Json) -> &str {
    match strings(value).collect::<Vec<_>>()[..] {
        ["null", name] | [name, "null"] if name != "null" => name,
        _ => value.as_str().unwrap_or_default(),
    }
}
