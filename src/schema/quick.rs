//! A quick check that an object surely fits its schema, as nearly all do.
//!
//! It knows only the plain keywords of Kubernetes' schemas. `jsonschema` stays the judge of all that it is not sure of,
//! and gives every fault. Compiling a schema for that takes a third of a run on one file.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::formats;
use super::references::DEFINITIONS;
use super::translate::{DRAFT_7, PATTERN_FORMAT};
use crate::yaml::{Key, Node, Value};

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

pub struct QuickCheck {
    root: Part,
    definitions: Vec<Part>,
}

struct Part {
    /// A bit for each of `TYPES`.
    types: u8,
    keywords: Vec<Keyword>,
}

enum Keyword {
    /// With the schema of the other keys.
    Properties(FxHashMap<Key, Part>, Option<Box<Part>>),
    Required(Vec<Key>),
    Items(Box<Part>),
    Enum(Vec<String>),
    Format(fn(&str) -> bool),
    Value(std::ops::RangeInclusive<i64>),
    /// The bounds of the length of a value of one type.
    Length(u8, std::ops::RangeInclusive<usize>),
    Reference(usize),
    AllOf(Vec<Part>),
    AnyOf(Vec<Part>),
    OneOf(Vec<Part>),
    /// It is well formed, and left to `jsonschema`.
    Unsure,
}

impl QuickCheck {
    /// `None` if a keyword is unknown or malformed. So a schema that gets one also compiles.
    pub fn of(schema: &Json) -> Option<QuickCheck> {
        let written = schema.get("definitions").and_then(Json::as_object);
        let reader = Reader(written.into_iter().flatten().map(|(name, _)| name.as_str()).zip(0..).collect());
        let definitions =
            written.into_iter().flatten().map(|(_, it)| reader.part(it)).collect::<Option<_>>()?;
        (schema["$schema"] == DRAFT_7).then_some(QuickCheck { root: reader.part(schema)?, definitions })
    }

    pub fn accepts(&self, root: &Node) -> bool {
        self.fits(&self.root, root)
    }

    #[inline]
    fn fits(&self, part: &Part, node: &Node) -> bool {
        part.types & types_of(node) != 0 && part.keywords.iter().all(|it| self.holds(it, node))
    }

    fn holds(&self, keyword: &Keyword, node: &Node) -> bool {
        match (keyword, &node.value) {
            (Keyword::Properties(known, others), Value::Map(_)) => node.entries().all(|entry| {
                known.get(&entry.key).or(others.as_deref()).is_none_or(|it| self.fits(it, entry))
            }),
            (Keyword::Required(keys), Value::Map(_)) => keys.iter().all(|&key| node.field(key).is_some()),
            (Keyword::Items(part), Value::List(items)) => items.iter().all(|it| self.fits(part, it)),
            (Keyword::Enum(options), Value::Str(text)) => options.iter().any(|it| it == text),
            (Keyword::Format(accepts), Value::Str(text)) => accepts(text),
            (Keyword::Value(range), Value::Int(number)) => range.contains(number),
            (Keyword::Length(of_type, range), value) if of_type & types_of(node) != 0 => {
                range.contains(&match value {
                    Value::Str(text) => text.chars().count(),
                    Value::List(items) => items.len(),
                    _ => node.entries().count(),
                })
            }
            (Keyword::Reference(index), _) => self.fits(&self.definitions[*index], node),
            (Keyword::AllOf(parts), _) => parts.iter().all(|it| self.fits(it, node)),
            (Keyword::AnyOf(parts), _) => parts.iter().any(|it| self.fits(it, node)),
            // Only its type shows for sure that a value does not fit the other alternatives.
            (Keyword::OneOf(parts), _) => {
                let mut of_its_type = parts.iter().filter(|it| it.types & types_of(node) != 0);
                of_its_type.next().is_some_and(|it| self.fits(it, node)) && of_its_type.next().is_none()
            }
            (Keyword::Unsure | Keyword::Enum(_), _) | (Keyword::Value(_), Value::Float(_)) => false,
            _ => true,
        }
    }
}

/// A whole float is too large for an integer, and of no type here.
fn types_of(node: &Node) -> u8 {
    match node.value {
        Value::Null => 1,
        Value::Bool(..) => 1 << 1,
        Value::Int(_) => 1 << 2 | 1 << 3,
        Value::Float(number) => u8::from(number.fract() != 0.0) << 3,
        Value::Str(_) => 1 << 4,
        Value::List(_) => 1 << 5,
        Value::Map(_) => 1 << 6,
    }
}

