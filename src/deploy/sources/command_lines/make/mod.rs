//! Reads the recipes of a Makefile, with its variables and the files that it includes.

mod syntax;
mod variables;

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::mentions::names_helm;
use super::shell::{Context, Shell};
use super::unknowns::Truth;
use super::variants::Found;
use crate::deploy::sources::traced_text::TracedText;
use crate::source::{FileId, paths};
use syntax::{Assignment, Branch, Line};
use variables::{Variables, arguments};

type ParsedFiles = RefCell<FxHashMap<FileId, Option<Rc<[Line]>>>>;

#[derive(Default)]
struct Target {
    name: TracedText,
    prerequisites: Vec<TracedText>,
    assignments: Vec<Assignment>,
    recipe: Vec<TracedText>,
}

struct Make<'p> {
    parsed: &'p ParsedFiles,
    variables: Variables,
    targets: IndexMap<String, Target>,
    /// The targets that the next line of a recipe belongs to.
    current: Vec<String>,
}

pub fn read<'a>(context: &'a Context<'a>, id: FileId, found: &mut Found) {
    let parsed = ParsedFiles::default();
    found.add_job(context, &[], &|shell| {
        let mut make = Make {
            parsed: &parsed,
            variables: Variables::default(),
            targets: IndexMap::new(),
            current: Vec::new(),
        };
        // A file that ends in `.mk` is included from a directory that is not known.
        let path = context.store.path(id);
        if path.extension().is_none() {
            shell.change_directory(
                &context
                    .places
                    .text_of(paths::directory_of(path), context.span),
            );
        }
        make.variables
            .set("CURDIR", shell.variable("PWD", context.span));
        make.variables
            .set("MAKE", TracedText::computed("make", context.span));
        make.read_file(shell, id);
        make.variables.share();
        make.run_all(shell);
    });
}

