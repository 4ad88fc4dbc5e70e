//! Works out which values a chart's templates can read, on any branch, without running them.
//!
//! When in doubt, a value counts as read, so that it is not wrongly reported as unused.
//!
//! Some charts have a helper that splits a dotted path and follows it through the values. To see
//! which path that is, a second walk keeps track of the strings that are certain.

mod functions;

use std::rc::Rc;

use compact_str::CompactString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::Chart;
use super::read_shape::{Shape, Shapes, size, without_texts};
use super::reads::{ANY, Reads};
use super::template::tree::{BranchNode, Expr, ListNode, Node as Syntax, PipeNode};
use crate::load::Store;

/// Past this many steps, or `MOST_LEVELS` nested blocks, every value counts as read.
const MOST_STEPS: usize = 200_000;
const MOST_LEVELS: usize = 96;
/// If an expression may give more shapes than this, all the values in them count as read.
const MOST_SHAPES: usize = 64;

struct Variable<'a> {
    name: &'a str,
    shapes: Shapes<'a>,
    /// The number of open branches at its declaration.
    branches: usize,
}

struct Walker<'a> {
    reads: Reads,
    helpers: FxHashMap<&'a str, &'a ListNode>,
    /// Each helper with the arguments that it was already walked with.
    seen: FxHashSet<(&'a str, Shapes<'a>)>,
    variables: Vec<Variable<'a>>,
    steps: usize,
    level: usize,
    /// The number of blocks around the current node that may or may not run.
    branches: usize,
    tracks_texts: bool,
    /// The innermost loop is being walked once for each of its items.
    is_unrolling: bool,
    splits_text: bool,
}

pub fn find_reads<'a>(store: &Store, chart: &'a Chart) -> &'a Reads {
    chart.traits.reads.get_or_init(|| walk_tree(store, chart))
}

