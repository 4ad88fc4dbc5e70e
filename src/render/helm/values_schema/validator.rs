//! Applies a values schema to a chart's values, and keeps only the violations that are certain.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::assertions::{self, Answer};
use super::chart_value::{ChartValue, Content, number_of};
use super::dialect::Dialect;
use super::dialect::names_draft;
use super::schema::ValuesSchema;
use crate::source::Span;
use crate::suggest::nearest;
use crate::yaml::{Node, Step};

/// These end a schema whose references run in a circle, or multiply.
const MOST_STEPS: usize = 1_000_000;
const MOST_LEVELS: usize = 200;

#[derive(Default)]
pub struct Validation {
    pub violations: Vec<Violation>,
    /// The first thing that kept a given value from being checked.
    pub gap: Option<SchemaGap>,
}

#[derive(Clone, Copy)]
pub enum SchemaGap {
    Remote(Span),
    PastBound(Span),
}

pub struct Violation {
    pub path: Vec<Step>,
    /// Where the value is written, or the map that lacks it. It may be nowhere.
    pub span: Span,
    pub keyword: Span,
    /// This continues a sentence that starts with the path.
    pub problem: String,
    pub is_absence: bool,
    /// The key that may have been meant, if the schema does not allow the written one.
    pub meant: Option<String>,
}

/// In this order, `min` is the verdict of "and", and `max` that of "or".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Fails,
    Undecided,
    Holds,
}

struct Validator<'a> {
    schema: &'a ValuesSchema,
    found: Validation,
    path: Vec<Step>,
    /// The entries and items that some keyword has judged, or may have. `unevaluatedProperties` and
    /// `unevaluatedItems` apply to the others.
    evaluated: Vec<*const ChartValue>,
    /// How many schemas were undecided so far.
    doubts: usize,
    steps: usize,
    level: usize,
}

pub fn validate(schema: &ValuesSchema, values: &ChartValue) -> Validation {
    let mut validator = Validator {
        schema,
        found: Validation::default(),
        path: Vec::new(),
        evaluated: Vec::new(),
        doubts: 0,
        steps: 0,
        level: 0,
    };
    if validator.apply(&schema.root, values) == Verdict::Holds {
        validator.found.gap = None;
    }
    validator.found
}

/// Gives the verdict of a rule that holds for what is in sight of the value.
fn holds_unless_open(value: &ChartValue) -> Verdict {
    if value.is_open {
        Verdict::Undecided
    } else {
        Verdict::Holds
    }
}

