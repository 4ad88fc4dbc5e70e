//! Which values a chart's templates can read, on any branch. When in doubt, a value counts as read.

use std::collections::BTreeMap;
use std::rc::Rc;

use gotmpl::parse::{Expr, ListNode, Node as Syntax, PipeNode, SmolStr};
use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::Chart;
use crate::load::Store;

/// Stands for any key or item.
const ANY: &str = "*";
/// Past these, every value counts as read.
const MOST_STEPS: usize = 200_000;
const MOST_LEVELS: usize = 96;
const MOST_SHAPES: usize = 64;

/// The keys that are read below one value.
#[derive(Default)]
pub struct Reads {
    keys: BTreeMap<String, Reads>,
    /// All of the value is printed, or passed to something that may read any part of it.
    is_whole: bool,
}

/// What an expression may give, as far as it leads to values.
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
    /// What each helper was given so far.
    seen: FxHashSet<(&'a str, Shapes<'a>)>,
    variables: Vec<(&'a str, Shapes<'a>)>,
    steps: usize,
    level: usize,
}

impl Reads {
    pub fn of(store: &Store, chart: &Chart) -> Reads {
        let parsed = chart
            .tree()
            .into_iter()
            .rev()
            .flat_map(|it| &it.templates)
            .map(|it| it.parsed(store).as_ref().ok());
        let Some(parsed) = parsed.collect::<Option<Vec<_>>>() else {
            return Reads {
                is_whole: true,
                ..Reads::default()
            };
        };
        let helpers = parsed
            .iter()
            .flat_map(|it| &it.definitions)
            .map(|it| (it.name.as_str(), &it.body))
            .collect();
        let mut walker = Walker {
            reads: Reads::default(),
            helpers,
            seen: FxHashSet::default(),
            variables: Vec::new(),
            steps: 0,
            level: 0,
        };
        walker.chart(store, chart, &[]);
        walker.reads
    }

    /// Whether a template can read the value at `path`, or something below it.
    pub fn covers(&self, path: &[&str]) -> bool {
        let Some((key, rest)) = path.split_first().filter(|_| !self.is_whole) else {
            return true;
        };
        [*key, ANY]
            .iter()
            .filter_map(|it| self.keys.get(*it))
            .any(|it| it.covers(rest))
    }

    /// The keys that templates name below `path`.
    pub fn keys_at(&self, path: &[&str]) -> Vec<&str> {
        let reads = path
            .iter()
            .try_fold(self, |reads, key| reads.keys.get(*key));
        reads
            .into_iter()
            .flat_map(|it| it.keys.keys())
            .map(String::as_str)
            .filter(|it| *it != ANY)
            .collect()
    }

    /// A path at which templates name `key`, the shortest first.
    pub fn home_of(&self, key: &str) -> Option<Vec<&str>> {
        let below = self.keys.iter().filter_map(|(name, reads)| {
            Some(
                [
                    vec![name.as_str()],
                    if name == key {
                        Vec::new()
                    } else {
                        reads.home_of(key)?
                    },
                ]
                .concat(),
            )
        });
        below.min_by_key(Vec::len)
    }

    fn at(&mut self, path: &[&str]) -> &mut Reads {
        path.iter().fold(self, |reads, key| {
            reads.keys.entry(key.to_string()).or_default()
        })
    }
}

impl<'a> Walker<'a> {
    fn is_spent(&mut self) -> bool {
        self.steps += 1;
        self.reads.is_whole |= self.steps > MOST_STEPS || self.level > MOST_LEVELS;
        self.reads.is_whole
    }