impl Make<'_> {
    fn read_file(&mut self, shell: &mut Shell, id: FileId) {
        let context = shell.context;
        let parse = || syntax::parse(context, id).map(Rc::from);
        let lines = self
            .parsed
            .borrow_mut()
            .entry(id)
            .or_insert_with(parse)
            .clone();
        let path = context.places.text_of(context.store.path(id), context.span);
        self.variables.assign(
            shell,
            &Assignment {
                name: "MAKEFILE_LIST".into(),
                operator: "+=".into(),
                value: path,
                is_exported: false,
            },
        );
        match lines {
            Some(lines) => self.read_lines(shell, &lines),
            None => shell.pass_over(
                &context.whole_file(id),
                "the file that holds it does not parse",
            ),
        }
    }

    fn read_lines(&mut self, shell: &mut Shell, lines: &[Line]) {
        for line in lines {
            shell.nested(|shell| self.read_line(shell, line));
        }
    }

    fn read_line(&mut self, shell: &mut Shell, line: &Line) {
        match line {
            Line::Assignment(assignment) => self.variables.assign(shell, assignment),
            Line::Conditional(branches) => self.read_branches(shell, branches),
            Line::Recipe(text) => {
                for name in self
                    .current
                    .iter()
                    .take_while(|_| shell.context.spend_on(text))
                {
                    self.targets[name].recipe.push(text.clone());
                }
            }
            Line::Rule {
                targets,
                prerequisites,
                assignment,
            } => {
                let prerequisites = self.variables.expand(shell, prerequisites).words();
                self.current.clear();
                for name in self.variables.expand(shell, targets).words() {
                    if !shell.context.spend(prerequisites.len()) {
                        break;
                    }
                    self.current.push(name.as_str().into());
                    let target = self.targets.entry(name.as_str().into()).or_default();
                    target.name = name;
                    target.prerequisites.extend(prerequisites.clone());
                    target.assignments.extend(assignment.clone());
                }
            }
            Line::Include(pattern) => {
                let pattern = self.variables.expand(shell, pattern);
                let span = shell.context.span;
                for path in pattern
                    .words()
                    .iter()
                    .flat_map(|word| shell.glob(word, span))
                    .collect::<Vec<_>>()
                {
                    let path = shell.absolute(path.as_str());
                    // A file such as `.env` differs from machine to machine, and holds passwords.
                    let is_makefile =
                        path.ends_with(".mk") || path.to_lowercase().contains("makefile");
                    let id = is_makefile
                        .then(|| shell.context.places.load(&path))
                        .flatten();
                    if let Some(id) =
                        id.filter(|id| *id != span.file && !shell.sources.contains(id))
                    {
                        shell.sources.push(id);
                        self.read_file(shell, id);
                    }
                }
            }
        }
    }

    fn read_branches(&mut self, shell: &mut Shell, branches: &[Branch]) {
        let Some((branch, later)) = branches.split_first() else {
            return;
        };
        let truth = self.truth(shell, branch);
        let before = self.variables.copy(shell);
        if truth != Truth::Known(false) {
            self.read_lines(shell, &branch.lines);
        }
        if truth == Truth::Known(true) {
            return;
        }
        let taken = std::mem::replace(&mut self.variables, before);
        shell.nested(|shell| self.read_branches(shell, later));
        if let Truth::Open(question) = truth {
            let span = branch.condition.span().unwrap_or(shell.context.span);
            self.variables.join(shell, taken, &question, span);
        }
    }

    fn truth(&mut self, shell: &mut Shell, branch: &Branch) -> Truth {
        let condition = &branch.condition;
        let truth = match branch.keyword.as_str() {
            "ifdef" | "ifndef" => {
                let name = self.variables.expand(shell, condition);
                let span = condition.span().unwrap_or(shell.context.span);
                let value = self.variables.value(shell, name.as_str(), span);
                shell.unknowns.is_empty(&value).negated()
            }
            "ifeq" | "ifneq" => {
                let inner = condition
                    .as_str()
                    .strip_prefix('(')
                    .and_then(|rest| rest.strip_suffix(')'));
                let sides = inner.map_or(condition.words(), |inner| {
                    arguments(&condition.narrow(inner))
                });
                let mut side = |text: &TracedText| {
                    let bare = text.narrow(text.as_str().trim().trim_matches(['"', '\'']));
                    self.variables.expand(shell, &bare)
                };
                let sides: Vec<_> = sides.iter().map(&mut side).collect();
                match &sides[..] {
                    [one, other] => shell.unknowns.equals(one, other),
                    _ => shell.unknowns.condition(&sides),
                }
            }
            _ => Truth::Known(true),
        };
        if branch.keyword.starts_with("ifn") {
            truth.negated()
        } else {
            truth
        }
    }

    fn run_all(&self, shell: &mut Shell) {
        let has_own_variables = |target: &&Target| !target.assignments.is_empty();
        let callers = self.targets.values().filter(has_own_variables);
        let called: FxHashSet<&str> = callers
            .flat_map(|target| &target.prerequisites)
            .map(TracedText::as_str)
            .collect();
        for (name, target) in &self.targets {
            // Such a target may need a variable that only its callers set.
            shell.is_uncalled = called.contains(name.as_str());
            let mut visited = FxHashSet::default();
            self.run(
                shell,
                target,
                &self.variables,
                has_own_variables(&target),
                &mut visited,
            );
        }
    }

    /// Runs a target's recipe. A target's own variables also hold for its prerequisites, so with
    /// `follows` those are run too.
    fn run<'m>(
        &'m self,
        shell: &mut Shell,
        target: &'m Target,
        outer: &Variables,
        follows: bool,
        visited: &mut FxHashSet<&'m str>,
    ) {
        if !visited.insert(target.name.as_str()) || (!follows && target.recipe.is_empty()) {
            return;
        }
        let span = target.name.span().unwrap_or(shell.context.span);
        let mut variables = outer.copy(shell);
        for assignment in &target.assignments {
            variables.assign(shell, assignment);
        }
        shell.callers.push(span);
        let prerequisites = target.prerequisites.iter().filter(|_| follows);
        for needed in prerequisites.filter_map(|name| self.targets.get(name.as_str())) {
            shell.nested(|shell| self.run(shell, needed, &variables, follows, visited));
        }
        let stem = shell.unknowns.outside(target.name.as_str(), span);
        let with_stem = |name: &TracedText| TracedText::join(&name.split("%"), stem.as_str(), span);
        variables.set("@", with_stem(&target.name));
        variables.set(
            "<",
            target
                .prerequisites
                .first()
                .map(with_stem)
                .unwrap_or_default(),
        );
        variables.set("*", stem);
        let lines: Vec<_> = target
            .recipe
            .iter()
            .map(|line| variables.expand(shell, line))
            .collect();
        let recipe = TracedText::join(&lines, "\n", span);
        if names_helm(recipe.as_str()) || recipe.as_str().contains(".y") || recipe.known().is_none()
        {
            let mut scripts = command_lines(&recipe);
            if self.targets.contains_key(".ONESHELL") {
                scripts = vec![TracedText::join(&scripts, "\n", span)];
            }
            for script in scripts {
                shell.in_subshell(|shell| {
                    variables.export(shell, &script);
                    shell.is_examined = target.name.as_str().contains("test");
                    shell.run_text(&script);
                });
            }
        }
        shell.callers.pop();
    }
}

/// Splits a recipe into the lines that each get a shell, without Make's own prefixes.
fn command_lines(recipe: &TracedText) -> Vec<TracedText> {
    let mut is_continued = false;
    let ends_line = |letter: char| {
        let ends = letter == '\n' && !is_continued;
        is_continued = letter == '\\';
        ends
    };
    let lines = recipe.as_str().split(ends_line);
    lines
        .map(|line| recipe.narrow(line.trim_start_matches(['@', '-', '+', ' ', '\t'])))
        .collect()
}
