//! Compiles a schema, validates objects against it, and turns the validator's errors into faults.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{JsonType, PatternOptions, ValidationError, Validator};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::dialect::Dialect;
use super::fault::{Fault, Hint, MOST_FAULTS, Problem, joined};
use super::instance::Tree;
use super::release_faults::{self, Running};
use super::shape::Shapes;
use super::structure::Walked;
use super::{formats, hint, structure, translate, validations};
use crate::go::GoPattern;
use crate::model::Cluster;
use crate::suggest::counted;
use crate::yaml::{Node, Step, Value, path_text};

thread_local! {
    /// The strings that a pattern could not judge, each with that pattern and the reason. They are
    /// kept here because a format's check can answer only yes or no.
    static UNCHECKED: RefCell<FxHashMap<String, (String, &'static str)>> = RefCell::default();
}

pub struct Schema {
    shapes: Shapes,
    validator: Validator<Tree>,
}

impl Schema {
    pub(super) fn compile(mut json: Json, dialect: Dialect) -> Result<Schema, String> {
        translate::add_object_fields(&mut json);
        Schema::compile_value(json, dialect)
    }

    /// Compiles the schema of a value that is not a whole object, such as a CRD field's default.
    pub fn of_field(schema: &Node) -> Option<Schema> {
        let dialect = Dialect {
            is_custom: true,
            prunes_bare_objects: true,
            ..Dialect::default()
        };
        Schema::compile_value(schema.to_json(), dialect).ok()
    }

    fn compile_value(mut json: Json, dialect: Dialect) -> Result<Schema, String> {
        translate::add_embedded_fields(&mut json);
        let shapes = Shapes::new(&json, dialect);
        let patterns = translate::to_json_schema(&mut json, dialect);
        Ok(Schema {
            shapes,
            validator: validator(&json, patterns)?,
        })
    }

    /// Fills in the schema's defaults, and validates the result. Each value gets at most one fault.
    pub fn validate(&self, written: &Node, cluster: &Cluster) -> Vec<Fault> {
        let Some(defaulted) = self.shapes.with_defaults(written) else {
            return self.faults_in(written, cluster);
        };
        let mut faults = self.faults_in(&defaulted, cluster);
        // A release that lacks a field does not fill in that field's default.
        faults.retain(|fault| {
            !matches!(fault.problem, Problem::UnknownField(_))
                || fault.scope.is_none()
                || written.descend(&fault.path).is_some()
        });
        faults
    }

    /// Gives the value with the schema's defaults filled in.
    pub fn with_defaults(&self, written: &Node) -> Node {
        let defaulted = self.shapes.with_defaults(written);
        defaulted.unwrap_or_else(|| written.clone())
    }

    /// Validates a value without filling in defaults, and gives the faults that every release
    /// finds.
    pub fn validate_without_defaults(&self, root: &Node) -> Vec<Fault> {
        let mut faults = self.faults_in(root, &Cluster::default());
        faults.retain(|fault| fault.scope.is_none());
        faults
    }

    fn faults_in(&self, root: &Node, cluster: &Cluster) -> Vec<Fault> {
        let running = Running::new(cluster, self.shapes.dialect);
        let Walked {
            mut faults,
            by_release,
            rule_sites,
        } = structure::check(&self.shapes, root, running);
        if !self.validator.is_valid(root) {
            faults.extend(
                self.validator
                    .iter_errors(root)
                    .flat_map(|error| self.faults_of(&error, root, running))
                    .take(MOST_FAULTS),
            );
            for fault in &mut faults {
                hint::explain(&self.shapes, root, fault);
            }
            let explained: FxHashSet<String> = faults
                .iter()
                .flat_map(|fault| &fault.implied)
                .map(|path| path_text(path))
                .collect();
            faults.sort_by_key(|fault| {
                !matches!(
                    fault.problem,
                    Problem::UnknownField(_) | Problem::Type(_) | Problem::FractionalQuantity
                )
            });
            let mut seen = FxHashSet::default();
            faults.retain_mut(|fault| match &fault.problem {
                Problem::Missing(field) => {
                    fault.implied = vec![joined(&fault.path, field)];
                    let path = path_text(&fault.implied[0]);
                    !explained.contains(&path) && seen.insert(path)
                }
                // This is the validator's own fault for a key that another fault already says to
                // move.
                Problem::UnknownField(Hint::Among(_))
                    if explained.contains(&path_text(&fault.path)) =>
                {
                    false
                }
                _ => seen.insert(path_text(&fault.path)),
            });
        }
        validations::check(&self.shapes, rule_sites, &mut faults);
        release_faults::merge(&mut faults, by_release, running);
        let mut unchecked = UNCHECKED.take();
        if !unchecked.is_empty() {
            root.visit(&mut Vec::new(), &mut |node, path| {
                let Some((pattern, why)) = node.as_str().and_then(|text| unchecked.remove(text))
                else {
                    return;
                };
                faults.push(Fault::new(
                    path,
                    node,
                    Problem::PatternSkipped { pattern, why },
                ));
            });
        }
        faults
    }

    fn faults_of(&self, error: &ValidationError, root: &Node, running: Running) -> Vec<Fault> {
        let mut node = root;
        let mut path = Vec::new();
        for token in error.instance_path().as_str().split('/').skip(1) {
            let step = match token.parse().ok().filter(|_| node.is_list()) {
                Some(index) => Step::Index(index),
                None => Step::Key(token.replace("~1", "/").replace("~0", "~").into()),
            };
            let Some(child) = node.child(&step) else {
                return Vec::new();
            };
            node = child;
            path.push(step);
        }
        let counts_only_keys = matches!(
            error.kind(),
            Kind::Required { .. } | Kind::Type { .. } | Kind::AdditionalProperties { .. }
        );
        // Go reads a null item of a list as an empty one.
        let is_zero_value = node.is_null() && !self.shapes.dialect.is_custom;
        // Go also reads a list of numbers as bytes.
        let is_bytes = node.is_list()
            && !self.shapes.dialect.is_custom
            && node.items().iter().all(|item| {
                item.is_null()
                    || item
                        .as_int()
                        .is_some_and(|number| u8::try_from(number).is_ok())
            })
            && self
                .shapes
                .at(&path)
                .is_some_and(|shape| shape.format == "byte");
        if node.unknown || is_zero_value || is_bytes || (!counts_only_keys && node.holds_unknown())
        {
            return Vec::new();
        }
        if let Kind::AdditionalProperties { unexpected }
        | Kind::UnevaluatedProperties { unexpected } = error.kind()
        {
            let unknown = |key: &String| {
                Some(Fault::new(
                    &joined(&path, key),
                    node.get(key)?,
                    Problem::UnknownField(Hint::Among(Vec::new())),
                ))
            };
            return unexpected
                .iter()
                .filter(|key| !(path.is_empty() && *key == "sops"))
                .take(MOST_FAULTS)
                .filter_map(unknown)
                .collect();
        }
        let fault = Fault::new(&path, node, self.problem(error.kind(), node, &path));
        Vec::from_iter(release_faults::limit(
            fault,
            error.kind(),
            &self.shapes,
            running,
        ))
    }

    fn problem(&self, kind: &Kind, node: &Node, path: &[Step]) -> Problem {
        let text = |value: &Json| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), String::from)
        };
        let count = |limit: &u64, noun| counted(*limit as usize, noun);
        Problem::Must(match kind {
            Kind::Type { .. }
                if matches!(node.value, Value::Float(_))
                    && self.shapes.at(path).is_some_and(|shape| shape.is_quantity) =>
            {
                return Problem::FractionalQuantity;
            }
            Kind::Type {
                kind: TypeKind::Single(wanted),
            } => return Problem::Type(vec![type_name(*wanted)]),
            Kind::Type {
                kind: TypeKind::Multiple(wanted),
            } => {
                return Problem::Type(
                    wanted
                        .iter()
                        .filter(|json_type| *json_type != JsonType::Null)
                        .map(type_name)
                        .collect(),
                );
            }
            Kind::Enum { options } => {
                return Problem::Enum(
                    options
                        .as_array()
                        .into_iter()
                        .flatten()
                        .filter(|option| !option.is_null() && *option != "")
                        .map(text)
                        .collect(),
                );
            }
            Kind::Constant { expected_value } => return Problem::Enum(vec![text(expected_value)]),
            Kind::Required { property } => return Problem::Missing(text(property)),
            Kind::Minimum { limit } => format!("be at least {limit}"),
            Kind::Maximum { limit } => format!("be at most {limit}"),
            Kind::ExclusiveMinimum { limit } => format!("be above {limit}"),
            Kind::ExclusiveMaximum { limit } => format!("be below {limit}"),
            Kind::MultipleOf { multiple_of } => format!("be a multiple of {multiple_of}"),
            Kind::MinLength { limit } => format!("have at least {}", count(limit, "character")),
            Kind::MaxLength { limit } => format!("have at most {}", count(limit, "character")),
            Kind::MinItems { limit } => format!("have at least {}", count(limit, "item")),
            Kind::MaxItems { limit } => format!("have at most {}", count(limit, "item")),
            Kind::MinProperties { limit } => format!("have at least {}", count(limit, "field")),
            Kind::MaxProperties { limit } => format!("have at most {}", count(limit, "field")),
            Kind::UniqueItems => "have no item twice".into(),
            Kind::Format { format } => match format.strip_prefix(translate::PATTERN_FORMAT) {
                Some(pattern) => format!("match `{pattern}`"),
                None => format!("be {}", formats::describe(format)),
            },
            Kind::OneOfMultipleValid { .. } => "fit only one of the schema's alternatives".into(),
            Kind::OneOfNotValid { .. } | Kind::AnyOf { .. } => {
                "fit one of the schema's alternatives".into()
            }
            Kind::Not { schema } => format!("not match `{schema}`"),
            other => format!("satisfy the schema's `{}`", other.keyword()),
        })
    }
}

