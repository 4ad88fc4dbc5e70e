//! Records what a schema says of each field beyond JSON Schema: pruning, defaults, list types and
//! CEL rules. It also fills the defaults into an object.

use compact_str::CompactString;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::dialect::Dialect;
use super::history::{self, History};
use super::translate::QUANTITY_PATTERN;
use crate::cel::Rule as CelRule;
use crate::yaml::{MapKey, Node, Step};

/// How deeply defaults are filled in within other defaults. A recursive schema could nest them
/// without end.
const MOST_NESTED_DEFAULTS: usize = 8;

/// The shapes of all the fields of one schema. They refer to each other by index, since a schema
/// may be recursive.
pub struct Shapes {
    all: Vec<Shape>,
    root: usize,
    has_defaults: bool,
    pub dialect: Dialect,
}

/// What the schema says of one field.
#[derive(Default)]
pub struct Shape {
    pub type_name: CompactString,
    pub format: CompactString,
    pub properties: FxHashMap<MapKey, usize>,
    /// The shape of a map's values.
    pub values: Option<usize>,
    pub items: Option<usize>,
    /// A key that is not among `properties` is an unknown field.
    pub is_closed: bool,
    pub is_quantity: bool,
    pub is_nullable: bool,
    /// The value is a whole Kubernetes object.
    pub is_embedded: bool,
    /// If a list's items must be unique, these fields tell them apart. A set has no such fields,
    /// and its items are compared whole.
    pub unique_by: Option<Vec<String>>,
    pub rules: Vec<CelRule>,
    /// The parts of the schema that only some releases have.
    pub history: Option<Box<History>>,
    /// The default that replaces a null item of the list.
    item_default: Option<Json>,
    /// The properties that have a default.
    defaults: Vec<(MapKey, Json)>,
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

    pub fn child(&self, shape: &Shape, key: MapKey) -> Option<&Shape> {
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

    /// Follows a schema's references, and gives the index of its shape. `by_address` makes sure
    /// that each schema is read only once.
    fn add(
        &mut self,
        schema: &Json,
        document: &Json,
        by_address: &mut FxHashMap<usize, usize>,
    ) -> usize {
        let wraps_reference = |schema: &'_ Json| {
            schema["allOf"]
                .as_array()
                .is_some_and(|all| all.len() == 1 && all[0].get("$ref").is_some())
                && schema.get("properties").is_none()
        };
        let mut schema = schema;
        // The bound ends a circle of references in a CRD, where none is allowed at all.
        for _ in 0..32 {
            let holder = if wraps_reference(schema) {
                &schema["allOf"][0]
            } else {
                schema
            };
            let Some(target) = holder["$ref"]
                .as_str()
                .and_then(|reference| document.pointer(reference.strip_prefix('#')?))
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
        let mut additional = &Json::Null;
        let mut items = &Json::Null;
        let mut list_keys = &Json::Null;
        let mut preserves_unknown = false;
        let mut may_add_fields = false;
        let mut is_unique = false;
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            match keyword.as_str() {
                "type" => shape.type_name = type_name(value).into(),
                "format" => shape.format = value.as_str().unwrap_or_default().into(),
                "nullable" => shape.is_nullable = *value == true,
                "pattern" => shape.is_quantity = *value == QUANTITY_PATTERN,
                "properties" => {
                    let fields = value.as_object().into_iter().flatten();
                    shape.properties.reserve(fields.clone().count());
                    for (name, field) in fields {
                        let key = MapKey::from(name.as_str());
                        shape
                            .properties
                            .insert(key, self.add(field, document, by_address));
                        if is_custom && let Some(default) = field.get("default") {
                            shape.defaults.push((key, default.clone()));
                        }
                    }
                }
                "items" => items = value,
                "additionalProperties" => additional = value,
                // In a CRD these only add checks, and in other schemas they may add fields.
                "allOf" | "anyOf" | "oneOf" | "if" | "patternProperties" => may_add_fields = true,
                "x-kubernetes-preserve-unknown-fields" => preserves_unknown = *value == true,
                "x-kubernetes-embedded-resource" => shape.is_embedded = *value == true,
                "x-kubernetes-list-type" => {
                    is_unique = is_custom && (*value == "set" || *value == "map")
                }
                history::KEYWORD => shape.history = History::read(value).map(Box::new),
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
        shape.is_closed = !preserves_unknown
            && lists_all_fields
            && (additional.is_null() || *additional == false);
        // In a CRD, `additionalProperties: true` keeps the keys, and prunes inside their values.
        let has_values = additional.is_object()
            || (*additional == true && prunes_bare_objects && !preserves_unknown);
        if has_values {
            shape.values = Some(self.add(additional, document, by_address));
        }
        if items.is_object() && !preserves_unknown {
            shape.items = Some(self.add(items, document, by_address));
        }
        shape.unique_by = is_unique.then(|| strings(list_keys).map(String::from).collect());
        shape
    }

    /// Gives a copy of the object with the defaults filled in, or `None` if no default applies.
    pub fn with_defaults(&self, root: &Node) -> Option<Node> {
        if !self.has_defaults {
            return None;
        }
        self.fill(root, self.root(), 0)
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
        if nested_defaults >= MOST_NESTED_DEFAULTS {
            return copy;
        }
        if let Some(default) = &shape.item_default {
            for (index, item) in node.items().iter().enumerate() {
                if !item.is_null() {
                    continue;
                }
                let value = Node::from_json(default, item.head());
                let filled = shape
                    .items
                    .and_then(|inner| self.fill(&value, &self[inner], nested_defaults + 1));
                copy.get_or_insert_with(|| node.clone()).children_mut()[index] =
                    filled.unwrap_or(value);
            }
        }
        for (name, default) in &shape.defaults {
            if !node.is_map() || node.get(name).is_some() {
                continue;
            }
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

/// Gives the name of a type that stands alone or beside `null`. Any other choice of types gives an
/// empty name.
fn type_name(value: &Json) -> &str {
    match strings(value).collect::<Vec<_>>()[..] {
        ["null", name] | [name, "null"] if name != "null" => name,
        _ => value.as_str().unwrap_or_default(),
    }
}
