//! Works out which values a chart's templates can read, on any branch, without running them.
//!
//! When in doubt, a value counts as read, so that it is not wrongly reported as unused.

use std::rc::Rc;

use gotmpl::parse::{Expr, ListNode, Node as Syntax, PipeNode, SmolStr};
use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::Chart;
use super::reads::{ANY, Reads};
use crate::load::Store;

/// Past this many steps, or `MOST_LEVELS` nested blocks, every value counts as read.
const MOST_STEPS: usize = 200_000;
const MOST_LEVELS: usize = 96;
/// If an expression may give more shapes than this, all the values in them count as read.
const MOST_SHAPES: usize = 64;

/// One thing that an expression may evaluate to. Only things that lead to values are tracked.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Shape<'a> {
    /// The context of the chart whose values lie at this path.
    Context(Rc<[&'a str]>),
    Subcharts(Rc<[&'a str]>),
    Values(Rc<[&'a str]>),
    /// A dict or a list that a template made.
    Made(Rc<[(&'a str, Shapes<'a>)]>),
}

type Shapes<'a> = Vec<Shape<'a>>;

struct Walker<'a> {
    reads: Reads,
    helpers: FxHashMap<&'a str, &'a ListNode>,
    /// Each helper with the arguments that it was already walked with.
    seen: FxHashSet<(&'a str, Shapes<'a>)>,
    variables: Vec<(&'a str, Shapes<'a>)>,
    steps: usize,
    level: usize,
}

pub fn find_reads(store: &Store, chart: &Chart) -> Reads {
    let parsed = chart
        .tree()
        .into_iter()
        .rev()
        .flat_map(|member| &member.templates)
        .map(|template| template.parsed(store).as_ref().ok());
    let Some(parsed) = parsed.collect::<Option<Vec<_>>>() else {
        return Reads::everything();
    };
    let helpers = parsed
        .iter()
        .flat_map(|file| &file.definitions)
        .map(|helper| (helper.name.as_str(), &helper.body))
        .collect();
    let mut walker = Walker {
        reads: Reads::default(),
        helpers,
        seen: FxHashSet::default(),
        variables: Vec::new(),
        steps: 0,
        level: 0,
    };
    walker.walk_chart(store, chart, &[]);
    walker.reads
}

impl<'a> Walker<'a> {
    /// Counts a step, and tells whether the walk can stop because every value counts as read.
    fn step_and_check_limits(&mut self) -> bool {
        self.steps += 1;
        self.reads.is_whole |= self.steps > MOST_STEPS || self.level > MOST_LEVELS;
        self.reads.is_whole
    }

    fn walk_chart(&mut self, store: &Store, chart: &'a Chart, path: &[&'a str]) {
        let below = |keys: &[&'a str]| [path, keys].concat();
        for key in ["global", "tags", "exports"] {
            self.reads.at(&below(&[key])).is_whole = true;
        }
        for parsed in chart
            .templates
            .iter()
            .filter(|template| !template.is_partial())
            .filter_map(|template| template.parsed(store).as_ref().ok())
        {
            self.walk_template(&parsed.body, vec![Shape::Context(path.into())]);
        }
        for dependency in &chart.dependencies {
            for condition in dependency
                .entry
                .str_at("condition")
                .into_iter()
                .flat_map(|conditions| conditions.split(','))
            {
                self.reads
                    .at(&below(&condition.trim().split('.').collect::<Vec<_>>()));
            }
            let own = below(&[&dependency.key]);
            self.reads.at(&own).is_whole |=
                dependency.chart.is_none() || dependency.entry.get("import-values").is_some();
            if let Some(subchart) = dependency.chart.as_deref()
                && !self.step_and_check_limits()
            {
                self.walk_chart(store, subchart, &own);
            }
        }
    }

    fn walk_template(&mut self, body: &'a ListNode, dot: Shapes<'a>) {
        let outer = std::mem::replace(&mut self.variables, vec![("$", dot.clone())]);
        self.walk_block(body, &dot);
        self.variables = outer;
    }

    fn walk_block(&mut self, list: &'a ListNode, dot: &Shapes<'a>) {
        let outer = self.variables.len();
        self.level += 1;
        for node in &list.nodes {
            match node {
                _ if self.step_and_check_limits() => break,
                Syntax::Action(action) => {
                    let value = self.pipeline(&action.pipe, dot);
                    if action.pipe.decl.is_empty() {
                        self.read_whole(&value)
                    } else {
                        self.bind(&action.pipe, &value)
                    }
                }
                Syntax::Template(call) => {
                    let argument = call
                        .pipe
                        .as_ref()
                        .map(|pipe| self.pipeline(pipe, dot))
                        .unwrap_or_default();
                    self.include(Some(&call.name), argument);
                }
                Syntax::If(branch) | Syntax::With(branch) | Syntax::Range(branch) => {
                    let value = self.pipeline(&branch.pipe, dot);
                    let outer = self.variables.len();
                    let value = if matches!(node, Syntax::Range(_)) {
                        self.field(&value, ANY)
                    } else {
                        value
                    };
                    self.bind(&branch.pipe, &value);
                    self.walk_block(
                        &branch.body,
                        if matches!(node, Syntax::If(_)) {
                            dot
                        } else {
                            &value
                        },
                    );
                    if let Some(else_body) = &branch.else_body {
                        self.walk_block(else_body, dot);
                    }
                    self.variables.truncate(outer);
                }
                _ => {}
            }
        }
        self.level -= 1;
        self.variables.truncate(outer);
    }

    fn bind(&mut self, pipe: &'a PipeNode, value: &Shapes<'a>) {
        for (index, name) in pipe.decl.iter().enumerate() {
            let value = if index + 1 == pipe.decl.len() {
                value.clone()
            } else {
                Vec::new()
            };
            if pipe.is_assign {
                self.widen(name, value)
            } else {
                self.variables.push((name, value))
            }
        }
    }

    /// Adds to what a variable may hold. It keeps the old shapes, since the assignment may be on a
    /// branch that is not taken.
    fn widen(&mut self, variable: &str, more: Shapes<'a>) {
        if let Some(index) = self
            .variables
            .iter()
            .rposition(|(declared, _)| *declared == variable)
        {
            self.variables[index].1 = self.union([self.variables[index].1.clone(), more]);
        }
    }

    fn union(&mut self, all: impl IntoIterator<Item = Shapes<'a>>) -> Shapes<'a> {
        let mut shapes = Vec::new();
        for shape in all.into_iter().flatten() {
            if !shapes.contains(&shape) {
                shapes.push(shape);
            }
        }
        if size(&shapes) > MOST_SHAPES {
            self.read_whole(&std::mem::take(&mut shapes));
        }
        shapes
    }

    fn read_whole(&mut self, value: &Shapes<'a>) {
        for shape in value {
            match shape {
                Shape::Context(path) | Shape::Subcharts(path) | Shape::Values(path) => {
                    self.reads.at(path).is_whole = true
                }
                Shape::Made(entries) => {
                    for (_, inner) in entries.iter() {
                        self.read_whole(inner);
                    }
                }
            }
        }
    }

    fn field(&mut self, value: &Shapes<'a>, key: &'a str) -> Shapes<'a> {
        let below = |path: &[&'a str]| Rc::from([path, &[key]].concat());
        let mut found = Vec::new();
        for shape in value {
            found.push(match shape {
                Shape::Context(path) if key == "Values" || key == ANY => {
                    vec![Shape::Values(path.clone())]
                }
                Shape::Context(path) if key == "Subcharts" => vec![Shape::Subcharts(path.clone())],
                Shape::Context(_) => Vec::new(),
                Shape::Subcharts(path) => vec![Shape::Context(below(path))],
                Shape::Values(_) if key == "AsMap" => vec![shape.clone()],
                // These methods may read any value below the map.
                Shape::Values(path) if matches!(key, "Table" | "PathValue" | "YAML") => {
                    self.reads.at(path).is_whole = true;
                    Vec::new()
                }
                Shape::Values(path) if path.len() >= MOST_LEVELS / 4 => {
                    self.reads.at(path).is_whole = true;
                    Vec::new()
                }
                Shape::Values(path) => {
                    self.reads.at(&below(path));
                    vec![Shape::Values(below(path))]
                }
                Shape::Made(entries) => entries
                    .iter()
                    .filter(|(entry_key, _)| key == ANY || [key, ANY].contains(entry_key))
                    .flat_map(|(_, inner)| inner.clone())
                    .collect(),
            });
        }
        self.union(found)
    }

    fn pipeline(&mut self, pipe: &'a PipeNode, dot: &Shapes<'a>) -> Shapes<'a> {
        let mut piped = None;
        for command in &pipe.commands {
            let Some((first, written)) = command.args.split_first() else {
                continue;
            };
            let mut arguments: Vec<Shapes> = written
                .iter()
                .map(|argument| self.expression(argument, dot))
                .collect();
            arguments.extend(piped.take());
            piped = Some(match first {
                Expr::Identifier(_, name) => self.call(name, written, arguments),
                other => self.expression(other, dot),
            });
        }
        piped.unwrap_or_default()
    }

    fn expression(&mut self, expression: &'a Expr, dot: &Shapes<'a>) -> Shapes<'a> {
        let (start, fields): (_, &[SmolStr]) = match expression {
            Expr::Dot(_) => (dot.clone(), &[]),
            Expr::Field(_, fields) => (dot.clone(), fields),
            Expr::Variable(_, name, fields) => (
                self.variables
                    .iter()
                    .rfind(|(declared, _)| declared == name)
                    .map(|variable| variable.1.clone())
                    .unwrap_or_default(),
                fields,
            ),
            Expr::Pipe(_, pipe) => (self.pipeline(pipe, dot), &[]),
            Expr::Chain(_, inner, fields) => (self.expression(inner, dot), fields),
            _ => return Vec::new(),
        };
        fields
            .iter()
            .fold(start, |value, key| self.field(&value, key))
    }

    fn call(
        &mut self,
        name: &str,
        written: &'a [Expr],
        mut arguments: Vec<Shapes<'a>>,
    ) -> Shapes<'a> {
        let literal = |index: usize| {
            if let Some(Expr::String(_, text)) = written.get(index) {
                Some(&**text)
            } else {
                None
            }
        };
        let key = |index| literal(index).unwrap_or(ANY);
        let count = arguments.len();
        let made = |entries: Vec<(&'a str, Shapes<'a>)>| {
            vec![Shape::Made(
                entries
                    .into_iter()
                    .filter(|(_, inner)| !inner.is_empty())
                    .collect(),
            )]
        };
        let result = match name {
            "include" if count == 2 => {
                self.include(literal(0), arguments.remove(1));
                Vec::new()
            }
            // This walk does not follow a string from the values. `unused` searches the text of
            // such strings instead.
            "tpl" if count == 2 => {
                self.read_whole(&arguments[0]);
                arguments[1]
                    .retain(|shape| !matches!(shape, Shape::Context(_)) || literal(0).is_some());
                self.read_whole(&arguments[1]);
                Vec::new()
            }
            "not" | "empty" | "eq" | "ne" | "len" | "kindIs" | "kindOf" | "typeIs" | "typeOf"
            | "typeIsLike" => Vec::new(),
            "and" | "or" | "default" | "coalesce" | "ternary" | "required" | "deepCopy"
            | "mustDeepCopy" | "omit" | "unset" | "concat" | "compact" => arguments.concat(),
            "index" | "get" | "hasKey" if count > 0 => {
                let found = (1..count).fold(arguments.remove(0), |value, index| {
                    self.field(&value, key(index))
                });
                if name == "hasKey" { Vec::new() } else { found }
            }
            "dig" if count > 2 => [
                (0..count - 2).fold(arguments.remove(count - 1), |value, index| {
                    self.field(&value, key(index))
                }),
                arguments.remove(count - 2),
            ]
            .concat(),
            "first" | "last" if count == 1 => self.field(&arguments[0], ANY),
            "dict" => made(
                arguments
                    .into_iter()
                    .enumerate()
                    .skip(1)
                    .step_by(2)
                    .map(|(index, inner)| (key(index - 1), inner))
                    .collect(),
            ),
            "list" | "tuple" => made(arguments.into_iter().map(|inner| (ANY, inner)).collect()),
            "set" | "merge" | "mergeOverwrite" | "mustMerge" | "mustMergeOverwrite"
                if count > 1 =>
            {
                let added = if name == "set" {
                    made(vec![(key(1), arguments.remove(count - 1))])
                } else {
                    arguments[1..].concat()
                };
                // The first argument changes in place, and whatever else holds it can then read the
                // others.
                if !matches!(written.first(), Some(Expr::Pipe(..) | Expr::Identifier(..))) {
                    self.read_whole(&added);
                }
                [arguments.remove(0), added].concat()
            }
            _ => {
                for argument in &arguments {
                    self.read_whole(argument);
                }
                Vec::new()
            }
        };
        self.union([result])
    }

    /// Walks the helper that an `include` names. `name` is `None` if it is computed, and it may
    /// then be the name of any helper.
    fn include(&mut self, name: Option<&'a str>, dot: Shapes<'a>) {
        let Some(name) = name else {
            let mut names: Vec<&str> = self.helpers.keys().copied().collect();
            names.sort_unstable();
            // A template's own file is walked with its context anyway, and most computed names are
            // files.
            if matches!(dot[..], [Shape::Context(_)]) {
                for name in names {
                    self.include(Some(name), dot.clone());
                }
            } else {
                self.read_whole(&dot);
            }
            return;
        };
        match self.helpers.get(name).copied() {
            Some(body) if self.seen.insert((name, dot.clone())) => self.walk_template(body, dot),
            Some(_) => {}
            None => self.read_whole(&dot),
        }
    }
}

fn size(shapes: &Shapes) -> usize {
    shapes
        .iter()
        .map(|shape| {
            if let Shape::Made(entries) = shape {
                1 + entries.iter().map(|(_, inner)| size(inner)).sum::<usize>()
            } else {
                1
            }
        })
        .sum()
}