fn walk_tree(store: &Store, chart: &Chart) -> Reads {
    let parsed = chart
        .tree()
        .into_iter()
        .rev()
        .flat_map(|member| &member.templates)
        .map(|template| template.parsed(store).as_ref().ok());
    let Some(parsed) = parsed.collect::<Option<Vec<_>>>() else {
        return Reads::everything();
    };
    let walk = |tracks_texts| {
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
            branches: 0,
            tracks_texts,
            is_unrolling: false,
            splits_text: false,
        };
        walker.walk_chart(store, chart, &[]);
        (walker.reads, walker.splits_text)
    };
    let (reads, splits_text) = walk(false);
    if !splits_text {
        return reads;
    }
    let (closer_reads, _) = walk(true);
    if closer_reads.is_whole {
        reads
    } else {
        closer_reads
    }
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
        let outer = std::mem::take(&mut self.variables);
        self.declare("$", dot.clone());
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
                    if action.pipe.variables.is_empty() {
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
                Syntax::Range(branch) => self.walk_loop(branch, dot),
                Syntax::If(branch) => {
                    let value = self.pipeline(&branch.pipe, dot);
                    self.walk_branch(branch, &value, dot, dot);
                }
                Syntax::With(branch) => {
                    let value = self.pipeline(&branch.pipe, dot);
                    self.walk_branch(branch, &value, &value, dot);
                }
                // The path may end at any of its keys, so this walk gives up.
                Syntax::Break | Syntax::Continue => self.reads.is_whole |= self.is_unrolling,
                _ => {}
            }
        }
        self.level -= 1;
        self.variables.truncate(outer);
    }

    /// Walks both sides of an `if`, a `with` or a `range`, whose variable gets `value`.
    fn walk_branch(
        &mut self,
        branch: &'a BranchNode,
        value: &Shapes<'a>,
        dot_in_body: &Shapes<'a>,
        dot: &Shapes<'a>,
    ) {
        let outer = self.variables.len();
        self.branches += 1;
        self.bind(&branch.pipe, value);
        self.walk_block(&branch.body, dot_in_body);
        if let Some(else_body) = &branch.else_body {
            self.walk_block(else_body, dot);
        }
        self.branches -= 1;
        self.variables.truncate(outer);
    }

    /// Walks a `range` once for each item if its items are certain, and otherwise once for all.
    fn walk_loop(&mut self, branch: &'a BranchNode, dot: &Shapes<'a>) {
        let list = self.pipeline(&branch.pipe, dot);
        let was_unrolling = self.is_unrolling;
        if let [Shape::Texts(items)] = &list[..] {
            self.is_unrolling = true;
            let outer = self.variables.len();
            for &item in items.iter() {
                let item = vec![Shape::Text(item)];
                self.bind(&branch.pipe, &item);
                self.walk_block(&branch.body, &item);
                self.variables.truncate(outer);
            }
        } else {
            self.is_unrolling = false;
            if self.tracks_texts {
                // An earlier turn of the loop may have given a variable another string.
                for variable in self.variables.iter_mut().skip(1) {
                    variable.shapes = without_texts(&variable.shapes);
                }
            }
            let item = self.field(&list, ANY);
            self.walk_branch(branch, &item, &item, dot);
        }
        self.is_unrolling = was_unrolling;
    }

    fn bind(&mut self, pipe: &'a PipeNode, value: &Shapes<'a>) {
        for (index, name) in pipe.variables.iter().enumerate() {
            let value = if index + 1 == pipe.variables.len() {
                value.clone()
            } else {
                Vec::new()
            };
            if pipe.is_assign {
                self.assign(name, value)
            } else {
                self.declare(name, value)
            }
        }
    }

    fn declare(&mut self, name: &'a str, shapes: Shapes<'a>) {
        self.variables.push(Variable {
            name,
            shapes,
            branches: self.branches,
        });
    }

    /// Changes what a variable may hold. It keeps its old shapes too if the assignment is on a
    /// branch that may not be taken.
    fn assign(&mut self, name: &str, shapes: Shapes<'a>) {
        let mut variables = self.variables.iter();
        let Some(index) = variables.rposition(|variable| variable.name == name) else {
            return;
        };
        let variable = &self.variables[index];
        let new = if self.tracks_texts && variable.branches == self.branches {
            shapes
        } else {
            self.union([without_texts(&variable.shapes), without_texts(&shapes)])
        };
        self.variables[index].shapes = new;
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
                Shape::Text(_) | Shape::Texts(_) => {}
                Shape::Made(entries) => {
                    for (_, inner) in entries.iter() {
                        self.read_whole(inner);
                    }
                }
            }
        }
    }

    fn field(&mut self, value: &Shapes<'a>, key: &'a str) -> Shapes<'a> {
        let below =
            |path: &[&'a str]| -> Rc<[&'a str]> { path.iter().copied().chain([key]).collect() };
        let mut found = Vec::new();
        for shape in value {
            found.push(match shape {
                Shape::Context(path) if key == "Values" || key == ANY => {
                    vec![Shape::Values(path.clone())]
                }
                Shape::Context(path) if key == "Subcharts" => vec![Shape::Subcharts(path.clone())],
                Shape::Context(_) | Shape::Text(_) | Shape::Texts(_) => Vec::new(),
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
                    let path = below(path);
                    self.reads.at(&path);
                    vec![Shape::Values(path)]
                }
                Shape::Made(entries) => entries
                    .iter()
                    .filter(|(entry_key, _)| key == ANY || [key, ANY].contains(entry_key))
                    .flat_map(|(entry_key, inner)| {
                        if key == ANY || *entry_key == ANY {
                            without_texts(inner)
                        } else {
                            inner.clone()
                        }
                    })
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
        let (start, fields): (_, &[CompactString]) = match expression {
            Expr::Dot => (dot.clone(), &[]),
            Expr::Field(fields) => (dot.clone(), fields),
            Expr::Variable(name, fields) => (
                self.variables
                    .iter()
                    .rfind(|variable| variable.name == name.as_str())
                    .map(|variable| variable.shapes.clone())
                    .unwrap_or_default(),
                fields,
            ),
            Expr::Pipe(pipe) => (self.pipeline(pipe, dot), &[]),
            Expr::Chain(inner, fields) => (self.expression(inner, dot), fields),
            Expr::String(text) if self.tracks_texts => return vec![Shape::Text(text)],
            _ => return Vec::new(),
        };
        fields
            .iter()
            .fold(start, |value, key| self.field(&value, key))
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