fn type_bit(name: &str) -> Option<u8> {
    Some(1 << TYPES.iter().position(|it| *it == name)?)
}

/// The place of each definition, by its name.
struct Reader<'a>(FxHashMap<&'a str, usize>);

impl Reader<'_> {
    fn part(&self, schema: &Json) -> Option<Part> {
        let mut part = Part { types: if *schema == false { 0 } else { u8::MAX }, keywords: Vec::new() };
        if schema.is_boolean() {
            return Some(part);
        }
        let (mut known, mut others) = (FxHashMap::default(), None);
        for (name, value) in schema.as_object()? {
            match name.as_str() {
                "$schema" | "definitions" | "nullable" => {}
                "type" => part.types = types(value)?,
                "properties" => {
                    let read = |(key, it): (&String, _)| Some((key.as_str().into(), self.part(it)?));
                    known = value.as_object()?.iter().map(read).collect::<Option<_>>()?;
                }
                "additionalProperties" => others = Some(self.part(value)?.into()),
                _ => part.keywords.push(self.keyword(name, value)?),
            }
        }
        part.keywords
            .extend((!known.is_empty() || others.is_some()).then_some(Keyword::Properties(known, others)));
        // Draft 7 ignores what stands beside a reference, so such a type rules nothing out.
        if schema.get("$ref").is_some() {
            part.types = u8::MAX;
        }
        Some(part)
    }

    fn keyword(&self, name: &str, value: &Json) -> Option<Keyword> {
        let parts = || value.as_array()?.iter().map(|it| self.part(it)).collect::<Option<_>>();
        let count = || usize::try_from(value.as_u64()?).ok();
        Some(match name {
            "required" => Keyword::Required(
                value.as_array()?.iter().map(|it| Some(it.as_str()?.into())).collect::<Option<_>>()?,
            ),
            "items" => Keyword::Items(self.part(value)?.into()),
            "enum" => {
                Keyword::Enum(value.as_array()?.iter().filter_map(Json::as_str).map(String::from).collect())
            }
            "format" if value.as_str()?.starts_with(PATTERN_FORMAT) => Keyword::Unsure,
            "format" => Keyword::Format(formats::ALL.iter().find(|it| *value == *it.id())?.accepts),
            "minimum" => Keyword::Value(value.as_i64()?..=i64::MAX),
            "maximum" => Keyword::Value(i64::MIN..=value.as_i64()?),
            "minLength" => Keyword::Length(type_bit("string")?, count()?..=usize::MAX),
            "maxLength" => Keyword::Length(type_bit("string")?, 0..=count()?),
            "minItems" => Keyword::Length(type_bit("array")?, count()?..=usize::MAX),
            "maxItems" => Keyword::Length(type_bit("array")?, 0..=count()?),
            "maxProperties" => Keyword::Length(type_bit("object")?, 0..=count()?),
            "$ref" => Keyword::Reference(*self.0.get(value.as_str()?.strip_prefix(DEFINITIONS)?)?),
            "allOf" => Keyword::AllOf(parts()?),
            "anyOf" => Keyword::AnyOf(parts()?),
            "oneOf" => Keyword::OneOf(parts()?),
            _ => return None,
        })
    }
}

fn types(value: &Json) -> Option<u8> {
    let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let bits = names.iter().try_fold(0, |bits: u8, name| Some(bits | type_bit(name.as_str()?)?))?;
    (bits != 0 && bits.count_ones() as usize == names.len()).then_some(bits)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::yaml::node;

    fn of(mut schema: Json) -> Option<QuickCheck> {
        schema["$schema"] = DRAFT_7.into();
        QuickCheck::of(&schema)
    }

    #[test]
    fn it_accepts_only_what_it_is_sure_of() {
        let either =
            json!({"oneOf": [{"type": "integer"}, {"type": "number"}, {"type": "string", "minLength": 2}]});
        let check =
            of(json!({"properties": {"a": either}, "required": ["a"], "additionalProperties": false}))
                .unwrap();
        let verdicts =
            ["a: 1.5", "a: éé", "{a: xy, b: ~}", "a: 1", "a: é", "a: ~", "{a: xy, b: 1}", "a: 1e30"];
        assert_eq!(
            verdicts.map(|it| check.accepts(&node(it))),
            [true, true, true, false, false, false, false, false]
        );
    }

    #[test]
    fn an_unknown_or_malformed_keyword_leaves_the_schema_to_the_crate() {
        for schema in
            [json!({"not": {}}), json!({"type": "text"}), json!({"minItems": -1}), json!({"$ref": "#/a"})]
        {
            assert!(of(json!({"items": schema})).is_none());
        }
    }
}