fn type_name(wanted: JsonType) -> &'static str {
    match wanted {
        JsonType::Array => "a list",
        JsonType::Boolean => "a boolean",
        JsonType::Integer => "an integer",
        JsonType::Null => "null",
        JsonType::Number => "a number",
        JsonType::Object => "a map",
        JsonType::String => "a string",
    }
}

fn validator(json: &Json, patterns: FxHashMap<String, String>) -> Result<Validator<Tree>, String> {
    let mut options = jsonschema::options_for::<Tree>()
        .should_validate_formats(true)
        .with_pattern_options(PatternOptions::regex());
    for format in &formats::ALL {
        options = options.with_format(format.id(), format.accepts);
    }
    for (name, pattern) in patterns {
        // A pattern is compiled on first use, since most patterns of a large schema are never
        // needed.
        let compiled = Arc::new(OnceLock::new());
        options = options.with_format(name, move |text: &str| {
            let verdict = match compiled.get_or_init(|| GoPattern::of(&pattern)) {
                Ok(compiled) => compiled.is_match(text).ok_or("it is too large"),
                Err(_) => Err("Go has no such syntax"),
            };
            verdict.unwrap_or_else(|why| {
                UNCHECKED.with_borrow_mut(|all| all.insert(text.into(), (pattern.clone(), why)));
                true
            })
        });
    }
    options.build(json).map_err(|error| error.to_string())
}