impl Validator<'_> {
    fn apply(&mut self, schema: &Node, value: &ChartValue) -> Verdict {
        self.steps += 1;
        let verdict = if self.steps > MOST_STEPS || self.level > MOST_LEVELS {
            let start = self.schema.root.head();
            self.found.gap.get_or_insert(SchemaGap::PastBound(start));
            self.evaluate_all(value)
        } else if schema.as_bool() == Some(false) {
            self.fail(value.key_span, schema, "is not allowed".into())
        } else if value.content == Content::Unknown && !schema.children().is_empty() {
            Verdict::Undecided
        } else {
            self.level += 1;
            let verdict = self.apply_keywords(schema, value);
            self.level -= 1;
            verdict
        };
        self.doubts += usize::from(verdict == Verdict::Undecided);
        verdict
    }

    fn apply_keywords(&mut self, schema: &Node, value: &ChartValue) -> Verdict {
        let dialect = self.schema.dialect;
        let first_evaluated = self.evaluated.len();
        let earlier_doubts = self.doubts;
        let mut verdict = Verdict::Holds;
        let has_doubtful_siblings =
            schema.entry("$ref").is_some() && !names_draft(&self.schema.root);
        for keyword in dialect.keywords(schema) {
            let earlier_violations = self.found.violations.len();
            let mut own = self.apply_keyword(schema, keyword, value);
            if has_doubtful_siblings && keyword.key != "$ref" && own == Verdict::Fails {
                self.found.violations.truncate(earlier_violations);
                own = Verdict::Undecided;
            }
            verdict = verdict.min(own);
        }
        let of_rest = match value.content {
            Content::Map(_) => "unevaluatedProperties",
            _ => "unevaluatedItems",
        };
        if let Some(rest) = schema.entry(of_rest).filter(|_| dialect.has(of_rest)) {
            let evaluated: FxHashSet<_> =
                self.evaluated[first_evaluated..].iter().copied().collect();
            // What an undecided branch has judged may be left for this keyword after all.
            if self.doubts > earlier_doubts || value.is_open {
                verdict = verdict.min(Verdict::Undecided);
            }
            for (step, child) in steps_below(value) {
                if !evaluated.contains(&std::ptr::from_ref(child)) {
                    verdict = verdict.min(self.apply_below(step, rest, child));
                }
            }
        }
        verdict
    }

    fn apply_keyword(&mut self, schema: &Node, keyword: &Node, value: &ChartValue) -> Verdict {
        match (keyword.key.as_str(), &value.content) {
            ("$ref" | "$dynamicRef" | "$recursiveRef", _) => self.follow(keyword, value),
            ("allOf", _) => {
                let verdicts = keyword
                    .children()
                    .iter()
                    .map(|part| self.apply(part, value));
                verdicts.min().unwrap_or(Verdict::Holds)
            }
            ("anyOf" | "oneOf", _) => self.apply_alternatives(keyword, value),
            ("not", _) => {
                let first_evaluated = self.evaluated.len();
                let (verdict, _) = self.try_out(keyword, value);
                self.evaluated.truncate(first_evaluated);
                match verdict {
                    Verdict::Holds => {
                        self.fail(value.span, keyword, "has a form that is ruled out".into())
                    }
                    Verdict::Undecided => Verdict::Undecided,
                    Verdict::Fails => Verdict::Holds,
                }
            }
            ("if", _) => self.apply_condition(schema, keyword, value),
            ("required", Content::Map(_)) => self.require_keys(keyword, value),
            ("properties", Content::Map(entries)) => self.apply_properties(keyword, value, entries),
            ("patternProperties", Content::Map(entries)) => {
                holds_unless_open(value).min(self.apply_patterns(keyword, entries))
            }
            ("additionalProperties", Content::Map(entries)) => {
                holds_unless_open(value).min(self.apply_additional(schema, keyword, entries))
            }
            ("propertyNames", Content::Map(entries)) => {
                holds_unless_open(value).min(self.apply_to_names(keyword, entries))
            }
            ("dependencies" | "dependentRequired" | "dependentSchemas", Content::Map(entries)) => {
                self.apply_dependencies(keyword, value, entries)
            }
            ("items" | "prefixItems" | "additionalItems", Content::List(items)) => {
                holds_unless_open(value).min(self.apply_items(schema, keyword, items))
            }
            ("contains", Content::List(items)) => {
                self.apply_contains(schema, keyword, value, items)
            }
            _ => match assertions::check(schema, keyword, value) {
                Answer::Holds => Verdict::Holds,
                Answer::Undecided => Verdict::Undecided,
                Answer::Fails(problem) => self.fail(value.span, keyword, problem),
            },
        }
    }

    fn fail(&mut self, span: Span, keyword: &Node, problem: String) -> Verdict {
        self.found.violations.push(Violation {
            path: self.path.clone(),
            span,
            keyword: keyword.key_span,
            problem,
            is_absence: false,
            meant: None,
        });
        Verdict::Fails
    }

    fn apply_below(&mut self, step: Step, schema: &Node, child: &ChartValue) -> Verdict {
        let first_evaluated = self.evaluated.len();
        self.path.push(step);
        let verdict = self.apply(schema, child);
        self.path.pop();
        self.evaluated.truncate(first_evaluated);
        self.evaluated.push(child);
        verdict
    }

    /// Applies a schema that the value is free to break, and gives its violations to the caller.
    fn try_out(&mut self, schema: &Node, value: &ChartValue) -> (Verdict, Vec<Violation>) {
        let first_violation = self.found.violations.len();
        let first_evaluated = self.evaluated.len();
        let verdict = self.apply(schema, value);
        if verdict == Verdict::Fails {
            self.evaluated.truncate(first_evaluated);
        }
        (verdict, self.found.violations.split_off(first_violation))
    }

    /// Stands in for a schema that is not applied, and may judge any part of the value.
    fn evaluate_all(&mut self, value: &ChartValue) -> Verdict {
        self.evaluated
            .extend(value.children().into_iter().map(std::ptr::from_ref));
        Verdict::Undecided
    }

    fn follow(&mut self, reference: &Node, value: &ChartValue) -> Verdict {
        if let Some(target) = self.schema.targets.get(&reference.span) {
            return self.apply(target, value);
        }
        if !value.is_blank() {
            self.found
                .gap
                .get_or_insert(SchemaGap::Remote(reference.key_span));
        }
        self.evaluate_all(value)
    }

    fn apply_alternatives(&mut self, keyword: &Node, value: &ChartValue) -> Verdict {
        let first_evaluated = self.evaluated.len();
        let branches = keyword.children().iter();
        let trials: Vec<_> = branches.map(|branch| self.try_out(branch, value)).collect();
        let count = |wanted| {
            trials
                .iter()
                .filter(|(verdict, _)| *verdict == wanted)
                .count()
        };
        let takes_one = keyword.key == "oneOf";
        match (count(Verdict::Holds), count(Verdict::Undecided)) {
            (2.., _) if takes_one => {
                let problem = "fits several forms, of which it must fit exactly one";
                return self.fail(value.span, keyword, problem.into());
            }
            (1, 1..) if takes_one => return Verdict::Undecided,
            (1.., _) => return Verdict::Holds,
            (0, 1..) => return Verdict::Undecided,
            (0, 0) => {}
        }
        // One wrong value is reported once, and not again by an `unevaluated` keyword.
        self.evaluated.truncate(first_evaluated);
        self.evaluate_all(value);
        // If only one form fits the value's outside, the mistake is inside the value.
        let depth = self.path.len();
        let mut near_fits =
            trials
                .into_iter()
                .map(|(_, violations)| violations)
                .filter(|violations| {
                    violations
                        .iter()
                        .all(|violation| violation.path.len() > depth)
                });
        match (near_fits.next(), near_fits.next()) {
            (Some(violations), None) => {
                self.found.violations.extend(violations);
                Verdict::Fails
            }
            _ => self.fail(
                value.span,
                keyword,
                "fits none of the forms that are allowed".into(),
            ),
        }
    }

    fn apply_condition(&mut self, schema: &Node, condition: &Node, value: &ChartValue) -> Verdict {
        let branch = match self.try_out(condition, value).0 {
            Verdict::Holds => schema.entry("then"),
            Verdict::Fails => schema.entry("else"),
            Verdict::Undecided => {
                let branches = ["then", "else"]
                    .into_iter()
                    .filter_map(|key| schema.entry(key));
                let worst = branches.map(|branch| self.try_out(branch, value).0).min();
                return worst.unwrap_or(Verdict::Holds).max(Verdict::Undecided);
            }
        };
        branch.map_or(Verdict::Holds, |branch| self.apply(branch, value))
    }

    fn require_keys(&mut self, names: &Node, map: &ChartValue) -> Verdict {
        let mut verdict = Verdict::Holds;
        for name in names.children() {
            let key = name.text().unwrap_or_default();
            if matches!(&map.content, Content::Map(entries) if entries.contains_key(key)) {
                continue;
            }
            if map.is_open {
                return Verdict::Undecided;
            }
            self.found.violations.push(Violation {
                path: [&self.path[..], &[Step::Key(key.into())]].concat(),
                span: map.key_span,
                keyword: name.span,
                problem: "must be set".into(),
                is_absence: true,
                meant: None,
            });
            verdict = Verdict::Fails;
        }
        verdict
    }

    fn apply_properties(&mut self, keyword: &Node, map: &ChartValue, entries: &Entries) -> Verdict {
        let mut verdict = Verdict::Holds;
        for property in keyword.children() {
            verdict = verdict.min(match entries.get(property.key.as_str()) {
                Some(entry) => self.apply_below(Step::Key(property.key), property, entry),
                None => holds_unless_open(map),
            });
        }
        verdict
    }

    fn apply_patterns(&mut self, keyword: &Node, entries: &Entries) -> Verdict {
        let mut verdict = Verdict::Holds;
        for property in keyword.children() {
            for (key, entry) in entries {
                verdict = verdict.min(match assertions::matches(&property.key, key) {
                    Some(true) => self.apply_below(Step::Key(key.as_str().into()), property, entry),
                    Some(false) => Verdict::Holds,
                    None => Verdict::Undecided,
                });
            }
        }
        verdict
    }

    fn apply_additional(&mut self, schema: &Node, keyword: &Node, entries: &Entries) -> Verdict {
        let keys_under = |name| {
            let properties = schema.entry(name).map_or(&[][..], Node::children);
            properties.iter().map(|property| property.key.as_str())
        };
        let listed: FxHashSet<&str> = keys_under("properties").collect();
        let mut verdict = Verdict::Holds;
        for (key, entry) in entries {
            let may_match = |pattern| assertions::matches(pattern, key) != Some(false);
            if listed.contains(key.as_str()) || keys_under("patternProperties").any(may_match) {
                continue;
            }
            let first_violation = self.found.violations.len();
            verdict = verdict.min(self.apply_below(Step::Key(key.as_str().into()), keyword, entry));
            if keyword.as_bool() == Some(false)
                && let Some(violation) = self.found.violations.get_mut(first_violation)
            {
                violation.meant = nearest(key, keys_under("properties")).map(String::from);
            }
        }
        verdict
    }

    fn apply_to_names(&mut self, keyword: &Node, entries: &Entries) -> Verdict {
        let mut verdict = Verdict::Holds;
        for (key, entry) in entries {
            let name = ChartValue {
                content: Content::Text(key.clone()),
                span: entry.key_span,
                key_span: entry.key_span,
                is_open: false,
            };
            self.path.push(Step::Key(key.as_str().into()));
            verdict = verdict.min(match self.try_out(keyword, &name).0 {
                Verdict::Fails => self.fail(name.span, keyword, "is not allowed as a key".into()),
                other => other,
            });
            self.path.pop();
        }
        verdict
    }

    fn apply_dependencies(
        &mut self,
        keyword: &Node,
        map: &ChartValue,
        entries: &Entries,
    ) -> Verdict {
        let mut verdict = Verdict::Holds;
        for dependency in keyword.children() {
            verdict = verdict.min(match entries.get(dependency.key.as_str()) {
                Some(_) if dependency.is_list() => self.require_keys(dependency, map),
                Some(_) => self.apply(dependency, map),
                None if map.is_open => self.evaluate_all(map),
                None => Verdict::Holds,
            });
        }
        verdict
    }

    fn apply_items(&mut self, schema: &Node, keyword: &Node, items: &[ChartValue]) -> Verdict {
        let is_newest = self.schema.dialect == Dialect::Draft2020;
        let by_position = schema
            .entry(if is_newest { "prefixItems" } else { "items" })
            .filter(|list| list.is_list())
            .map(Node::children);
        let mut verdict = Verdict::Holds;
        for (index, item) in items.iter().enumerate() {
            let of_item = match by_position {
                Some(schemas) if keyword.is_list() => schemas.get(index),
                Some(schemas) => (index >= schemas.len()).then_some(keyword),
                None => (keyword.key == "items").then_some(keyword),
            };
            if let Some(of_item) = of_item {
                verdict = verdict.min(self.apply_below(Step::Index(index), of_item, item));
            }
        }
        verdict
    }

    fn apply_contains(
        &mut self,
        schema: &Node,
        keyword: &Node,
        list: &ChartValue,
        items: &[ChartValue],
    ) -> Verdict {
        let dialect = self.schema.dialect;
        let bound = |name| number_of(schema.entry(name).filter(|_| dialect.has(name))?);
        let allowed =
            bound("minContains").unwrap_or(1.0)..=bound("maxContains").unwrap_or(f64::INFINITY);
        let mut certain = 0.0;
        let mut possible = if list.is_open { f64::INFINITY } else { 0.0 };
        for item in items {
            let (verdict, _) = self.try_out(keyword, item);
            certain += f64::from(verdict == Verdict::Holds);
            possible += f64::from(verdict != Verdict::Fails);
            if verdict != Verdict::Fails && dialect == Dialect::Draft2020 {
                self.evaluated.push(item);
            }
        }
        if possible < *allowed.start() {
            self.fail(
                list.span,
                keyword,
                "has too few items of a required form".into(),
            )
        } else if certain > *allowed.end() {
            self.fail(list.span, keyword, "has too many items of one form".into())
        } else if allowed.contains(&certain) && allowed.contains(&possible) {
            Verdict::Holds
        } else {
            Verdict::Undecided
        }
    }
}

type Entries = BTreeMap<String, ChartValue>;

fn steps_below(value: &ChartValue) -> Vec<(Step, &ChartValue)> {
    match &value.content {
        Content::Map(entries) => entries
            .iter()
            .map(|(key, entry)| (Step::Key(key.as_str().into()), entry))
            .collect(),
        Content::List(items) => (0..).map(Step::Index).zip(items).collect(),
        _ => Vec::new(),
    }
}