    fn chart(&mut self, store: &Store, chart: &'a Chart, path: &[&'a str]) {
        let below = |keys: &[&'a str]| [path, keys].concat();
        ["global", "tags", "exports"]
            .iter()
            .for_each(|key| self.reads.at(&below(&[key])).is_whole = true);
        for parsed in chart
            .templates
            .iter()
            .filter(|it| !it.is_partial())
            .filter_map(|it| it.parsed(store).as_ref().ok())
        {
            self.run(&parsed.body, vec![Shape::Context(path.into())]);
        }
        for dependency in &chart.dependencies {
            for condition in dependency
                .entry
                .str_at("condition")
                .into_iter()
                .flat_map(|it| it.split(','))
            {
                self.reads
                    .at(&below(&condition.trim().split('.').collect::<Vec<_>>()));
            }
            let own = below(&[&dependency.key]);
            self.reads.at(&own).is_whole |=
                dependency.chart.is_none() || dependency.entry.get("import-values").is_some();
            if let Some(subchart) = dependency.chart.as_deref().filter(|_| !self.is_spent()) {
                self.chart(store, subchart, &own);
            }
        }
    }

    fn run(&mut self, body: &'a ListNode, dot: Shapes<'a>) {
        let outer = std::mem::replace(&mut self.variables, vec![("$", dot.clone())]);
        self.list(body, &dot);
        self.variables = outer;
    }

    fn list(&mut self, list: &'a ListNode, dot: &Shapes<'a>) {
        let outer = self.variables.len();
        self.level += 1;
        for node in &list.nodes {
            match node {
                _ if self.is_spent() => break,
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
                        .map(|it| self.pipeline(it, dot))
                        .unwrap_or_default();
                    self.include(Some(&call.name), argument);
                }
                Syntax::If(branch) | Syntax::With(branch) | Syntax::Range(branch) => {
                    let (value, outer) = (self.pipeline(&branch.pipe, dot), self.variables.len());
                    let value = if matches!(node, Syntax::Range(_)) {
                        self.field(&value, ANY)
                    } else {
                        value
                    };
                    self.bind(&branch.pipe, &value);
                    self.list(
                        &branch.body,
                        if matches!(node, Syntax::If(_)) {
                            dot
                        } else {
                            &value
                        },
                    );
                    branch
                        .else_body
                        .iter()
                        .for_each(|other| self.list(other, dot));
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

    fn widen(&mut self, variable: &str, more: Shapes<'a>) {
        if let Some(index) = self.variables.iter().rposition(|(it, _)| *it == variable) {
            self.variables[index].1 = self.union([self.variables[index].1.clone(), more]);
        }
    }

    fn union(&mut self, all: impl IntoIterator<Item = Shapes<'a>>) -> Shapes<'a> {
        let mut shapes = Vec::new();
        all.into_iter()
            .flatten()
            .for_each(|it| shapes.extend((!shapes.contains(&it)).then_some(it)));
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
                Shape::Made(entries) => entries.iter().for_each(|(_, it)| self.read_whole(it)),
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
                    .filter(|(it, _)| key == ANY || [key, ANY].contains(it))
                    .flat_map(|(_, it)| it.clone())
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
            let mut arguments: Vec<Shapes> =
                written.iter().map(|it| self.expression(it, dot)).collect();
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
                    .rfind(|(it, _)| it == name)
                    .map(|it| it.1.clone())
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
                    .filter(|(_, it)| !it.is_empty())
                    .collect(),
            )]
        };
        let result = match name {
            "include" if count == 2 => {
                self.include(literal(0), arguments.remove(1));
                Vec::new()
            }
            // What a string of the values reads is looked for in its text.
            "tpl" if count == 2 => {
                self.read_whole(&arguments[0]);
                arguments[1].retain(|it| !matches!(it, Shape::Context(_)) || literal(0).is_some());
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
                    .map(|(index, it)| (key(index - 1), it))
                    .collect(),
            ),
            "list" | "tuple" => made(arguments.into_iter().map(|it| (ANY, it)).collect()),
            "set" | "merge" | "mergeOverwrite" | "mustMerge" | "mustMergeOverwrite"
                if count > 1 =>
            {
                let added = if name == "set" {
                    made(vec![(key(1), arguments.remove(count - 1))])
                } else {
                    arguments[1..].concat()
                };
                // The first argument changes in place, and whatever else holds it can then read the others.
                if !matches!(written.first(), Some(Expr::Pipe(..) | Expr::Identifier(..))) {
                    self.read_whole(&added);
                }
                [arguments.remove(0), added].concat()
            }
            _ => {
                arguments.iter().for_each(|it| self.read_whole(it));
                Vec::new()
            }
        };
        self.union([result])
    }

    /// A name that is computed may be that of any helper.
    fn include(&mut self, name: Option<&'a str>, dot: Shapes<'a>) {
        let Some(name) = name else {
            let mut names: Vec<&str> = self.helpers.keys().copied().collect();
            names.sort_unstable();
            // A template's own file is walked with its context anyway, and most computed names are files.
            return match dot[..] {
                [Shape::Context(_)] => names
                    .into_iter()
                    .for_each(|name| self.include(Some(name), dot.clone())),
                _ => self.read_whole(&dot),
            };
        };
        match self.helpers.get(name).copied() {
            Some(body) if self.seen.insert((name, dot.clone())) => self.run(body, dot),
            Some(_) => {}
            None => self.read_whole(&dot),
        }
    }
}

fn size(shapes: &Shapes) -> usize {
    shapes
        .iter()
        .map(|it| {
            if let Shape::Made(entries) = it {
                1 + entries.iter().map(|(_, it)| size(it)).sum::<usize>()
            } else {
                1
            }
        })
        .sum()
}
